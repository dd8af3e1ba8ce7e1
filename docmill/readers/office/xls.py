"""Prepares an xls workbook for anydoc, as `xlsx.Workbook` does a newer one. The numbers are those of [MS-XLS]."""

import struct

from docmill.readers.office.characters import SHIFT_CODES, Look
from docmill.readers.office.xlsx import EAST_ASIAN_FORMATS

_PASSWORD, _SHEET, _CELL_FORMAT, _ROW, _COLUMNS, _FONT = 0x2F, 0x85, 0xE0, 0x208, 0x7D, 0x31
_TEXT_BOX, _CHART_TEXT, _DRAWINGS, _CONTINUED = 0x1B6, 0x100D, 0xEB, 0x3C
# For the records that can hide something, the byte and the bits that do.
_HIDING_BITS = {_SHEET: (4, 0x03), _ROW: (12, 0x20), _COLUMNS: (8, 0x01)}


class Workbook:
    def __init__(self) -> None:
        self.notes: dict[str, list[str]] = {}
        """Each sheet's text boxes, comments and titles of charts."""
        self.looks: list[Look] = []
        """Of its fonts."""
        self.drawings = bytearray()

    def reveal(self, stream: bytearray) -> None:
        starts: dict[int, list[str]] = {}
        notes: list[str] = []
        at = due = leading = 0
        while at + 4 <= len(stream):
            notes = starts.get(at, notes)
            kind, size = struct.unpack_from("<HH", stream, at)
            body, at = at + 4, at + 4 + size
            if kind == _PASSWORD or at > len(stream):
                break
            leading = leading if kind == _CONTINUED else kind
            if kind in _HIDING_BITS and size > _HIDING_BITS[kind][0]:
                offset, bits = _HIDING_BITS[kind]
                stream[body + offset] &= ~bits
            if kind == _SHEET and size > 8:
                starts[struct.unpack_from("<I", stream, body)[0]] = self.notes[_string(stream[body + 7 : at])] = []
            elif leading == _DRAWINGS:
                self.drawings += stream[body:at]
            elif kind == _FONT and size > 16:
                self.looks.append(Look(_string(stream[body + 15 : at]), SHIFT_CODES.get(stream[body + 8], 0)))
            elif kind == _CHART_TEXT and size > 4:
                notes.append(_string(stream[body + 3 : at]))
            elif kind == _TEXT_BOX and size >= 12:
                (due,) = struct.unpack_from("<H", stream, body + 10)
                notes.append("")
            elif kind == _CONTINUED and due > 0 and notes and size:
                notes[-1] += (text := _string(stream[body:at]))
                due -= len(text.encode("utf-16-le")) // 2
            elif kind == _CELL_FORMAT and size >= 4:
                (number,) = struct.unpack_from("<H", stream, body + 2)
                struct.pack_into("<H", stream, body + 2, EAST_ASIAN_FORMATS.get(number, number))


def _string(record: bytearray) -> str:
    return record[1:].decode("utf-16-le" if record[0] & 1 else "latin-1", "replace")
