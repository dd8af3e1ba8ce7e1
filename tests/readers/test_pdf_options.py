from copy import deepcopy

import pytest
from pdfs import PROSE, blocks, lines, pdf, read, text
from pydantic import ValidationError

from docmill.errors import FileError
from docmill.readers.pdf import PdfReader
from docmill.readers.router import Router
from docmill.records import ByteStream

NAMES = ["one", "two", "three", "four", "five"]
PAGES = pdf(*(text(f"Top {n}.", y=40) + text(f"Body {n}.", y=300) + text(f"Foot {n}.", y=760) for n in NAMES))
MANUAL = (
    text("Before any bookmark."),
    text("Gear") + text("Stow it dry.", y=130) + text("Ropes", y=300) + text("Coil them.", y=330),
    text("Splice the ends.") + text("Weather", y=400) + text("Watch the glass.", y=430),
    text("After the last bookmark."),
)
MARKS = [("Gear", 1, 2, 85), ("Ropes", 2, 2, 285), ("Weather", 1, 3, 385)]


def spans(parsed):
    return [(d.metadata["page_number"], d.metadata["end_page_number"]) for d in parsed.documents]


def test_a_file_is_one_document_by_default():
    assert [document.metadata for document in read(PAGES).documents] == [{}]


@pytest.mark.parametrize(("size", "expected"), [(2, [(1, 2), (3, 4), (5, 5)]), (0, [(1, 5)])])
def test_pages_make_documents(size, expected):
    assert spans(read(PAGES, pages_per_document=size)) == expected


def test_only_the_named_pages_are_read():
    assert spans(read(PAGES, pages=["4-90", 1], pages_per_document=1)) == [(1, 1), (4, 4), (5, 5)]
    with pytest.raises(FileError, match="outside"):
        read(PAGES, pages=["9"])


def test_margins_are_cropped():
    assert blocks(read(PAGES, top_margin=50, bottom_margin=50)) == [f"Body {name}." for name in NAMES]


def test_lines_are_dropped_except_on_the_spared_pages():
    parsed = read(PAGES, drop_top_lines=1, drop_bottom_lines=1, spare_first_pages=1)

    assert blocks(parsed)[:5] == ["Top one.", "Body one.", "Foot one.", "Body two.", "Body three."]


@pytest.mark.parametrize(
    "options",
    [{"pages": ["3-1"]}, {"pages": ["0"]}, {"by_outline": True, "pages_per_document": 1}, {"deepest_level": 1}],
)
def test_options_that_make_no_sense_are_refused(options):
    with pytest.raises(ValidationError):
        PdfReader(**options)


def test_bookmarks_make_headings_of_their_level():
    assert blocks(read(pdf(*MANUAL, bookmarks=MARKS)), "heading") == ["# Gear", "## Ropes", "# Weather"]


def test_a_heading_with_no_bookmark_goes_under_the_one_before():
    content = text("Gear", size=18, font="B") + lines(PROSE, y=130) + text("Care", y=190, size=14, font="B")

    parsed = read(pdf(content + lines(PROSE, y=215), bookmarks=[("Gear", 1, 1, 80)]))

    assert parsed.blocks[-1].headings == ("Gear", "Care")


def test_a_bookmark_starts_a_document_at_its_place_on_the_page():
    parsed = read(pdf(*MANUAL, bookmarks=MARKS), by_outline=True)

    assert [(d.metadata.get("title"), d.metadata.get("level"), d.text) for d in parsed.documents] == [
        (None, None, "Before any bookmark."),
        ("Gear", 1, "# Gear\n\nStow it dry."),
        ("Ropes", 2, "## Ropes\n\nCoil them.\n\nSplice the ends."),
        ("Weather", 1, "# Weather\n\nWatch the glass.\n\nAfter the last bookmark."),
    ]
    assert spans(parsed) == [(1, 1), (2, 2), (2, 3), (3, 4)]


def test_deeper_bookmarks_stay_in_their_parent():
    parsed = read(pdf(*MANUAL, bookmarks=MARKS), by_outline=True, deepest_level=1)

    assert [document.metadata.get("title") for document in parsed.documents] == [None, "Gear", "Weather"]


@pytest.mark.parametrize(
    ("outline", "titles"),
    [
        ({}, [None]),
        ({"bookmarks": [MARKS[0], ("Nowhere", 1, None, 0), MARKS[2]]}, [None, "Gear", "Weather"]),
        ({"bookmarks": [MARKS[2], MARKS[0]]}, [None, "Gear", "Weather"]),
        ({"bookmarks": [MARKS[0], MARKS[2]], "circular": True}, [None, "Gear", "Weather"]),
        ({"bookmarks": [("Not in the text", 1, 3, 380)]}, [None, "Not in the text"]),
    ],
    ids=["missing", "dangling", "unordered", "circular", "untitled"],
)
def test_an_imperfect_outline_loses_no_text(outline, titles, caplog):
    parsed = read(pdf(*MANUAL, **outline), by_outline=True)

    assert [document.metadata.get("title") for document in parsed.documents] == titles
    assert parsed.text.replace("# ", "") == read(pdf(*MANUAL)).text.replace("# ", "")
    assert caplog.text == ""


def test_spring_ai_sample_by_page_without_its_footer(shared):
    data = (shared / "spring-ai/sample1.pdf").read_bytes()
    options = {"pages_per_document": 1, "keep_headers_footers": True}

    assert "Page 1 of 4" in read(data, **options).text
    parsed = read(data, **options, drop_bottom_lines=3)
    assert (len(parsed.documents), "Page 1 of 4" in parsed.text) == (4, False)


def test_spring_ai_sample_at_several_pages_a_document(shared):
    stream = ByteStream.from_file(shared / "spring-ai/sample2.pdf")
    pages = PdfReader().read_part(stream, list(range(1, 65)), None)

    counts = [
        len(PdfReader(pages_per_document=n).join(stream, [deepcopy(pages)], Router()).sections) for n in (1, 3, 32, 0)
    ]

    assert counts == [64, 22, 2, 1]


def test_spring_ai_sample_by_bookmark(shared):
    parsed = read((shared / "spring-ai/sample3.pdf").read_bytes(), by_outline=True)

    assert [(d.metadata["title"], d.text[:11]) for d in parsed.documents] == [
        (f"Chapter {n}", f"# Chapter {n}") for n in (1, 2, 3)
    ]
