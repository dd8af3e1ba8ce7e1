"""Spreadsheets: a heading and its tables for each sheet.

anydoc leaves out hidden rows, columns and sheets, so they are shown before it converts: a filter that was left on
must not take rows out of the index.
"""

import html
import re

import anydoc

from docmill.readers.draft import Draft
from docmill.readers.grid import add_grid
from docmill.readers.office import xls, xlsb, xlsx
from docmill.readers.office.blocks import Blocks
from docmill.readers.office.characters import FLATTENED
from docmill.readers.office.compound import patched
from docmill.readers.office.drawings import pictures_in
from docmill.readers.office.inserts import Inserts
from docmill.readers.office.margins import text_of
from docmill.readers.office.package import Package

_ADDRESS = "{http://www.w3.org/1999/xlink}href"
_HIDDEN = re.compile(rb' table:(?:visibility="(?:collapse|filter)"|display="false")')

Sheets = dict[str, list[list[str]]]


def add_sheets(draft: Draft, data: bytes, package: Package | None, inserts: Inserts) -> None:
    notes: dict[str, list[str]] = {}
    pictures: dict[str, list[str]] = {}
    old = xls.Workbook()
    if package is None:
        notes = old.notes
        sheets = _sheets(patched(data, "Workbook", old.reveal), list(notes))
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
    draft.place = ""
    draft.close_headings()
    for picture in pictures_in(bytes(old.drawings)):
        inserts.add_picture("picture", picture)
    if any(look.matters for look in (xlsb.looks(package) if package else old.looks)):
        draft.problems.append(FLATTENED.format("xlsx"))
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
        return _in_batches(workbook, compact=False), workbook.sheets | workbook.charts
    except anydoc.ResourceLimitError:
        return _in_batches(workbook, compact=True), workbook.sheets | workbook.charts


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
    cells = Blocks(Draft(), document, lambda _: None, {})
    for block in document.blocks:
        text = "".join(inline.text or "" for inline in block.content or ())
        if block.kind == "heading":
            name = text
        else:
            sheets.setdefault(name, []).extend(cells.rows(table) if (table := block.table) else [[], [text]])
    return sheets
