"""Word 97-2003. anydoc keeps text that is marked as deleted, and leaves out text boxes, page headers and comments.

Offsets and names are those of [MS-DOC].
"""

import re
import struct
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

from olefile import OleFileIO

from docmill.readers.office.characters import RUBY_FIELD

_VERSION, _FLAGS, _STORY_LENGTHS, _CHARACTER_PAGES, _PIECES = 0x02, 0x0A, 0x4C, 0xFA, 0x1A2
_WORD_97, _ENCRYPTED, _SECOND_TABLE, _NARROW = 0xC0, 0x0100, 0x0200, 1 << 30
# The texts of a file follow each other in this order. anydoc reads the body and both kinds of note.
_STORIES = ("", "", "page header or footer", "", "comments", "", "text box", "page header or footer")
_DELETED = 0x0800
_OPERAND_BYTES = (1, 1, 2, 4, 2, 2, 0, 3)
_OPTIONAL_HYPHEN = "\x1f"
_FIELD_CODE = re.compile("\x13[^\x13-\x15]*+[\x14\x15]")


class _Piece(NamedTuple):
    start: int
    end: int
    charset: str


class WordStream:
    """Works on the stream `WordDocument`, in place."""

    def __init__(self, data: bytes) -> None:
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
        in_file_order = sorted(pieces)
        for start, end in _deleted(stream, _part(stream, table, _CHARACTER_PAGES)):
            at = max(bisect_right(in_file_order, start, key=lambda piece: piece.start) - 1, 0)
            while at < len(pieces) and (piece := in_file_order[at]).start < end:
                _blank(stream, max(start, piece.start), min(end, piece.end), piece.charset)
                at += 1
        for piece in pieces:
            _keep_ruby_bases(stream, piece)
        # Lengths count UTF-16 units, not characters.
        units = b"".join(_as_utf16(stream[piece.start : piece.end], piece.charset) for piece in pieces)
        borders = accumulate(struct.unpack_from("<8I", stream, _STORY_LENGTHS), initial=0)
        for place, (start, end) in zip(_STORIES, pairwise(borders), strict=True):
            text = _FIELD_CODE.sub("", units[2 * start : 2 * end].decode("utf-16-le", "replace")) if place else ""
            lines = re.sub("[\x00-\x06\x08\x0e-\x1f]", "", text).replace("\x07", " ").split("\r")
            self.stories += ((place, " ".join(line.split())) for line in lines)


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


def _deleted(stream: bytearray, index: bytes) -> Iterator[tuple[int, int]]:
    """The byte ranges of the runs that are marked as deleted."""
    count = max(len(index) - 4, 0) // 8
    for (number,) in struct.iter_unpack("<I", index[len(index) - 4 * count :]):
        page = stream[512 * number : 512 * (number + 1)]
        runs = page[511]
        for run, span in enumerate(pairwise(struct.unpack_from(f"<{runs + 1}I", page))):
            at = 2 * page[4 * (runs + 1) + run]
            if at and _marks_deleted(page[at + 1 : at + 1 + page[at]]):
                yield span


def _marks_deleted(properties: bytearray) -> bool:
    at = 0
    while at + 2 < len(properties):
        code, operand = struct.unpack_from("<HB", properties, at)
        if code == _DELETED:
            return bool(operand & 1)
        at += 2 + (_OPERAND_BYTES[code >> 13] or operand + 1)
    return False


def _blank(stream: bytearray, start: int, end: int, charset: str) -> None:
    """Nothing may move, so each character gives way to one that is never shown. Marks of structure stay."""
    unseen = _OPTIONAL_HYPHEN.encode(charset)
    for at in range(start, min(end, len(stream) - 1), len(unseen)):
        if int.from_bytes(stream[at : at + len(unseen)], "little") >= ord(" "):
            stream[at : at + len(unseen)] = unseen


def _keep_ruby_bases(stream: bytearray, piece: _Piece) -> None:
    def base(field: re.Match[str]) -> str:
        ruby = RUBY_FIELD.fullmatch(field[1])
        return ruby[1].ljust(len(field[0]), _OPTIONAL_HYPHEN) if ruby else field[0]

    content = stream[piece.start : piece.end]
    if piece.charset == "utf-16-le" and "EQ ".encode(piece.charset) in content:
        text = re.sub("\x13([^\x13-\x15]*+)\x14?\x15", base, content.decode(piece.charset, "surrogatepass"))
        if len(changed := text.encode(piece.charset, "surrogatepass")) == len(content):
            stream[piece.start : piece.end] = changed


def _as_utf16(text: bytearray, charset: str) -> bytes:
    return bytes(text) if charset == "utf-16-le" else text.decode(charset, "replace").encode("utf-16-le")
