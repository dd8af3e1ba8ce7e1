"""Prepares an xlsx workbook for anydoc, so that no cell is lost or shown as a bare serial number."""

import re
from collections.abc import Iterator
from functools import cached_property
from html import escape
from itertools import product
from string import ascii_uppercase

from docmill.readers.office import xlsb
from docmill.readers.office.characters import SYMBOL_FONTS
from docmill.readers.office.margins import text_of
from docmill.readers.office.markup import look_of, mend_runs
from docmill.readers.office.package import Package

WORKBOOK = "xl/workbook.xml"
_STYLES = "xl/styles.xml"

EAST_ASIAN_FORMATS = {
    **dict.fromkeys((27, 28, 29, 30, 31, 36, 50, 51, 52, 53, 54, 57, 58), 14),
    **dict.fromkeys((32, 33), 21),
    **dict.fromkeys((34, 35, 55, 56), 22),  # A time in China, a date in Japan.
}
"""The built-in date and time formats of Chinese, Japanese and Korean Excel, and the nearest that anydoc knows."""

EDGE = "docmill-first-column"
"""A cell that ends each batch of a long sheet. anydoc trims empty columns, and the batches must line up."""

# anydoc refuses a part of over two million XML nodes. A cell, which is three, takes at least 15 bytes.
BATCH_BYTES = 8 << 20

_HIDDEN = re.compile(rb""" (?:hidden=["'](?:1|true)["']|state=["'](?:hidden|veryHidden)["'])(?=[^<>]*>)""")
_FORMAT = re.compile(rb'(<(?:\w+:)?xf [^>]*?numFmtId=")(\d+)')
_NEVER_CALCULATED = re.compile(
    rb"<((?:\w+:)?)c( [^<>]*)?(?<!/)><\1f(?: [^<>]*)?(?<!/)>([^<]+)</\1f>(?:<\1v ?/>|<\1v></\1v>)?</\1c>"
)
_REFERENCE = re.compile(rb'(<(?:\w+:)?(?:c|row) (?:[^<>]*? )?r=")([A-Z]*)(\d+)')
_MERGED = re.compile(rb"<(?:\w+:)?mergeCell [^<>]*/>")
_SHARED = re.compile(rb'<((?:\w+:)?)c( [^<>]*? s="(\d+)"[^<>]*?) t="s"><\1v>(\d+)</\1v></\1c>')
_ROWS = re.compile(rb"<((?:\w+:)?)sheetData>")


class Workbook:
    def __init__(self, package: Package) -> None:
        self._package = package
        self.charts: dict[str, str] = {
            item.get("name", ""): part for item, part in package.listed(WORKBOOK, "sheet", "chartsheet")
        }
        """The sheets that hold only a chart."""
        self.sheets: dict[str, str] = {
            item.get("name", ""): part for item, part in package.listed(WORKBOOK, "sheet", "worksheet")
        }

    def batches(self, compact: bool = False) -> Iterator[bytes]:
        """Workbooks that together hold all rows. There is one, unless a sheet is long."""
        package = self._package
        common = {WORKBOOK: _HIDDEN.sub(b"", package.read(WORKBOOK))}
        for part in package.related(WORKBOOK, "styles").values():
            common[part] = _with_known_formats(package.read(part))
        sheets = {part: _batches(_revealed(self._in_fonts(package.read(part)))) for part in self.sheets.values()}
        if compact:
            sheets = {part: map(_compacted, batches) for part, batches in sheets.items()}
        batch = {part: next(rest) for part, rest in sheets.items()}
        yield package.repacked(common | batch)
        while batch := {part: xml for part, rest in sheets.items() if (xml := next(rest, b""))}:
            yield package.repacked(common | dict.fromkeys(sheets, _EMPTY_SHEET) | batch)

    def _in_fonts(self, sheet: bytes) -> bytes:
        """For cells that are set as a whole in a symbol font, as a column of ticks is."""
        styles = self._package.read(_STYLES).decode("utf-8", "replace")
        if '"Wingdings' not in styles and '"Symbol"' not in styles:
            return sheet
        fonts = [look_of(font) for font in re.findall(r"<font(?:/>|>.*?</font>)", styles, re.DOTALL)]
        formats = (item.get("fontId") for items in self._package.find(_STYLES, "cellXfs") for item in items)
        by_id = {str(number): look for number, look in enumerate(fonts) if look.font in SYMBOL_FONTS}
        looks = {number: by_id[font] for number, font in enumerate(formats) if font in by_id}

        def shown(cell: re.Match[bytes]) -> bytes:
            if (look := looks.get(int(cell[3]))) and (text := self._plain_strings.get(int(cell[4]))):
                return _text_cell(cell[1], cell[2], escape(look.shown(text)).encode())
            return cell[0]

        return _SHARED.sub(shown, sheet)

    @cached_property
    def _plain_strings(self) -> dict[int, str | None]:
        return dict(enumerate(item.findtext("{*}t") for item in self._package.find("xl/sharedStrings.xml", "si")))


def notes(package: Package, sheet: str) -> Iterator[str]:
    """What a sheet shows beside its cells: text boxes, shapes, titles of charts and comments."""
    for part in package.related(sheet, "drawing").values():
        shown = (box for box in package.find(part, "txBody") if next(box.iterancestors("{*}Fallback"), None) is None)
        yield from map(text_of, shown)
        for chart in package.related(part, "chart").values():
            yield from map(text_of, package.find(chart, "rich"))
    for part in package.related(sheet, "comments").values():
        if part.endswith(".xml"):
            yield from (f"{item.get('ref')}: {text_of(item)}" for item in package.find(part, "comment"))
        elif part.endswith(".bin"):
            yield from xlsb.comments(package, part)


def pictures(package: Package, sheet: str) -> list[str]:
    drawings = package.related(sheet, "drawing").values()
    return [picture for part in drawings for picture in package.related(part, "image").values()]


_EMPTY_SHEET = b'<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><sheetData/></worksheet>'


def _with_known_formats(styles: bytes) -> bytes:
    defined = set(map(int, re.findall(rb'numFmt [^>]*?numFmtId="(\d+)', styles)))
    nearest = {number: known for number, known in EAST_ASIAN_FORMATS.items() if number not in defined}
    return _FORMAT.sub(lambda found: b"%s%d" % (found[1], nearest.get(int(found[2]), int(found[2]))), styles)


def _revealed(sheet: bytes) -> bytes:
    sheet = _HIDDEN.sub(b"", sheet) if b" hidden=" in sheet else sheet
    if b"rPr>" in sheet:
        sheet = mend_runs(sheet.decode("utf-8", "surrogateescape")).encode("utf-8", "surrogateescape")
    return _NEVER_CALCULATED.sub(_as_formula, sheet) if b"f>" in sheet else sheet


def _compacted(sheet: bytes) -> bytes:
    """Closes the gaps between cells, down to one empty row. A stray cell far out makes a grid too large for anydoc."""
    references = _REFERENCE.findall(sheet)
    used = sorted({b"", *(column for _, column, _ in references)}, key=lambda column: (len(column), column))
    names = (bytes(name) for size in range(4) for name in product(ascii_uppercase.encode(), repeat=size))
    columns = dict(zip(used, names, strict=False))
    rows, last, new = {}, 0, 0
    for row in sorted({int(row) for _, _, row in references}):
        rows[row] = new = new + min(row - last, 2)
        last = row
    return _REFERENCE.sub(lambda r: b"%s%s%d" % (r[1], columns[r[2]], rows[int(r[3])]), _MERGED.sub(b"", sheet))


def _as_formula(cell: re.Match[bytes]) -> bytes:
    """A program that writes formulas leaves their values to the first spreadsheet that opens the file."""
    attributes = cell[2] or b""
    if b' t="str"' in attributes:  # It was calculated, and gave the empty text.
        return cell[0]
    return _text_cell(cell[1], re.sub(rb' t="\w+"', b"", attributes), b"=" + cell[3])


def _text_cell(prefix: bytes, attributes: bytes, text: bytes) -> bytes:
    return b'<%sc%s t="str"><%sv>%s</%sv></%sc>' % (prefix, attributes, prefix, text, prefix, prefix)


def _batches(sheet: bytes) -> Iterator[bytes]:
    if len(sheet) <= BATCH_BYTES or not (opening := _ROWS.search(sheet)):
        yield sheet
        return
    prefix, start = opening[1], opening.end()
    row_end, end = b"</%srow>" % prefix, sheet.rindex(b"</%ssheetData>" % prefix)
    edge = b"<%srow>%s%s" % (prefix, _text_cell(prefix, b"", EDGE.encode()), row_end)
    closing = b"</%ssheetData></%sworksheet>" % (prefix, prefix)
    while True:
        cut = sheet.find(row_end, start + BATCH_BYTES, end)
        cut = end if cut < 0 else cut + len(row_end)
        yield sheet[: opening.end()] + sheet[start:cut] + edge + closing
        if (start := cut) == end:
            return
