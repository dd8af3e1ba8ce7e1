import random
import string

import pytest
from pdfs import PROSE, blocks, lines, pdf, picture, read, scan, table, text
from PIL import Image, ImageChops, ImageOps

from docmill.errors import FileError
from docmill.readers import ocr
from docmill.readers.pdf import PdfReader
from docmill.readers.router import Router
from docmill.records import ByteStream

NOTE = "The tenant shall sweep the chimney every autumn."


@pytest.fixture(scope="module")
def note():
    return scan(text(NOTE, size=14))


@pytest.fixture
def no_ocr(monkeypatch):
    monkeypatch.setattr(ocr, "recognize", lambda *_: pytest.fail("OCR ran"))


@pytest.mark.parametrize("turn", [90, 180, 270, 4])
def test_a_turned_or_slanted_scan_is_read_upright(turn):
    image = scan(lines(PROSE, y=300)).rotate(turn, Image.BICUBIC, expand=turn % 90 == 0, fillcolor="white")
    box = (0, 0, 612, 612 * image.height // image.width)

    parsed = read(pdf(picture(image, box)))

    assert parsed.text == " ".join(PROSE)
    left, top, right, bottom = parsed.blocks[0].box
    assert (bottom - top > right - left) == (turn in (90, 270))


def test_a_scan_has_headings_columns_and_tables():
    left = ["Pruning begins in late winter when", "the trees are dormant and every", "branch shows against the sky."]
    right = [
        "Harvest starts with the early pears",
        "which are picked hard and left to",
        "ripen indoors on wooden trays.",
    ]
    cells = [("Tree", "Count", "Yield"), ("Pear", "12", "340"), ("Plum", "17", "120"), ("Apple", "31", "950")]
    content = text("Orchard year", size=24) + lines(left, y=140) + lines(right, x=320, y=140) + table(cells, y=260)

    assert read(pdf(picture(scan(content)))).text == read(pdf(content)).text


def test_a_stamp_on_a_scan_is_kept_once(note):
    parsed = read(pdf(picture(note) + text("Archive copy 7", y=760)))

    assert blocks(parsed) == [NOTE, "Archive copy 7"]


@pytest.mark.parametrize(
    "wrong",
    [lambda code: chr(0xE000 + code), lambda code: "\ufffd", lambda code: chr(code - 29)],
    ids=["private", "unmapped", "shifted"],
)
def test_a_garbled_text_layer_is_replaced(wrong):
    data = pdf(lines(PROSE, font="U"), unicode={char: wrong(ord(char)) for char in string.ascii_letters})

    assert read(data).text == " ".join(PROSE)


def test_one_garbled_font_among_sound_text_is_replaced():
    content = lines([NOTE] * 12, font="B") + lines(PROSE, y=400, font="U")

    parsed = read(pdf(content, unicode={char: chr(ord(char) - 29) for char in string.ascii_letters}))

    assert (parsed.text.count(NOTE), blocks(parsed)[-1]) == (12, " ".join(PROSE))


def test_a_stamped_scan_with_a_dark_border_and_a_shadow_is_read(note):
    shadow = Image.linear_gradient("L").resize(note.size).point(lambda shade: 255 - shade // 3)
    photo = ImageOps.expand(ImageChops.multiply(note.convert("L"), shadow), 60, "black")

    assert NOTE in read(pdf(picture(photo) + text("Archive copy 7", y=700))).text


def test_a_scan_that_already_has_a_hidden_text_layer_is_not_read_again(note, no_ocr):
    assert read(pdf(picture(note) + "3 Tr " + text(NOTE, size=14))).text == NOTE


def test_without_ocr_a_scan_is_listed_as_unread(note, no_ocr):
    parsed = read(pdf(lines(PROSE), picture(note), picture(note)), ocr="never")

    assert parsed.unread_pages == (2, 3)
    assert parsed.problems == ("Pages 2-3: it is a picture, and OCR is turned off.",)
    with pytest.raises(FileError, match="No text could be read") as raised:
        read(pdf(picture(note)), ocr="never")
    assert not raised.value.skipped


def test_a_page_that_ocr_cannot_read_is_listed():
    noise = Image.frombytes("L", (200, 260), random.Random(0).randbytes(200 * 260))

    assert read(pdf(lines(PROSE), picture(noise))).unread_pages == (2,)


def test_blank_pages_and_backdrops_need_no_ocr_and_are_no_problem(no_ocr):
    backdrop = picture(Image.linear_gradient("L").resize((600, 800))) + text("Thank you", size=30, y=700)
    blank_scan = picture(Image.new("L", (600, 800), 245))

    parsed = read(pdf(lines(PROSE), "", "72 700 m 500 700 l S", blank_scan, backdrop))

    assert (parsed.pages, parsed.problems, len(parsed.blocks)) == (5, (), 2)


def test_pictures_on_pages_of_text_are_read_only_on_request(note):
    data = pdf(lines(PROSE * 5) + picture(note.crop((0, 100, 1020, 220)), (0, 400, 612, 472)))

    assert "chimney" not in read(data).text
    assert read(data, ocr="always").text == f"{' '.join(PROSE * 5)}\n\n{NOTE}"


def test_a_scan_is_cut_into_small_parts_for_the_workers():
    data = pdf(*[picture(Image.new("L", (50, 50)))] * 6)

    assert PdfReader().split(ByteStream(data), Router()) == [[1, 2], [3, 4], [5, 6]]


def test_chinese_is_read(shared):
    assert "公司总部位于北京" in read((shared / "formats/opendataloader/chinese_scan.pdf").read_bytes()).text
