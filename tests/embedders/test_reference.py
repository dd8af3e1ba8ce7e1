"""Each local back end against the sentence-transformers library, used as its own documentation says."""

import pytest

from docmill.embedders import OnnxEmbedder, SentenceTransformersEmbedder

pytestmark = pytest.mark.slow

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
E5 = "intfloat/e5-small-v2"
TEXTS = ["Staff get 25 days of leave.", "员工每年享有带薪假期。", "Réservez le train, pas l'avion. " * 8]


@pytest.mark.parametrize(
    ("embedder", "name", "prefixes", "likeness"),
    [
        (OnnxEmbedder(), MINILM, ("", ""), 0.97),
        (OnnxEmbedder(weights="fp32"), MINILM, ("", ""), 0.99999),
        (SentenceTransformersEmbedder(), MINILM, ("", ""), 0.99999),
        (SentenceTransformersEmbedder(model=MULTILINGUAL), MULTILINGUAL, ("", ""), 0.99999),
        (SentenceTransformersEmbedder(model=E5), E5, ("query: ", "passage: "), 0.99999),
    ],
)
def test_vectors_window_and_counts_are_the_reference_librarys(embedder, name, prefixes, likeness):
    reference = pytest.importorskip("sentence_transformers").SentenceTransformer(name)
    passages = [prefixes[1] + text for text in TEXTS]
    *expected, query = reference.encode([*passages, prefixes[0] + "holiday"], normalize_embeddings=True)
    ruler = embedder.ruler()

    assert (embedder.passages(TEXTS) * expected).sum(axis=1).min() > likeness
    assert embedder.query("holiday") @ query > likeness
    assert ruler.window == reference.max_seq_length
    assert [ruler.reserved + ruler.count(text) for text in TEXTS] == list(
        map(len, reference.tokenizer(passages)["input_ids"])
    )
