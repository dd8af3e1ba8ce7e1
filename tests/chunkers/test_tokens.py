from itertools import pairwise

import pytest
import tiktoken
from pydantic import ValidationError

from docmill.chunkers import TokenChunker
from docmill.errors import DocmillError, FileError
from docmill.readers.draft import Draft
from docmill.readers.router import Router
from docmill.records import ByteStream
from docmill.ruler import Ruler
from docmill.vocabulary import encode, load_encoding

UNBOUNDED = Ruler()


def split(text, **options):
    draft = Draft()
    draft.add("paragraph", text)
    return TokenChunker(**options).chunk(draft.finish(), UNBOUNDED)


def test_the_defaults_give_spring_ais_number_of_chunks(shared):
    parsed = Router().read(ByteStream.from_file(shared / "spring-ai" / "text_source.txt"))

    assert len(TokenChunker().chunk(parsed, UNBOUNDED)) == 54


def test_a_window_is_cut_back_to_a_mark_past_the_minimum_but_the_last_is_not():
    text = "One two three. Four five six seven eight nine ten. Last words"

    assert [chunk.text for chunk in split(text, max_tokens=10, min_characters=5)] == [
        "One two three.",
        "Four five six seven eight nine ten. Last words",
    ]
    assert split(text, max_tokens=10, min_characters=20)[0].text.endswith("eight nine")
    assert split(text, max_tokens=10, min_characters=5, marks="x")[0].text.endswith("six")


def test_no_character_is_broken():
    text = "龘靐齉爩🧑‍🚒" * 200

    assert "".join(chunk.text for chunk in split(text, max_tokens=20)) == text


def test_short_pieces_join_a_neighbour():
    chunks = split("Hi. " + "word " * 15 + "end", max_tokens=8, min_characters=0, shortest=10)

    assert [chunk.text.split() for chunk in chunks] == [["Hi.", *["word"] * 8], [*["word"] * 7, "end"]]
    assert split("word " * 8 + "x", max_tokens=8)[0].text.endswith(" x")
    assert split("x")[0].text == "x"


def test_overlapping_chunks_have_true_offsets_and_pages():
    draft = Draft()
    for page in 1, 2, 3:
        draft.add("paragraph", f"p{'abc'[page - 1]} " * 40, page=page)
    parsed = draft.finish()

    chunks = TokenChunker(max_tokens=30, overlap=10).chunk(parsed, UNBOUNDED)

    assert all(len(parsed.text[after.start : before.end].split()) in (9, 10) for before, after in pairwise(chunks))
    for chunk in chunks:
        assert chunk.text == parsed.text[chunk.start : chunk.end]
        assert (chunk.page, chunk.page_end) == (" abc".index(chunk.text[1]), " abc".index(chunk.text[-1]))


def test_chunks_are_numbered_within_their_document():
    draft = Draft()
    draft.add("paragraph", "word " * 20)
    draft.section({"part": 2})
    draft.add("paragraph", "Another document.")
    parsed = draft.finish()
    first, second = (document.id for document in parsed.documents)

    assert [tuple(chunk.metadata.values()) for chunk in TokenChunker(max_tokens=10).chunk(parsed, UNBOUNDED)] == [
        (first, 0, 2),
        (first, 1, 2),
        (2, second, 0, 1),
    ]


def test_line_breaks_can_become_spaces_in_the_embedded_text_alone():
    (chunk,) = split("one\ntwo", keep_line_breaks=False)

    assert (chunk.text, chunk.plain) == ("one\ntwo", "one two")


def test_too_many_chunks_refuse_the_file():
    with pytest.raises(FileError, match="max_chunks"):
        split("word " * 100, max_tokens=10, max_chunks=9)


def test_an_overlap_as_long_as_the_window_is_refused(ruler):
    with pytest.raises(ValidationError, match="overlap"):
        TokenChunker(max_tokens=10, overlap=10)
    with pytest.raises(DocmillError, match="overlap"):
        TokenChunker(overlap=300).check(ruler)


def test_a_quoted_end_of_text_marker_is_ordinary_text():
    assert split("It ends at <|endoftext|> here.")[0].plain == "It ends at <|endoftext|> here."


def test_long_runs_are_cut_before_they_are_tokenized(monkeypatch):
    encoding, lengths = load_encoding("cl100k_base"), []
    ordinary = encoding.encode_ordinary
    monkeypatch.setattr(encoding, "encode_ordinary", lambda text: lengths.append(len(text)) or ordinary(text))
    text = "a" * 200_000

    assert "".join(chunk.text for chunk in split(text)) == text
    assert sum(lengths) < 2 * len(text)
    assert encoding.decode(encode(encoding, text + " " * 50_000)) == text + " " * 50_000
    assert max(lengths) <= 3000


def test_a_vocabulary_that_cannot_be_had_names_the_cache_variable(monkeypatch, tmp_path):
    def closed_network(address):
        raise ConnectionError(address)

    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr("tiktoken.load.read_file", closed_network)
    monkeypatch.setattr(tiktoken.registry, "ENCODINGS", {})

    with pytest.raises(DocmillError, match="TIKTOKEN_CACHE_DIR"):
        TokenChunker().check(UNBOUNDED)
    with pytest.raises(DocmillError, match=r"no encoding cl100k\. Choose one of .*cl100k_base"):
        TokenChunker(encoding="cl100k").check(UNBOUNDED)
