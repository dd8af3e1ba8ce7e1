"""Text that a PDF holds outside its plain lines."""

import pytest
from pdfs import PROSE, blocks, grid, lines, pdf, picture, read, scan, text

from docmill.readers.pdf.typeset import pdf_of, stream_of

CHINESE = "燈塔看守人每天黃昏登上樓梯點火過夜姓名住址"
CODES = dict(zip("ABCDEFGHIJKLMNOPQRSTU", CHINESE, strict=True))


def rule(left, right, y):
    return f"0.4 w {left} {792 - y} m {right} {792 - y} l S\n"


def upright(x, top, bottom):
    return f"{x} {792 - top} m {x} {792 - bottom} l S\n"


@pytest.fixture(scope="module")
def notice():
    return scan(lines(["The harbour is closed to all ships until the dredging of the channel ends."] * 4, y=300))


@pytest.mark.parametrize("pinned", [False, True])
def test_an_attached_file_is_read_under_its_name(pinned):
    file = "<< /Type /Filespec /F (deed.txt) /EF << /F 5 0 R >> >>"
    names = "" if pinned else f"/Names << /EmbeddedFiles << /Names [(a) {file}] >> >>"
    notes = f"/Annots [<< /Subtype /FileAttachment /Rect [9 9 29 29] /FS {file} >>]" if pinned else ""
    font = "/Resources << /Font << /R << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >>"
    parsed = read(
        pdf_of(
            f"<< /Type /Catalog /Pages 2 0 R {names} >>",
            "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents 4 0 R {font} {notes} >>",
            stream_of(text("See the deed.")),
            stream_of("The land passes to Ann."),
        )
    )

    assert [document.text for document in parsed.documents] == [
        "See the deed.",
        "# deed.txt\n\nThe land passes to Ann.",
    ]
    assert (parsed.blocks[-1].place, parsed.problems) == ("deed.txt", ())


def test_a_reviewers_comment_ends_its_page():
    note = "/Annots [<< /Subtype /Text /Rect [40 680 60 700] /Contents (Check the oil too.) >>]"

    assert blocks(read(pdf(lines(PROSE), page=note))) == [" ".join(PROSE), "Check the oil too."]


def test_a_scan_pasted_into_a_page_of_text_is_read(notice):
    parsed = read(pdf(lines(PROSE * 5) + picture(notice.crop((0, 300, 1020, 1000)), (20, 300, 592, 700))))

    assert "The harbour is closed" in parsed.text
    assert parsed.text.count("trims the wick") == 5


def test_a_smaller_picture_of_text_is_reported(notice):
    parsed = read(pdf(lines(PROSE * 5) + picture(notice.crop((0, 400, 1020, 830)), (20, 300, 592, 540))))

    assert parsed.unread_pages == (1,)
    assert "picture of text" in parsed.problems[0]


def test_an_underscore_that_is_drawn_joins_its_words():
    drawn = text("Set my", size=10) + rule(103.2, 106.2, 100) + text("var first.", x=106.4, size=10)
    underlined = text("It is so.", y=140, size=10) + rule(80.3, 86.5, 141)

    assert blocks(read(pdf(drawn + underlined))) == ["Set my_var first.", "It is so."]


def test_vertical_text_is_read_in_columns_from_the_right():
    columns = ("ABCDEFGHI", "JKLMNOPQ")
    page = "".join(lines(column, x=500 - 15 * at, step=12, size=12, font="U") for at, column in enumerate(columns))
    parsed = read(pdf(page, unicode=CODES, font=f"/FirstChar 65 /LastChar 90 /Widths [{'1000 ' * 26}]"))

    assert parsed.text == CHINESE[:17]
    assert parsed.blocks[0].box[0] > 0.7


def test_words_whose_last_letter_stands_apart_are_whole():
    """Acrobat's OCR sets each word's last letter, with a space, where the picture has it."""
    words, x, page = PROSE[0].split()[:9], 72, ""
    for word in words:
        page += text(word[:-1], x, size=10, font="M") + text(f"{word[-1]} ", x + 6 * len(word) - 3, size=10, font="M")
        x += 6 * len(word) + 10

    assert read(pdf(page)).text.split() == words


def test_a_boxed_form_keeps_merged_cells_and_spread_labels_whole():
    boxes = grid((72, 172, 472), (200, 230, 260, 290)) + upright(272, 200, 260) + upright(372, 200, 260)
    cells = [("R", 80, 220), ("S", 150, 220), ("TU", 80, 250), ("AB", 80, 280)]
    cells += [("CDE", 180, 220), ("FG", 280, 220), ("HI", 380, 220), ("JK", 180, 250), ("LMNO", 400, 280)]
    parsed = read(pdf(boxes + "".join(text(*cell, font="U") for cell in cells), unicode=CODES))

    assert parsed.text.splitlines()[::3] == ["| 姓名 | 看守人 | 每天 | 黃昏 |", "| 燈塔 | 樓梯點火 |  |  |"]


def test_a_boxed_title_holds_for_the_columns_below_it():
    boxes = grid((72, 172, 372), (200, 240, 260)) + rule(172, 372, 220) + upright(272, 220, 260)
    cells = [("Port", 80, 224), ("Ships", 260, 214), ("In", 180, 234), ("Out", 280, 234)]
    cells += [("Leith", 80, 254), ("12", 180, 254), ("9", 280, 254)]

    assert read(pdf(boxes + "".join(text(*cell) for cell in cells))).text.splitlines()[::2] == [
        "| Port | Ships In | Ships Out |",
        "| Leith | 12 | 9 |",
    ]
