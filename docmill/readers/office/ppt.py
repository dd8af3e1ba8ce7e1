"""Prepares the stream of a PowerPoint 97-2003 file for anydoc, in place. The numbers are those of [MS-PPT]."""

import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

from docmill.readers.office.characters import DOWN, UP, Look, StandIns

_SLIDE, _COLOUR_SCHEME, _TEXT_HEADER, _FONT = 0x03EE, 0x07F0, 0x0F9F, 0x0FB7
_TEXT_UNITS, _TEXT_BYTES, _TEXT_STYLES = 0x0FA0, 0x0FA8, 0x0FA1
_COMMENT, _COMMENT_TEXT = re.compile(rb"\x0f\x00\xe0\x2e(..\0\0)", re.DOTALL), b"\x10\x00\xba\x0f"
# The optional fields of a run's formatting, in order: the bits that announce each, and its size.
_TABS, _TYPEFACE, _SIGN_TYPEFACE, _POSITION = 1 << 20, 1 << 16, 1 << 23, 1 << 19
_PARAGRAPH = {0xF: 2, 0x80: 2, 0x10: 2, 0x40: 2, 0x20: 4, 0x800: 2, 0x1000: 2, 0x2000: 2, 0x4000: 2, 0x100: 2}
_PARAGRAPH |= {0x400: 2, 0x8000: 2, _TABS: 2, 0x10000: 2, 0xE0000: 2, 0x200000: 2}
_CHARACTER = {0xFFFF: 2, _TYPEFACE: 2, 1 << 21: 2, 1 << 22: 2, _SIGN_TYPEFACE: 2, 1 << 17: 2, 1 << 18: 4, _POSITION: 2}


def mark_slide_ends(stream: bytearray, text: bytes) -> None:
    """Every slide has a colour scheme after its shapes. A text record of the same size takes its place."""
    mark = struct.pack("<HHII", 0, _TEXT_HEADER, 4, 4) + struct.pack("<HHI", 0, _TEXT_BYTES, len(text)) + text
    for kind, start, end in _records(stream, 0, len(stream)):
        for inner, first, after in _records(stream, start, end) if kind == _SLIDE else ():
            if inner == _COLOUR_SCHEME and after - first + 8 == len(mark):
                stream[first - 8 : after] = mark
                break


def comments_in(stream: bytes) -> Iterator[str]:
    for head in _COMMENT.finditer(stream):
        end = min(head.end() + int.from_bytes(head[1], "little"), len(stream))
        for _, start, after in _records(stream, head.end(), end):
            if stream.startswith(_COMMENT_TEXT, start - 8):
                yield stream[start:after].decode("utf-16-le", "replace")


def show_looks(stream: bytearray, stand_ins: StandIns) -> None:
    atoms = list(_records(stream, 0, len(stream), nested=True))
    fonts = {}
    for kind, start, end in atoms:
        if kind in (_FONT, _TEXT_UNITS, _TEXT_BYTES):
            text = stream[start:end].decode("latin-1" if kind == _TEXT_BYTES else "utf-16-le", "replace")
            stand_ins.avoid(text)
            if kind == _FONT:
                fonts[struct.unpack_from("<H", stream, start - 8)[0] >> 4] = text.partition("\0")[0]
    for (kind, start, end), (following, first, after) in pairwise(atoms):
        if kind in (_TEXT_UNITS, _TEXT_BYTES) and following == _TEXT_STYLES:
            width = 2 if kind == _TEXT_UNITS else 1
            with suppress(struct.error):  # The text is still worth having.
                for count, fields in _runs(stream[first:after], (end - start) // width):
                    stop = min(start + count * width, end)
                    font = fonts.get(fields.get(_TYPEFACE, -1), "")
                    if width == 2 and all(byte == 0xF0 for byte in stream[start + 1 : stop : 2]):
                        font = fonts.get(fields.get(_SIGN_TYPEFACE, -1), font)
                    position = fields.get(_POSITION, 0)
                    if (look := Look(font, UP if position > 0 else DOWN if position else 0)).matters:
                        stand_ins.show(stream, start, stop, width == 2, look.shown)
                    start = stop


def _runs(styles: bytearray, length: int) -> Iterator[tuple[int, dict[int, int]]]:
    """The length and the fields of each run of characters. They come after those of the paragraphs."""
    at = 0
    for sizes, head in ((_PARAGRAPH, struct.Struct("<I2xI")), (_CHARACTER, struct.Struct("<II"))):
        covered = 0
        while covered <= length:
            count, mask = head.unpack_from(styles, at)
            at, covered, fields = at + head.size, covered + count, {}
            for bits, size in sizes.items():
                if mask & bits:
                    (fields[bits],) = struct.unpack_from("<h", styles, at)
                    at += size + (4 * max(fields[bits], 0) if bits == _TABS else 0)
            if sizes is _CHARACTER:
                yield count, fields


def _records(stream: bytes | bytearray, start: int, end: int, nested: bool = False) -> Iterator[tuple[int, int, int]]:
    """The kind of each and where its body lies. With `nested`, a container is followed by what it holds."""
    while start + 8 <= end:
        version, kind, size = struct.unpack_from("<HHI", stream, start)
        start += 8
        yield kind, start, min(start + size, end)
        start += 0 if nested and version & 0xF == 0xF else size
