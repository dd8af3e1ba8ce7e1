"""Prepares a binary workbook for anydoc, as `xlsx.Workbook` does one in XML. The numbers are those of [MS-XLSB]."""

import struct
from collections.abc import Iterator

from docmill.readers.office.characters import SHIFT_CODES, Look
from docmill.readers.office.package import Package

WORKBOOK = "xl/workbook.bin"

_ROW, _COLUMNS, _SHEET, _FONT, _COMMENT = 0, 60, 156, 43, 637
_HIDING_BITS = {_ROW: (11, 0x10), _COLUMNS: (16, 0x01), _SHEET: (0, 0x03)}


def revealed(package: Package) -> tuple[bytes, dict[str, str]]:
    """The workbook with nothing hidden, and the parts of its sheets by name."""
    parts = package.related(WORKBOOK, "worksheet")
    sheets, changed = {}, {}
    for part in (WORKBOOK, *parts.values()):
        content = bytearray(package.read(part))
        for kind, start, end in _records(content):
            if kind in _HIDING_BITS and start + _HIDING_BITS[kind][0] < end:
                offset, bits = _HIDING_BITS[kind]
                content[start + offset] &= ~bits
            if kind == _SHEET and end - start >= 16:
                name_at = start + 12 + 2 * struct.unpack_from("<I", content, start + 8)[0]
                relation = content[start + 12 : name_at].decode("utf-16-le", "replace")
                sheets[content[name_at + 4 : end].decode("utf-16-le", "replace")] = parts.get(relation, "")
        changed[part] = bytes(content)
    return package.repacked(changed), sheets


def comments(package: Package, part: str) -> Iterator[str]:
    content = bytearray(package.read(part))
    for kind, start, end in _records(content):
        if kind == _COMMENT:
            length = int.from_bytes(content[start + 1 : start + 5], "little")
            yield content[start + 5 : end][: 2 * length].decode("utf-16-le", "replace")


def looks(package: Package) -> Iterator[Look]:
    """Of its fonts."""
    styles = bytearray(package.read("xl/styles.bin"))
    for kind, start, end in _records(styles):
        if kind == _FONT and end - start > 25:
            yield Look(styles[start + 25 : end].decode("utf-16-le", "replace"), SHIFT_CODES.get(styles[start + 6], 0))


def _records(content: bytearray) -> Iterator[tuple[int, int, int]]:
    at = 0
    while at < len(content):
        kind, at = _number(content, at)
        size, at = _number(content, at)
        yield kind, at, min(at + size, len(content))
        at += size


def _number(content: bytearray, at: int) -> tuple[int, int]:
    """Seven bits a byte, and the eighth says that more follow."""
    number = 0
    for index, byte in enumerate(content[at : at + 4]):
        number |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return number, at + index + 1
    return number, len(content)
