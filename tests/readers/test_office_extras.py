"""What the converter of Office files leaves out by itself."""

import io
import re
import struct
import zipfile

import pytest
from pdfs import PROSE, lines, scan
from PIL import Image, ImageDraw
from reading import FILES, block_with, changed, read, read_file, zipped

from docmill.errors import FileError
from docmill.readers import Reader
from docmill.readers.office import OfficeReader
from docmill.records import Parsed

RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


class Caption(Reader):
    formats = ("image/png", "image/bmp")

    def read(self, stream, router):
        return Parsed("Words on a scan")


def relations(*targets):
    items = "".join(f'<Relationship Id="{kind}" Type="{RELATIONS}/{kind}" Target="{to}"/>' for kind, to in targets)
    return (
        f'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">{items}</Relationships>'
    )


def docx(body, kind="none", part=b""):
    names = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    names += f' xmlns:r="{RELATIONS}" xmlns:o="urn:schemas-microsoft-com:office:office"'
    return zipped(
        {
            "_rels/.rels": relations(("officeDocument", "word/document.xml")),
            "word/document.xml": f"<w:document {names}><w:body><w:p>{body}</w:p></w:body></w:document>",
            "word/_rels/document.xml.rels": relations((kind, "embeddings/inner")),
            "word/embeddings/inner": part,
        }
    )


def run(text, style=""):
    return f"<w:r><w:rPr>{style}</w:rPr><w:t>{text}</w:t></w:r>"


def symbol(font, code):
    return f'<w:r><w:sym w:font="{font}" w:char="{code}"/></w:r>'


def png(image):
    data = io.BytesIO()
    image.save(data, "PNG")
    return data.getvalue()


def around(*pictures):
    shown = b"".join(rb"{\pict\pngblip %s}\par " % png(picture).hex().encode() for picture in pictures)
    return rb"{\rtf1 Before\par " + shown + rb"After\par}"


@pytest.fixture(scope="module")
def letter():
    return scan(lines(PROSE * 2))


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (symbol("Wingdings 2", "0052") + run("同意") + symbol("Wingdings 2", "00A3") + run("反对"), "☑同意☐反对"),
        (run("R", '<w:rFonts w:ascii="Wingdings 2"/>') + run("R&amp;D"), "☑R&D"),
        (symbol("Symbol", "F0A3") + run("5") + symbol("Symbol", "F06D") + run("g"), "≤5μg"),
        (run("10") + run("6", '<w:vertAlign w:val="superscript"/>'), "10⁶"),
        (run("GB") + "<w:r><w:noBreakHyphen/></w:r>" + run("18030"), "GB-18030"),
        (f"<w:r><w:ruby><w:rt>{run('jing')}</w:rt><w:rubyBase>{run('京')}</w:rubyBase></w:ruby></w:r>", "京"),
    ],
)
def test_characters_that_word_keeps_outside_its_text_are_read(body, expected):
    assert read("a.docx", docx(body)).text == expected


@pytest.mark.parametrize("suffix", ["doc", "rtf", "odt"])
def test_a_word_with_pinyin_above_it_stays_in_its_sentence(suffix):
    assert read(f"a.{suffix}", (FILES / f"pinyin.{suffix}").read_bytes()).text == "注音北京结束"


def test_a_web_page_that_a_program_put_into_a_word_file_is_read():
    data = docx(run("Report") + '</w:p><w:altChunk r:id="aFChunk"/><w:p>', "aFChunk", "<html><body>正文</body></html>")

    assert read("a.docx", data).text == "Report\n\n正文"


def test_an_embedded_workbook_is_read_under_its_name():
    body = run("Report") + '<w:r><w:object><o:OLEObject Type="Embed" r:id="package"/></w:object></w:r>'
    workbook = (FILES / "sales.xlsx").read_bytes()
    parsed = read("a.docx", docx(body, "package", workbook))

    assert parsed.text.endswith(read("a.xlsx", workbook).text)
    assert parsed.blocks[-1].place.startswith("inner, sheet ")


@pytest.mark.parametrize("turn", [0, 3, 90])
def test_a_pasted_scan_is_read_where_it_stands(letter, turn):
    parsed = read("a.rtf", around(letter.rotate(turn, expand=True, fillcolor="white")), Caption())

    assert parsed.text == "Before\n\nWords on a scan\n\nAfter"


def test_a_scanned_sheet_with_few_words_is_read():
    sheet = scan(lines(["Signed for the harbour", "Ann Lee, keeper"], x=350, y=600))

    assert "Words on a scan" in read("a.rtf", around(sheet), Caption()).text


def test_a_pasted_scan_goes_through_ocr_and_has_no_page_of_its_own(letter):
    assert block_with(read("a.rtf", around(letter.crop((0, 100, 1020, 300)))), "trims the wick").page is None


def test_photographs_and_charts_are_not_read():
    photograph = Image.effect_mandelbrot((900, 700), (-0.8, 0, -0.6, 0.2), 200)
    grain = Image.effect_noise((600, 400), 60)
    chart = Image.new("L", (900, 600), "white")
    for number in range(9):
        ImageDraw.Draw(chart).rectangle((60 + 90 * number, 500 - 50 * number, 110 + 90 * number, 550), "gray")
        ImageDraw.Draw(chart).text((60 + 90 * number, 560), str(2030 + number), font_size=18)

    assert read("a.rtf", around(photograph, grain, chart), Caption()).text == "Before\n\nAfter"


def test_pictures_past_the_most_are_counted(letter):
    parsed = read("a.rtf", around(letter, letter.rotate(1)), OfficeReader(max_pictures=1), Caption())

    assert parsed.text.count("Words on a scan") == 1
    assert parsed.problems == ("1 of its pictures of text are unread. Raise the option `max_pictures`.",)


@pytest.mark.parametrize("suffix", ["docx", "doc", "rtf", "ppt", "xls"])
def test_a_drawing_that_holds_text_is_reported(suffix):
    parsed = read_file(FILES / f"drawing.{suffix}")

    assert parsed.problems == ("The text in 1 of its EMF or WMF drawings is not read. Save it as a PDF.",)


def wmf(kind, body):
    body += bytes(len(body) % 2)
    records = struct.pack("<IH", 3 + len(body) // 2, kind) + body + struct.pack("<IH", 3, 0)
    return rb"{\rtf1 Before\par{\pict\wmetafile8 %s}}" % (b"\1\0\x09\0" + bytes(14) + records).hex().encode()


def test_only_a_drawing_with_text_is_reported():
    assert read("a.rtf", wmf(0x0521, b"\2\0Hi" + bytes(4))).problems
    assert not read("a.rtf", wmf(0x041B, bytes(8))).problems


def test_a_scan_that_is_wrapped_in_a_drawing_is_read(letter):
    bitmap = io.BytesIO()
    letter.convert("L").save(bitmap, "DIB")

    assert read("a.rtf", wmf(0x0F43, bytes(22) + bitmap.getvalue()), Caption()).text == "Before\n\nWords on a scan"


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods", "odp"])
def test_a_chart_gives_its_title(suffix):
    assert read_file(FILES / f"chart.{suffix}").text.count("Yield by field") == 1


def test_an_opendocument_chart_gives_its_own_data():
    assert "| North | 42 |" in read_file(FILES / "chart.odp").text


def test_a_workbook_embedded_in_an_opendocument_is_read():
    with zipfile.ZipFile(FILES / "stock.ods") as workbook:
        data = changed("greenhouse.odt", {"Object 1/content.xml": workbook.read("content.xml")})

    assert block_with(read("a.odt", data), "红茶").place == "Object 1.ods, sheet 库存"


def test_a_damaged_chart_costs_only_itself():
    parsed = read("a.odp", changed("chart.odp", {"Object 1/content.xml": b"<a"}))

    assert (parsed.text, parsed.problems) == ("Before", ("Object 1: It is damaged.",))


def test_an_object_embedded_in_an_old_file_is_reported():
    assert read_file(FILES / "chart.doc").problems == ("1 of its embedded objects are not read. Save it as a PDF.",)


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_a_sheet_gives_its_text_boxes_and_comments(suffix):
    parsed = read(f"a.{suffix}", (FILES / f"notes.{suffix}").read_bytes())

    assert block_with(parsed, "单位：万元").place == "sheet Notes"
    assert parsed.text.count("Ask Ann") == 1


def test_a_scan_on_a_sheet_is_read(letter):
    parts = {
        "xl/worksheets/_rels/sheet1.xml.rels": relations(("drawing", "../drawings/d.xml")),
        "xl/drawings/_rels/d.xml.rels": relations(("image", "../media/scan.png")),
        "xl/media/scan.png": png(letter),
    }

    assert block_with(read("a.xlsx", changed("sales.xlsx", parts), Caption()), "on a scan").place.startswith("sheet")


def test_a_presentation_without_slides_is_empty_and_not_damaged():
    data = changed("mill.pptx", {"ppt/presentation.xml": lambda xml: re.sub(rb"<p:sldIdLst>.*</p:sldIdLst>", b"", xml)})

    assert read("a.potx", data).text == ""


def test_a_stray_cell_far_out_does_not_cost_the_workbook():
    stray = b'<row r="1048576"><c r="XFD1048576" t="inlineStr"><is><t>Stray</t></is></c></row></sheetData>'
    data = changed("sales.xlsx", {"xl/worksheets/sheet1.xml": lambda sheet: sheet.replace(b"</sheetData>", stray)})
    words, clean = ({*read("a.xlsx", file).text.split()} for file in (data, changed("sales.xlsx", {})))

    assert words == clean | {"Stray"}


def test_a_binary_workbook_gives_its_hidden_sheets_rows_and_columns():
    def record(kind, body=b""):
        return (bytes([kind]) if kind < 128 else bytes([kind & 127 | 128, kind >> 7])) + bytes([len(body)]) + body

    def string(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    def row(number, flags, *texts):
        cells = (record(6, struct.pack("<II", column, 0) + string(text)) for column, text in enumerate(texts))
        return record(0, struct.pack("<IIHBBBI", number, 0, 300, 0, flags, 0, 0)) + b"".join(cells)

    sheet = record(156, struct.pack("<II", 1, 1) + string("worksheet") + string("库存"))
    cells = record(145) + row(0, 0, "Item", "Place") + row(1, 0x10, "Rope", "Shed") + record(146)
    parts = {
        "_rels/.rels": relations(("officeDocument", "xl/workbook.bin")),
        "xl/workbook.bin": record(131) + record(143) + sheet + record(144) + record(132),
        "xl/_rels/workbook.bin.rels": relations(("worksheet", "sheet1.bin")),
        "xl/_rels/sheet1.bin.rels": relations(("comments", "comments1.bin")),
        "xl/comments1.bin": record(637, b"\0" + string("Frayed")),
        "xl/styles.bin": record(43, bytes(21) + string("Symbol")),
        "xl/sheet1.bin": record(129) + record(60, struct.pack("<IIIIH", 1, 1, 900, 0, 1)) + cells + record(130),
    }

    parsed = read("a.xlsb", zipped(parts))

    assert block_with(parsed, "| Rope | Shed |").place == block_with(parsed, "Frayed").place == "sheet 库存"
    assert "symbol fonts" in parsed.problems[0]


def test_a_file_from_before_office_97_is_not_called_damaged():
    data = (FILES / "greenhouse.doc").read_bytes().replace(b"\xec\xa5\x01\x01", b"\xdc\xa5\x68\x00")

    with pytest.raises(FileError, match="before Office 97"):
        read("a.doc", data)
