"""Spreadsheets: a heading and its tables for each sheet.

anydoc leaves out hidden rows, columns and sheets, so they are shown before it converts: a filter that was left on
must not take rows out of the index.
"""

import html
import re
import struct

import anydoc

from docmill.readers.draft import Draft
from docmill.readers.grid import add_grid
from docmill.readers.office import xlsb, xlsx
from docmill.readers.office.blocks import Blocks
from docmill.readers.office.compound import patched
from docmill.readers.office.inserts import Inserts
from docmill.readers.office.margins import text_of
from docmill.readers.office.package import Package

_ADDRESS = "{http://www.w3.org/1999/xlink}href"
_HIDDEN = re.compile(rb' table:(?:visibility="(?:collapse|filter)"|display="false")')
# Record types of [MS-XLS], and for those that can hide something, the byte and the bits that do.
_PASSWORD, _SHEET, _CELL_FORMAT, _ROW, _COLUMNS = 0x2F, 0x85, 0xE0, 0x208, 0x7D
_TEXT_BOX, _CONTINUED = 0x1B6, 0x3C
_HIDING_BITS = {_SHEET: (4, 0x03), _ROW: (12, 0x20), _COLUMNS: (8, 0x01)}

Sheets = dict[str, list[list[str]]]


def add_sheets(draft: Draft, data: bytes, package: Package | None, inserts: Inserts) -> None:
    notes: dict[str, list[str]] = {}
    pictures: dict[str, list[str]] = {}
    if package is None:
        sheets = _sheets(patched(data, "Workbook", lambda stream: notes.update(_reveal(stream))), list(notes))
    elif "content.xml" in package.entries:
        sheets = _opendocument(package, notes, pictures)
    else:
        sheets, parts = _workbook(package)
        notes = {name: list(xlsx.notes(package, part)) for name, part in parts.items()}
        pictures = {name: xlsx.pictures(package, part) for name, part in parts.items()}
    for name in {**notes, **sheets}:
        if name in sheets or any(notes[name]) or pictures.get(name):
            draft.place = f"sheet {name}" if name else ""
            draft.heading(1, name)
            add_grid(draft, sheets.get(name, ()))
            for note in notes.get(name, ()):
                draft.add("paragraph", note)
            for part in pictures.get(name, ()):
                inserts.add_part(part)
    inserts.finish()


def _workbook(package: Package) -> tuple[Sheets, dict[str, str]]:
    """The rows of each sheet, and its part."""
    if xlsb.WORKBOOK in package.entries:
        data, parts = xlsb.revealed(package)
        return _sheets(data, list(parts)), parts
    if xlsx.WORKBOOK not in package.entries:
        return _sheets(package.repacked(), []), {}
    workbook = xlsx.Workbook(package)
    try:
        return _in_batches(workbook, compact=False), workbook.sheets
    except anydoc.ResourceLimitError:
        return _in_batches(workbook, compact=True), workbook.sheets


def _in_batches(workbook: xlsx.Workbook, compact: bool) -> Sheets:
    sheets: Sheets = {}
    for batch in workbook.batches(compact):
        for name, rows in _sheets(batch, list(workbook.sheets)).items():
            sheets.setdefault(name, []).extend(row for row in rows if row[:1] != [xlsx.EDGE])
    return sheets


def _opendocument(package: Package, notes: dict[str, list[str]], pictures: dict[str, list[str]]) -> Sheets:
    content = package.read("content.xml")
    names = [html.unescape(name.decode()) for name in re.findall(rb'<table:table [^>]*?table:name="(.*?)"', content)]
    shown, hidden = _HIDDEN.subn(b"", content)
    sheets = _sheets(package.repacked({"content.xml": shown} if hidden else {}), names)
    tables = package.find("content.xml", "table") if b"<draw:" in content else []
    for name, table in zip(names, tables, strict=False):
        cells = {cell for row in sheets.get(name, ()) for cell in row}
        boxes = map(text_of, table.iter("{*}text-box", "{*}custom-shape"))
        notes[name] = [text for text in boxes if text not in cells]
        pictures[name] = [image.get(_ADDRESS, "") for image in table.iter("{*}image")]
    return sheets


def _sheets(data: bytes, names: list[str]) -> Sheets:
    """anydoc gives a sheet's name as a heading, but only where there are several."""
    sheets: Sheets = {}
    name = names[0] if names else ""
    document = anydoc.to_document(data)
    cells = Blocks(Draft(), document, lambda _: None)
    for block in document.blocks:
        text = "".join(inline.text or "" for inline in block.content or ())
        if block.kind == "heading":
            name = text
        else:
            sheets.setdefault(name, []).extend(cells.rows(table) if (table := block.table) else [[], [text]])
    return sheets


def _reveal(stream: bytearray) -> dict[str, list[str]]:
    """Changes an xls workbook as `xlsx.Workbook` does a newer one. Returns each sheet's text boxes and comments."""
    sheets: dict[str, list[str]] = {}
    starts: dict[int, list[str]] = {}
    notes: list[str] = []
    at = due = 0
    while at + 4 <= len(stream):
        notes = starts.get(at, notes)
        kind, size = struct.unpack_from("<HH", stream, at)
        body, at = at + 4, at + 4 + size
        if kind == _PASSWORD or at > len(stream):
            break
        if kind in _HIDING_BITS and size > _HIDING_BITS[kind][0]:
            offset, bits = _HIDING_BITS[kind]
            stream[body + offset] &= ~bits
        if kind == _SHEET and size > 8:
            starts[struct.unpack_from("<I", stream, body)[0]] = sheets[_string(stream[body + 7 : at])] = []
        elif kind == _TEXT_BOX and size >= 12:
            (due,) = struct.unpack_from("<H", stream, body + 10)
            notes.append("")
        elif kind == _CONTINUED and due > 0 and notes and size:
            notes[-1] += (text := _string(stream[body:at]))
            due -= len(text.encode("utf-16-le")) // 2
        elif kind == _CELL_FORMAT and size >= 4:
            (number,) = struct.unpack_from("<H", stream, body + 2)
            struct.pack_into("<H", stream, body + 2, xlsx.EAST_ASIAN_FORMATS.get(number, number))
    return sheets


def _string(record: bytearray) -> str:
    return record[1:].decode("utf-16-le" if record[0] & 1 else "latin-1", "replace")
