import random
import re
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from docmill.chunkers import StructureChunker, TokenChunker
from docmill.embedders.openai import OpenAIEmbedder
from docmill.errors import DocmillError
from docmill.readers.draft import Draft
from docmill.readers.router import Router
from docmill.records import ByteStream
from docmill.ruler import Ruler

FRAGMENTS = [
    *("word ", "The end. ", "Dr. Who? ", "\n", "\n\n", "\f", " | ", "**", "`", "[a](b) ", "[SEP]", "&amp;", "....."),
    *(
        "数据库。",
        "很长的句子，",
        "こんにちは",
        "한국어 ",
        "ภาษาไทย",
        "مرحبا؟ ",
        "हिन्दी। ",
        "e\u0301",
        "👩‍👩‍👧",
        "x" * 130,
    ),
]
texts = st.lists(
    st.builds(lambda text, times: text * times, st.sampled_from(FRAGMENTS) | st.text(max_size=12), st.integers(1, 12)),
    max_size=12,
).map("".join)
kinds = st.sampled_from(["heading", "paragraph", "list_item", "code", "table", "quote", "figure"])


@st.composite
def files(draw):
    draft = Draft()
    draft.metadata["title"] = draw(st.sampled_from(["", "Handbook", "标题" * 200]))
    for page, (kind, text, cut) in enumerate(draw(st.lists(st.tuples(kinds, texts, st.integers(0, 7)), max_size=6)), 1):
        if cut == 7:
            draft.section()
        if kind == "heading":
            draft.heading(cut % 3 + 1, text, page=page)
        else:
            draft.add(kind, text, page=page, continues=cut == 6)
    return draft.finish()


@pytest.mark.parametrize("tokenizer", ["wordpiece", "bpe"])
@settings(derandomize=True, deadline=None, max_examples=120, database=None)
@given(parsed=files(), limit=st.sampled_from([8, 20, 64, 200]))
def test_chunks_are_exact_spans_that_hold_everything_and_fit(ruler, assert_sound, tokenizer, parsed, limit):
    ruler = ruler if tokenizer == "wordpiece" else OpenAIEmbedder(passage_prefix="passage: ").ruler()
    short = replace(ruler, window=limit + ruler.reserved)
    for chunker in StructureChunker(), TokenChunker(min_characters=10), TokenChunker(overlap=3, keep_line_breaks=False):
        chunker.check(short)
        chunks = chunker.chunk(parsed, short)

        assert_sound(parsed, chunks, short, limit)
        for chunk in chunks:
            assert any(section.start <= chunk.start and chunk.end <= section.end for section in parsed.sections)
            pages = [block.page for block in parsed.blocks if block.start < chunk.end and chunk.start < block.end]
            assert (chunk.page, chunk.page_end) == (pages[0], pages[-1])


@pytest.mark.parametrize("chunker", [StructureChunker(), TokenChunker()])
@pytest.mark.parametrize("name", ["multibyte", "special_tokens", "long_run_short_tail"])
def test_hard_files_lose_nothing_and_overflow_nothing(ruler, assert_sound, chunker, name):
    parsed = Router().read(ByteStream.from_file(Path(__file__).parents[1] / "samples" / f"split_{name}.txt"))

    chunks = chunker.chunk(parsed, ruler)

    assert_sound(parsed, chunks, ruler, chunker.limit(ruler))
    assert not any("\ufffd" in chunk.plain for chunk in chunks)


@pytest.mark.parametrize("unit", ["a", "数", "[", "*a ", "[a](", "<a b=", "\u0301", ". "])
def test_a_long_run_is_tokenized_only_a_few_times_over(ruler, assert_sound, unit):
    draft, counted = Draft(), []
    draft.add("paragraph", unit * ((1_000_000 if unit == "a" else 100_000) // len(unit)))
    parsed = draft.finish()
    watched = replace(ruler, count=lambda text: counted.append(len(text)) or ruler.count(text))

    chunks = StructureChunker().chunk(parsed, watched)

    assert_sound(parsed, chunks, ruler, 200)
    assert max(counted) < 2500
    assert sum(counted) < 8 * len(parsed.text)


@pytest.mark.parametrize("gap", ["\n\n", " "])
def test_an_inserted_paragraph_changes_few_chunks(ruler, read, gap):
    dice = random.Random(0)
    words = re.findall(r"\w+", "the a leave policy staff train budget report server index travel may must each claim")

    def paragraph():
        sentences = (" ".join(dice.choices(words, k=dice.randint(5, 25))) for _ in range(dice.randint(1, 7)))
        return " ".join(f"{sentence.capitalize()}." for sentence in sentences)

    def embedded(paragraphs):
        return {chunk.plain for chunk in StructureChunker().chunk(read(gap.join(paragraphs), "a.txt"), ruler)}

    paragraphs = [paragraph() for _ in range(120)]
    before = embedded(paragraphs)
    redone = [len(embedded([*paragraphs[:at], paragraph(), *paragraphs[at:]]) - before) for at in range(0, 120, 4)]

    assert len(before) > 40
    assert fmean(redone) <= 3


@pytest.mark.parametrize("kind", [StructureChunker, TokenChunker])
def test_a_size_past_the_window_is_refused(ruler, kind):
    with pytest.raises(DocmillError, match="max_tokens is 800, but Xenova/all-MiniLM-L6-v2 reads only 256"):
        kind(max_tokens=800).check(ruler)


def test_a_prefix_that_fills_the_window_is_refused():
    with pytest.raises(DocmillError, match="passage_prefix"):
        StructureChunker().check(Ruler(window=64, reserved=60))
