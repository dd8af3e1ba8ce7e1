"""Raised and lowered figures and symbol fonts. The files are one text, converted with LibreOffice."""

import io
import re
import struct

import pytest
from olefile import OleFileIO
from reading import FILES, changed, read, read_file

from docmill.readers.office.characters import Look, StandIns
from docmill.readers.office.compound import patched

FIGURES = "Count 10⁶ or 10⁻³ in H₂O on the 1st day, 2ⁿ and 10⁰·⁵"
SIGNS = "Dose ≤5 μg ☑ done"


@pytest.mark.parametrize("suffix", ["docx", "doc", "rtf", "odt", "epub", "pptx", "ppt", "odp", "xlsx", "ods"])
def test_characters_are_read_as_they_are_shown(suffix):
    parsed = read_file(FILES / f"signs.{suffix}")

    assert FIGURES in parsed.text
    assert f"{SIGNS} 完成" in parsed.text
    assert not parsed.problems


def test_an_xls_workbook_says_that_its_characters_are_flat():
    (problem,) = read_file(FILES / "signs.xls").problems

    assert "raised or lowered figures and symbol fonts" in problem
    assert not read_file(FILES / "sales.xls").problems


def test_a_doc_file_with_a_byte_a_character_reads_the_same():
    """Word saves Latin text so, and LibreOffice never does."""
    data = (FILES / "signs.doc").read_bytes().replace("完成".encode("utf-16-le"), "é¡".encode("utf-16-le"))
    with OleFileIO(io.BytesIO(data)) as file:
        head, table = file.openstream("WordDocument").read(), file.openstream("1Table").read()
    start, end = struct.unpack_from("<II", head, 0x18)
    (index,), (pieces,) = struct.unpack_from("<I", head, 0xFA), struct.unpack_from("<I", head, 0x1A2)

    def narrow_text(stream):
        stream[start : (start + end) // 2] = stream[start:end:2]
        for at in (index, struct.unpack_from("<I", head, 0x102)[0]):
            page = 512 * struct.unpack_from("<I", table, at + 8)[0]
            for border in range(page, page + 4 * stream[page + 511] + 4, 4):
                struct.pack_into("<I", stream, border, (start + struct.unpack_from("<I", stream, border)[0]) // 2)

    def narrow_piece(stream):
        struct.pack_into("<I", stream, pieces + 15, 2 * start | 1 << 30)

    data = patched(patched(data, "WordDocument", narrow_text), "1Table", narrow_piece)

    assert read("a.doc", data).text == f"{FIGURES}\n\n{SIGNS} é¡"


def test_narrow_and_wide_runs_of_one_file_do_not_mix_their_characters_up():
    stream, stand_ins = bytearray(b"abcdefghijklmnop" + "123".encode("utf-16-le")), StandIns()
    stand_ins.show(stream, 0, 16, False, Look("Symbol").shown)
    stand_ins.show(stream, 16, 22, True, lambda _: "¡¢£")
    text = stream[:16].decode("latin-1") + stream[16:].decode("utf-16-le")

    assert text.translate(stand_ins.meanings) == "αβχδεφγηιϕκλμνοπ¡¢£"


def test_a_symbol_that_was_inserted_into_a_doc_file_is_read():
    data = (FILES / "signs.doc").read_bytes().replace(b"\xa3\xf0", b"(\0")
    data = re.sub(rb"(?s)\x4f\x4a(..)\x51\x4a..", lambda font: b"\x09\x6a%s\xb3\xf0\0\0" % font[1], data)

    assert "Dose ≥5" in read("a.doc", data).text


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (rb"10\super 6\nosupersub 0 m\super 2\plain 1", "10⁶0 m²1"),
        (rb"10{\super \'966}7", "10⁻⁶7"),
        (rb"5 \f1\'6d\f0 g \{1\}", "5 μg {1}"),
        (rb"{\f1\uc2\u-3933\'3f\'3f}5", "≤5"),
        (rb'5{\field{\*\fldinst SYMBOL 109 \\f "Symbol" \\s 10}{\fldrslt\f1\fs20}}g', "5μg"),
        (rb"One{\super{\footnote 12 pages}}", "One[^1]\n\n[^1]: 12 pages"),
    ],
)
def test_rtf_as_other_programs_write_it(body, expected):
    fonts = rb"{\fonttbl{\f0 Arial;}{\f1\fbidi \froman\fcharset2\fprq2{\*\panose 05050102010706020507}Symbol;}}"

    assert read("a.rtf", rb"{\rtf1\ansi" + fonts + body + b"}").text == expected


def test_a_character_style_raises_figures_too():
    style = b'<w:style w:styleId="Up"><w:rPr><w:vertAlign w:val="superscript"/></w:rPr></w:style></w:styles>'
    parts = {
        "word/document.xml": lambda xml: xml.replace(b'<w:vertAlign w:val="superscript"/>', b'<w:rStyle w:val="Up"/>'),
        "word/styles.xml": lambda xml: xml.replace(b"</w:styles>", style),
    }

    assert FIGURES in read("a.docx", changed("signs.docx", parts)).text


def test_a_cell_that_is_all_in_a_symbol_font_is_read():
    parts = {
        "xl/styles.xml": lambda xml: xml.replace(b'<name val="Arial"/>', b'<name val="Wingdings"/>'),
        "xl/sharedStrings.xml": lambda xml: re.sub(b"<si>.*?</si>", "<si><t>ü</t></si>".encode(), xml, count=1),
    }

    assert f"| ✓ |\n| --- |\n| {SIGNS}" in read("a.xlsx", changed("signs.xlsx", parts)).text
