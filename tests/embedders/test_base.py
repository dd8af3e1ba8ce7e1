import subprocess
import sys

import numpy as np
import pytest

from docmill.embedders import BUILT_IN, Embedder
from docmill.errors import DocmillError


class Lengths(Embedder):
    def embed(self, texts):
        return [[len(text), 1] for text in texts]


def answering(*answers):
    replies = iter(answers)

    class Scripted(Embedder):
        def embed(self, texts):
            if isinstance(reply := next(replies), Exception):
                raise reply
            return reply

    return Scripted()


def test_a_plug_in_gets_prefixes_unit_vectors_and_a_ruler():
    embedder = Lengths(query_prefix="q: ", passage_prefix="pass: ", window=20)

    passages, query = embedder.passages(["ab"]), embedder.query("ab")

    assert passages.dtype == query.dtype == np.float32
    np.testing.assert_allclose(passages, [[8, 1]] / np.sqrt(65), rtol=1e-6)
    np.testing.assert_allclose(query, [5, 1] / np.sqrt(26), rtol=1e-6)
    assert (embedder.ruler().room, embedder.ruler().count("one two")) == (18, 2)
    assert len(embedder.passages([])) == 0


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ([[1, 2], [float("nan"), 1]], "NaN vector for 'b'"),
        ([[0, 0], [1, 1]], "zero, infinite or NaN vector for 'a'"),
        ([[1, 2], [1]], "different sizes"),
        ([[1, 2]], "not one vector for each"),
        (None, "not one vector for each"),
        (OSError("the line is down"), "failed: OSError: the line is down"),
    ],
)
def test_a_bad_answer_gives_no_vector_at_all(answer, message):
    with pytest.raises(DocmillError, match=message):
        answering(answer).passages(["a", "b"])


def test_a_size_that_changes_between_calls_is_refused():
    embedder = answering([[1, 2]], [[1, 2, 3]])
    embedder.passages(["a"])

    with pytest.raises(DocmillError, match="3 numbers after some of 2"):
        embedder.passages(["b"])


@pytest.mark.parametrize("kind", BUILT_IN.values())
def test_options_round_trip_and_only_those_that_shape_vectors_count(kind):
    embedder = kind(price_per_million_tokens=0.02)

    assert kind(**embedder.model_dump(mode="json")) == embedder
    assert embedder.fingerprint() == kind().fingerprint() != kind(model="other/model").fingerprint()
    assert embedder.recipe()["libraries"] == {}
    assert embedder.ruler_recipe() == kind(query_prefix="q: ").ruler_recipe() != kind(window=64).ruler_recipe()


def test_recipes_import_nothing_heavy():
    script = """
import sys
from docmill import chunkers, embedders, formatter
for kind in embedders.BUILT_IN.values():
    kind().fingerprint(), kind().ruler_recipe()
print(*{"numpy", "onnxruntime", "tokenizers", "huggingface_hub", "openai", "tiktoken", "regex"} & set(sys.modules))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.strip() == b""
