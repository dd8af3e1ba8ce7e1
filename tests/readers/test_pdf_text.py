import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from pdfs import PROSE, blocks, lines, pdf, read, text

from docmill.errors import FileError
from docmill.readers.pdf import PdfReader
from docmill.readers.pdf.document import open_pdf
from docmill.readers.router import Router
from docmill.records import ByteStream

SAMPLES = Path(__file__).parents[1] / "samples"
CASES = [json.loads(line) for line in (SAMPLES / "expected.jsonl").read_bytes().splitlines()]


@pytest.mark.parametrize("case", [case for case in CASES if case["file"].endswith(".pdf")], ids=lambda c: c["file"])
def test_known_pitfalls_read_as_a_person_would(case):
    parsed = read((SAMPLES / case["file"]).read_bytes())

    found = " ".join(parsed.text.split())
    assert [phrase for phrase in case["must_contain"] if phrase not in found] == []
    assert [phrase for phrase in case["must_not_contain"] if phrase in found] == []
    assert sorted(case["in_order"], key=found.index) == case["in_order"]
    assert parsed.problems == ()


@pytest.mark.parametrize(
    ("broken", "whole"),
    [
        (["We do the mainte-", "nance in May."], "maintenance"),
        (["It is a well-", "known route."], "well-known"),
        (["A sea-going tug is sea-", "going all year."], "is sea-going"),
        (["They take the Dover-", "Calais ferry."], "Dover-Calais"),
        (["It covers 1990-", "1995 only."], "1990-1995"),
        (["It has pre-", "and post-war charts."], "pre- and post-war"),
    ],
)
def test_a_hyphen_at_the_end_of_a_line_stays_only_where_it_belongs(broken, whole):
    assert whole in read(pdf(lines(broken))).text


def test_a_word_broken_over_two_pages_is_whole():
    parsed = read(pdf(lines([*PROSE, "Then comes the mainte-"], y=650), lines(["nance of the lens.", *PROSE])))

    assert "the maintenance of the lens" in parsed.text
    assert [(block.page, block.continues) for block in parsed.blocks][:2] == [(1, False), (2, True)]


def test_radicals_of_both_blocks_become_ideographs():
    assert read(pdf(text("abcd", font="U"), unicode=dict(zip("abcd", "⻓⻔⽔⻢", strict=True)))).text == "长门水马"


@pytest.mark.parametrize("word", ["مرحبا", "שלומך"])
def test_right_to_left_text_comes_in_the_order_it_is_read(word):
    letters = dict(zip("abcde", word, strict=True))

    assert read(pdf(text("cba edcba", font="U"), unicode=letters)).text == f"{word} {word[:3]}"


def test_arabic_whose_glyphs_are_stored_in_any_order_keeps_its_numbers_readable():
    places = {"c": 100, "1": 112, "2": 118, "a": 136, "b": 130}
    content = "".join(text(char, x=x, font="U") for char, x in places.items())

    assert read(pdf(content, unicode=dict(zip("abc", "فيم", strict=True)))).text == "في 12 م"


def test_characters_beyond_the_first_plane_are_kept():
    data = pdf(text("Mr a measured 3 bm c", font="U"), unicode={"b": "𝜇", "c": "😀", "M": "𠮷"})

    assert read(data).text == "𠮷r a measured 3 𝜇m 😀"


def test_a_raised_exponent_is_not_joined_to_its_base():
    content = text("It lasts 10") + text("6", x=119.3, y=95.5, size=7) + text("cycles at least.", x=126.5)

    assert "10⁶ cycles" in read(pdf(content + lines(PROSE, y=114))).text


@pytest.mark.parametrize("bad", ["\ud800", "\0"])
def test_a_bad_glyph_mapping_leaves_text_that_can_be_stored(bad):
    parsed = read(pdf(text("The tide table is wrong here: x", font="U"), unicode={"x": bad}))

    assert parsed.text.encode().startswith(b"The tide table is wrong here")
    assert "\0" not in parsed.text


def test_a_font_that_claims_a_huge_height_loses_no_words():
    metrics = "/Flags 32 /Ascent 3100 /Descent -2400 /FontBBox [-1400 -2400 2800 3100]"
    font = f"/FontDescriptor << /Type /FontDescriptor /FontName /Helvetica {metrics} >>"
    rows = [f"Step {name} is to rinse the glass with water and let it dry" for name in "ABCDEF"]

    parsed = read(pdf(lines(rows, font="U"), font=font))

    assert parsed.text.split() == " ".join(rows).split()


def test_form_values_with_no_appearance_and_ticks_stand_by_their_labels():
    widget = "<< /Type /Annot /Subtype /Widget /F 4 {} >>".format
    fields = widget("/FT /Tx /T (boat) /V (Kittiwake) /Rect [200 688 400 704]") + widget(
        "/FT /Btn /T (paid) /V /Yes /AS /Yes /AP << /N << /Yes 4 0 R >> >> /Rect [200 650 212 662]"
    )
    content = text("Name of boat") + text("Fee paid", y=140)

    parsed = read(pdf(content, page=f"/Annots [{fields}]", catalog=f"/AcroForm << /Fields [{fields}] >>"))

    assert blocks(parsed) == ["Name of boat Kittiwake", "Fee paid [x]"]


def test_text_typed_onto_a_page_as_a_note_is_read():
    note = "<< /Type /Annot /Subtype /FreeText /Contents (Kittiwake) /DA (/Helv 11 Tf) /Rect [200 688 400 704] >>"

    assert read(pdf(text("Name of boat"), page=f"/Annots [{note}]")).text == "Name of boat Kittiwake"


def test_an_attached_file_that_cannot_be_read_is_named():
    files = "/Names << /EmbeddedFiles << /Names [(a) << /Type /Filespec /F (deed.pdf) /EF << /F 4 0 R >> >>] >> >>"

    assert "deed.pdf" in read(pdf(text("Open this portfolio in a viewer."), catalog=files)).problems[0]


def test_an_encrypted_file_says_so_and_opens_with_the_password(monkeypatch):
    data = pdf(lines(PROSE), password="gull")
    with pytest.raises(FileError, match=r"encrypted.*DOCMILL_PDF_PASSWORD"):
        read(data)
    monkeypatch.setenv("HARBOUR", "tern")
    with pytest.raises(FileError, match="HARBOUR is not its password"):
        read(data, password_env="HARBOUR")
    monkeypatch.setenv("HARBOUR", "gull")

    assert read(data, password_env="HARBOUR").text == " ".join(PROSE)


def test_a_file_locked_only_against_copying_opens_whatever_password_is_set(monkeypatch):
    monkeypatch.setenv("DOCMILL_PDF_PASSWORD", "for other files")

    assert read(pdf(lines(PROSE), password="")).text == " ".join(PROSE)


@pytest.mark.parametrize("data", [b"", b"%PDF-1.7\nrubbish", pdf(lines(PROSE))[:200]])
def test_a_damaged_file_is_refused(data):
    with pytest.raises(FileError, match="damaged"):
        read(data)


def test_bytes_before_the_header_change_nothing():
    assert read(b"\xef\xbb\xbf\r\n" + pdf(lines(PROSE))) == read(pdf(lines(PROSE)))


def test_a_damaged_page_is_listed_and_the_others_are_read():
    data = pdf(text("First."), text("Second."), text("Third.")).replace(b"5 0 R 7 0 R", b"5 0 R 0 0 R")

    parsed = read(data)

    assert (blocks(parsed), parsed.unread_pages) == (["First.", "Third."], (2,))
    assert parsed.problems == ("Page 2: the page is damaged.",)


def test_a_long_file_is_shared_out_and_read_to_its_end():
    data = pdf(*(text(f"This is page {number}.") for number in range(1, 1051)))

    assert len(PdfReader().split(ByteStream(data), Router())) > 4
    assert blocks(read(data)) == [f"This is page {number}." for number in range(1, 1051)]


def test_threads_can_read_and_render_at_once():
    def work(number):
        data = pdf(text(f"Buoy {number} is red."))
        with open_pdf(data) as document:
            size = document.render(1, dpi=36).size
        return read(data).text, size

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(40))) == [(f"Buoy {n} is red.", (306, 396)) for n in range(40)]
