import sys
from itertools import pairwise

import pytest

from docmill.chunkers import Chunker, StructureChunker
from docmill.errors import DocmillError
from docmill.readers.draft import Draft, markdown_table


def prose(topic, count):
    return " ".join(f"Rule {number} on {topic} was set by Dr. Lee, e.g. for new staff." for number in range(count))


def test_sentences_stay_whole_and_carry_their_headings(ruler, read):
    text = f"# Handbook\n\n## 2.1 Leave\n\n{prose('leave', 30)}\n\n## 2.2 Travel\n\n{prose('travel', 30)}"

    first, *others = StructureChunker().chunk(read(text), ruler)

    assert first.plain.startswith("Handbook\n2.1 Leave\nRule 0")
    assert (first.headings, first.place) == (("Handbook", "2.1 Leave"), "Handbook > 2.1 Leave")
    assert others[0].plain.startswith("Handbook\nLeave\nRule")
    assert others[-1].plain.startswith("Handbook\nTravel\nRule")
    assert all(chunk.text.endswith("new staff.") for chunk in others)
    assert not any("leave" in chunk.text and "travel" in chunk.text for chunk in others)


def test_list_items_and_code_blocks_stay_whole(ruler, read):
    items = [f"- {prose(f'item{number}', 3)}" for number in range(9)]
    code = "```python\n" + "\n\n".join(f"x{number} = f(1)" for number in range(15)) + "\n```"

    chunks = StructureChunker().chunk(read("\n".join(items) + f"\n\n{code}\n\n{prose('it', 20)}"), ruler)

    assert all(any(block in chunk.text for chunk in chunks) for block in [*items, code])


def test_a_tables_later_chunks_have_its_header_even_on_the_next_page(ruler):
    rows = [[f"bolt {number}", f"{number}.50"] for number in range(160)]
    draft = Draft()
    draft.add("table", markdown_table([["Part", "Price"], *rows[:80]]), page=1)
    draft.add("table", markdown_table(rows[80:], header=False), page=2, continues=True, gap="\n")

    chunks = StructureChunker().chunk(draft.finish(), ruler)

    assert len(chunks) > 3
    assert all(chunk.plain.startswith("Part Price\nbolt") for chunk in chunks)
    assert all(chunk.text.startswith("| bolt") and chunk.text.endswith(".50 |") for chunk in chunks[1:])
    assert (chunks[0].place, chunks[-1].place) == ("page 1", "page 2")


def test_small_sections_are_joined_and_no_chunk_ends_in_a_heading(ruler, read):
    text = "\n\n".join(f"## Part {number}\n\n{prose('it', 11 if number % 9 == 0 else 1)}" for number in range(40))

    chunks = StructureChunker().chunk(read(text), ruler)

    assert len(chunks) < 20
    assert all(chunk.text.endswith("staff.") for chunk in chunks)


def test_a_cut_in_chinese_falls_between_sentences_and_repeats_the_last(ruler, read):
    text = "".join(f"第{number}条规定员工每年享有带薪假期。" for number in range(60))

    chunks = StructureChunker().chunk(read(text), ruler)

    assert len(chunks) > 3
    assert all(chunk.text.startswith("第") and chunk.text.endswith("。") for chunk in chunks)
    assert all(0 < before.end - after.start <= 40 for before, after in pairwise(chunks))


@pytest.mark.parametrize(
    ("markdown", "plain"),
    [
        ('See [the **new** guide](https://a.example/x_(y) "Title") now', "See the new guide now"),
        ("![A chart](data:image/png;base64," + "QUJD+/" * 2000 + ")", "A chart"),
        ("*One*, _two_, ~~three~~ and `a * b * __c__`", "One, two, three and a * b * __c__"),
        ("2*3*4 and snake_case_name in __init__", "2*3*4 and snake_case_name in __init__"),
        ("Scope . . . . . . . . . . 12\n\n---\n\nTerms.......14", "Scope 12\nTerms 14"),
        ("> - R&amp;D costs \\$5<br>a year, List<int>", "R&D costs $5 a year, List<int>"),
        ("Read it. <!-- a note -->\n\n[it]: https://a.example/b", "Read it. a note"),
        ("Mail <https://a.example/b>", "Mail https://a.example/b"),
        ("```c\n# a **b**\n```", "# a **b**"),
        ("| a | b |\n|---|--:|\n| 1 \\| 2 | |", "a b\n1 | 2"),
    ],
    ids=lambda value: value[:20],
)
def test_markup_is_shown_but_not_embedded(ruler, read, markdown, plain):
    (chunk,) = StructureChunker().chunk(read(markdown), ruler)

    assert (chunk.text, chunk.plain) == (markdown, plain)


@pytest.mark.parametrize(
    ("title", "lead"),
    [("Handbook", "Handbook\n"), ("1984", "1984\n"), ("Microsoft Word - v2.doc", ""), ("0001558370-19-000470", "")],
)
def test_a_title_goes_in_front_unless_a_program_made_it_up(ruler, title, lead):
    draft = Draft()
    draft.metadata["title"] = title
    draft.add("paragraph", "Book trains.")

    assert StructureChunker().chunk(draft.finish(), ruler)[0].plain == f"{lead}Book trains."


def test_long_headings_take_at_most_an_eighth_of_a_chunk(ruler, read):
    text = f"# {'Outer ' * 60}\n\nIntro.\n\n## {'Middle ' * 20}\n\nMore.\n\n### Nearest\n\n{prose('it', 40)}"

    last = StructureChunker().chunk(read(text), ruler)[-1]

    lead = last.plain.removesuffix(last.text)
    assert lead.endswith("Nearest\n")
    assert ruler.count(lead) <= 25


def test_a_chunk_has_one_place_and_its_own_documents_metadata(ruler):
    draft = Draft()
    draft.metadata["author"] = "Ada"
    draft.add("paragraph", "One", page=1, place="slide 1")
    draft.add("paragraph", "Two", page=2, place="slide 2")
    draft.section({"kind": "annex"})
    draft.add("paragraph", "Three", page=3, place="a.pdf")
    draft.add("paragraph", "Four", page=4, place="a.pdf")

    assert [(chunk.place, chunk.metadata) for chunk in StructureChunker().chunk(draft.finish(), ruler)] == [
        ("slide 1", {"author": "Ada"}),
        ("slide 2", {"author": "Ada"}),
        ("a.pdf, pages 3-4", {"author": "Ada", "kind": "annex"}),
    ]


def test_a_plug_ins_spans_are_kept_or_cut_again_to_fit(ruler, read, assert_sound):
    class Blocks(Chunker):
        def spans(self, parsed, ruler):
            return [(block.start, block.end) for block in parsed.blocks]

    parsed = read(f"One.\n\nTwo.\n\n{prose('it', 60)}")

    chunks = Blocks().chunk(parsed, ruler)

    assert [chunk.text for chunk in chunks[:2]] == ["One.", "Two."]
    assert_sound(parsed, chunks, ruler, ruler.room)


def test_a_plug_ins_span_outside_the_text_is_refused(ruler, read):
    class Wild(Chunker):
        def spans(self, parsed, ruler):
            yield 0, 99

    with pytest.raises(DocmillError, match=r"Wild gave the span \(0, 99\)"):
        Wild().chunk(read("Short."), ruler)


def test_the_default_chunker_needs_no_tiktoken_vocabulary(ruler, read, monkeypatch):
    monkeypatch.setitem(sys.modules, "tiktoken", None)

    StructureChunker().check(ruler)

    assert len(StructureChunker().chunk(read(prose("it", 40)), ruler)) > 1
