"""Word 97-2003. anydoc keeps text that is marked as deleted, and leaves out text boxes, page headers and comments.

Offsets and names are those of [MS-DOC].
"""

import re
import struct
from bisect import bisect_right
from collections.abc import Callable, Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

from olefile import OleFileIO

from docmill.readers.office.characters import RUBY_FIELD, SHIFT_CODES, Look, StandIns

_VERSION, _FLAGS, _STORY_LENGTHS, _CHARACTER_PAGES, _FONTS, _PIECES = 0x02, 0x0A, 0x4C, 0xFA, 0x112, 0x1A2
_LANGUAGE, _ENGLISH, _FAR_EAST = 0x06, 0x0409, 0x4000
_WORD_97, _ENCRYPTED, _SECOND_TABLE, _NARROW = 0xC0, 0x0100, 0x0200, 1 << 30
# The texts of a file follow each other in this order. anydoc reads the body and both kinds of note.
_STORIES = ("", "", "page header or footer", "", "comments", "", "text box", "page header or footer")
_DELETED, _SHIFT, _FONT, _SYMBOL = 0x0800, 0x2A48, 0x4A4F, 0x6A09
_OPERAND_BYTES = (1, 1, 2, 4, 2, 2, 0, 3)
_OPTIONAL_HYPHEN = "\x1f"
_FIELD_CODE = re.compile("\x13[^\x13-\x15]*+[\x14\x15]")


class _Piece(NamedTuple):
    start: int
    end: int
    charset: str


class WordStream:
    """Works on the stream `WordDocument`, in place."""

    def __init__(self, data: bytes, stand_ins: StandIns) -> None:
        self._stand_ins = stand_ins
        self._data = data
        self.stories: list[tuple[str, str]] = []
        """Paragraphs outside the body, with their places."""

    def patch(self, stream: bytearray) -> None:
        version, flags = (struct.unpack_from("<H", stream, at)[0] for at in (_VERSION, _FLAGS))
        if version < _WORD_97 or flags & _ENCRYPTED:
            return
        with OleFileIO(self._data) as file:
            table = file.openstream("1Table" if flags & _SECOND_TABLE else "0Table").read()
        pieces = list(_pieces(_part(stream, table, _PIECES)))
        self._stand_ins.avoid(_units(stream, pieces).decode("utf-16-le", "replace"))
        fonts = dict(enumerate(_fonts(_part(stream, table, _FONTS))))
        in_file_order = sorted(pieces)
        for start, end, properties in _runs(stream, _part(stream, table, _CHARACTER_PAGES)):
            shown = _shown(properties, fonts)
            at = max(bisect_right(in_file_order, start, key=lambda piece: piece.start) - 1, 0)
            while shown and at < len(pieces) and (piece := in_file_order[at]).start < end:
                wide = piece.charset == "utf-16-le"
                self._stand_ins.show(stream, max(start, piece.start), min(end, piece.end), wide, shown)
                at += 1
        if self._stand_ins.meanings:  # anydoc picks the charset of narrow text by the file's language.
            struct.pack_into("<H", stream, _LANGUAGE, _ENGLISH)
            struct.pack_into("<H", stream, _FLAGS, flags & ~_FAR_EAST)
        for piece in pieces:
            _keep_ruby_bases(stream, piece)
        # Lengths count UTF-16 units, not characters.
        units = _units(stream, pieces)
        borders = accumulate(struct.unpack_from("<8I", stream, _STORY_LENGTHS), initial=0)
        for place, (start, end) in zip(_STORIES, pairwise(borders), strict=True):
            text = _FIELD_CODE.sub("", units[2 * start : 2 * end].decode("utf-16-le", "replace")) if place else ""
            lines = re.sub("[\x00-\x06\x08\x0e-\x1f]", "", text).replace("\x07", " ").split("\r")
            self.stories += ((place, " ".join(line.split()).translate(self._stand_ins.meanings)) for line in lines)


def _part(stream: bytearray, table: bytes, at: int) -> bytes:
    start, size = struct.unpack_from("<II", stream, at)
    return table[start : start + size]


def _pieces(clx: bytes) -> Iterator[_Piece]:
    """Where in the stream the text lies, in reading order."""
    at = 0
    while clx[at : at + 1] == b"\x01":
        at += 3 + struct.unpack_from("<H", clx, at + 1)[0]
    table = clx[at + 5 :]
    count = max(len(table) - 4, 0) // 12
    for number in range(count):
        first, after = struct.unpack_from("<II", table, 4 * number)
        (start,) = struct.unpack_from("<I", table, 4 * (count + 1) + 8 * number + 2)
        if start & _NARROW:
            start = (start - _NARROW) // 2
            yield _Piece(start, start + after - first, "cp1252")
        else:
            yield _Piece(start, start + 2 * (after - first), "utf-16-le")


def _fonts(table: bytes) -> Iterator[str]:
    at = 4
    while at < len(table):
        start, at = at + 40, at + 1 + table[at]
        yield table[start:at].decode("utf-16-le", "replace").partition("\0")[0]


def _runs(stream: bytearray, index: bytes) -> Iterator[tuple[int, int, dict[int, int]]]:
    """The byte range and the properties of each run that has some."""
    count = max(len(index) - 4, 0) // 8
    for (number,) in struct.iter_unpack("<I", index[len(index) - 4 * count :]):
        page = stream[512 * number : 512 * (number + 1)]
        runs = page[511]
        for run, span in enumerate(pairwise(struct.unpack_from(f"<{runs + 1}I", page))):
            at = 2 * page[4 * (runs + 1) + run]
            if at:
                yield *span, dict(_properties(page[at + 1 : at + 1 + page[at]]))


def _properties(packed: bytearray) -> Iterator[tuple[int, int]]:
    at = 0
    while at + 2 < len(packed):
        code, first = struct.unpack_from("<HB", packed, at)
        start, at = at + 2, at + 2 + (_OPERAND_BYTES[code >> 13] or first + 1)
        yield code, int.from_bytes(packed[start:at], "little")


def _shown(properties: dict[int, int], fonts: dict[int, str]) -> Callable[[str], str] | None:
    """What turns a run's text into what Word shows, if the two differ."""
    if properties.get(_DELETED, 0) & 1:
        # Nothing may move, so each character gives way to one that is never shown. Marks of structure stay.
        return lambda text: re.sub("[^\x00-\x1f]", lambda char: _OPTIONAL_HYPHEN * (1 + (char[0] > "\uffff")), text)
    shift = SHIFT_CODES.get(properties.get(_SHIFT, 0), 0)
    if _SYMBOL in properties:  # The text has a bracket in the symbol's place.
        code, font = divmod(properties[_SYMBOL], 2**16)
        return lambda text: text.replace("(", Look(fonts.get(font, ""), shift).shown(chr(max(code, ord(" ")))))
    look = Look(fonts.get(properties.get(_FONT, -1), ""), shift)
    return look.shown if look.matters else None


def _keep_ruby_bases(stream: bytearray, piece: _Piece) -> None:
    def base(field: re.Match[str]) -> str:
        ruby = RUBY_FIELD.fullmatch(field[1])
        return ruby[1].ljust(len(field[0]), _OPTIONAL_HYPHEN) if ruby else field[0]

    content = stream[piece.start : piece.end]
    if piece.charset == "utf-16-le" and "EQ ".encode(piece.charset) in content:
        text = re.sub("\x13([^\x13-\x15]*+)\x14?\x15", base, content.decode(piece.charset, "surrogatepass"))
        if len(changed := text.encode(piece.charset, "surrogatepass")) == len(content):
            stream[piece.start : piece.end] = changed


def _units(stream: bytearray, pieces: list[_Piece]) -> bytes:
    return b"".join(_as_utf16(stream[piece.start : piece.end], piece.charset) for piece in pieces)


def _as_utf16(text: bytearray, charset: str) -> bytes:
    return bytes(text) if charset == "utf-16-le" else text.decode(charset, "replace").encode("utf-16-le")
