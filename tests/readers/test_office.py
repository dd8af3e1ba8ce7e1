"""The files were written with python-docx, python-pptx and openpyxl, and converted with LibreOffice."""

import io
import struct

import pytest
from olefile import OleFileIO
from reading import FILES, block_with, blocks, changed, read, read_file

from docmill.errors import FileError
from docmill.readers import Reader
from docmill.readers.office import xlsx
from docmill.records import Parsed


def rtf(body):
    return read("a.rtf", rb"{\rtf1\ansi\ansicpg936 " + body + b"}")


@pytest.mark.parametrize("suffix", ["docx", "doc", "odt", "rtf", "epub"])
def test_a_text_gives_its_words_tables_and_properties(suffix):
    parsed = read_file(FILES / f"greenhouse.{suffix}")

    assert ("paragraph", "冬季夜间的温度不得低于十二度。") in blocks(parsed)
    assert ("table", "| 作物 | 温度 |\n| --- | --- |\n| 番茄 | 十八度 |") in blocks(parsed)
    assert (parsed.metadata["title"], parsed.metadata["author"]) == ("温室手册", "王芳")


@pytest.mark.parametrize("suffix", ["docx", "doc", "odt"])
def test_headings_page_headers_and_comments_are_read(suffix):
    parsed = read_file(FILES / f"greenhouse.{suffix}")

    assert block_with(parsed, "2. 关闭西窗").headings == ("温室管理", "通风")
    assert block_with(parsed, "GH-204").place.startswith("page header")
    assert block_with(parsed, "请核对温度").place == "comments"
    assert parsed.metadata["created"].startswith("2013-12-23T23:15")


def test_rtf_gives_its_page_headers_and_comments_once():
    parsed = read_file(FILES / "greenhouse.rtf")

    assert (block_with(parsed, "GH-204").place, block_with(parsed, "请核对温度").place) == ("page header", "comments")
    assert parsed.text.count("GH-204") == 1


def test_old_presentations_give_their_comments():
    assert block_with(read_file(FILES / "drawing.ppt"), "Check the dose").place == "comments"


@pytest.mark.parametrize("suffix", ["doc", "rtf"])
def test_deleted_text_is_left_out_of_old_formats_too(suffix):
    text = read_file(FILES / f"tracked_changes.{suffix}").text

    assert "returned within fourteen days" in text
    assert "Lost oars" not in text


def test_text_boxes_are_read_in_old_word_files_too():
    assert block_with(read_file(FILES / "text_box.doc"), "Never stack more than four crates.").place == "text box"


def test_a_footnote_follows_the_paragraph_that_cites_it():
    assert rtf(rb"One{\footnote Note.}\par Two").text == "One[^1]\n\n[^1]: Note.\n\nTwo"


def test_headings_are_told_by_numbering_where_no_style_marks_them():
    lines = ["第一章 总则", "一、范围", "本办法适用于全体员工。", "二、请假须提前申请；", "第二章 附则", "即日施行。"]
    parsed = rtf(b"\\par ".join(b"".join(rb"\'%02x" % byte for byte in line.encode("gbk")) for line in lines))

    assert block_with(parsed, "请假").headings == ("第一章 总则", "一、范围")
    assert block_with(parsed, "即日").headings == ("第二章 附则",)


@pytest.mark.parametrize("suffix", ["pptx", "ppt", "odp"])
def test_every_block_knows_its_slide_past_empty_and_untitled_ones(suffix):
    parsed = read_file(FILES / f"mill.{suffix}")

    assert [(block.place, block.headings, parsed.text[block.start : block.end]) for block in parsed.blocks] == [
        ("slide 1", ("水磨",), "## 水磨"),
        ("slide 1", ("水磨",), "- 水推动大轮"),
        ("slide 1", ("水磨",), "> 一月水闸结冰"),
        ("slide 3", (), "这一页没有标题。"),
        ("slide 4", ("产量",), "## 产量"),
        ("slide 4", ("产量",), "- 每周三十袋"),
    ]


def test_a_damaged_slide_is_reported():
    parsed = read("a.pptx", changed("mill.pptx", {"ppt/slides/slide3.xml": b"<a/>"}))

    assert parsed.problems == ("slide 3: It is damaged.",)
    assert block_with(parsed, "三十袋").place == "slide 4"


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_sheets_are_read_as_shown_with_what_is_hidden(suffix):
    parsed = read_file(FILES / f"sales.{suffix}")

    assert blocks(parsed)[1] == ("paragraph", "二〇三一年销售表")
    assert blocks(parsed)[2][1].startswith("| 品名 | 日期 | 金额 | 比例 |")
    assert block_with(parsed, "| ¥1,234.50 | 7.5% |\n| 隐藏行 |").place == "sheet 销售"
    assert block_with(parsed, "secret").place == "sheet Hidden"
    assert block_with(read_file(FILES / f"stock.{suffix}"), "红茶").place == "sheet 库存"


def test_a_formula_with_no_value_and_a_comment_are_read():
    text = read_file(FILES / "sales.xlsx").text

    assert "| 合计 |  | =SUM(C4:C5) |" in text
    assert "A4: 明前采摘" in text


def test_a_built_in_chinese_date_format_gives_a_date():
    data = changed(
        "sales.xlsx", {"xl/styles.xml": lambda xml: xml.replace(b'<xf numFmtId="164"', b'<xf numFmtId="31"')}
    )

    assert "| 绿茶 | 2031-03-14 |" in read("a.xlsx", data).text


def test_a_long_sheet_read_in_batches_is_one_table(monkeypatch):
    gap = b'<c r="A6" t="inlineStr"><is><t>&#21512;&#35745;</t></is></c>'
    data = changed("sales.xlsx", {"xl/worksheets/sheet1.xml": lambda xml: xml.replace(gap, b"")})
    whole = read("a.xlsx", data)
    monkeypatch.setattr(xlsx, "BATCH_BYTES", 1)

    assert "|  |  | =SUM(C4:C5) |" in whole.text
    assert read("a.xlsx", data) == whole


@pytest.mark.slow
def test_a_sheet_of_a_million_cells_is_read():
    rows = b"".join(b"<row>%s</row>" % (b"<c><v>%d</v></c>" % number * 10) for number in range(100_000))
    data = changed(
        "stock.xlsx", {"xl/worksheets/sheet1.xml": lambda xml: xml.replace(b"</sheetData>", rows + b"</sheetData>")}
    )

    assert read("a.xlsx", data).text.count("\n|") == 100_003


def test_a_file_of_nothing_but_pictures_goes_to_the_image_reader():
    class Caption(Reader):
        formats = ("image/png",)

        def read(self, stream, router):
            return Parsed("Words on a scan")

    from PIL import Image

    picture = io.BytesIO()
    Image.new("L", (4, 4)).save(picture, "PNG")
    body = rb"{\rtf1 %s{\pict\pngblip " + picture.getvalue().hex().encode() + b"}}"

    assert "Words on a scan" in read("a.rtf", body % b"", Caption()).text
    assert read("a.rtf", body % b"Text", Caption()).text == "Text"


@pytest.mark.parametrize("name", ["greenhouse.docx", "greenhouse.doc", "sales.xls", "mill.odp"])
def test_a_file_that_is_cut_short_fails_and_says_so(name):
    with pytest.raises(FileError, match="damaged") as raised:
        read(name, (FILES / name).read_bytes()[:3000])
    assert not raised.value.skipped


def test_an_old_file_whose_sectors_form_a_loop_is_called_damaged():
    data = bytearray((FILES / "signs.doc").read_bytes())
    with OleFileIO(bytes(data)) as file:
        sector = file.root.isectStart
        while file.fat[sector] < len(file.fat):
            sector = file.fat[sector]
    struct.pack_into("<I", data, 512 * (struct.unpack_from("<I", data, 76)[0] + 1) + 4 * sector, sector)

    with pytest.raises(FileError, match="form a loop"):
        read("a.doc", bytes(data))


def test_rtf_that_is_cut_short_is_partly_read():
    parsed = read("a.rtf", rb"{\rtf1 The start")

    assert (parsed.text, parsed.problems) == ("The start", ("It is cut short: its end is missing.",))


def test_an_encrypted_file_is_reported_as_that():
    data = bytearray((FILES / "greenhouse.doc").read_bytes())
    data[data.index(b"\xec\xa5") + 0x0B] |= 1

    with pytest.raises(FileError, match="It is encrypted"):
        read("a.doc", bytes(data))


def test_a_package_that_unpacks_past_the_limit_is_refused():
    with pytest.raises(FileError, match=r"limits\.unpacked_mb"):
        read("a.docx", changed("greenhouse.docx", {"word/filler.xml": bytes(2**21)}), unpacked_mb=1)
