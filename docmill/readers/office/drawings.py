"""Finds the pictures that anydoc passes over, and tells the EMF and WMF drawings that hold text."""

import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress

_DRAWING_BYTES = 32 << 20
# The head of a picture's record in [MS-ODRAW]: EMF, WMF, JPEG or PNG, each with one id or with two.
_PICTURE = re.compile(rb"[\x40\x50]\x3d\x1a\xf0|[\x60\x70]\x21\x1b\xf0|[\xa0\xb0]\x46\x1d\xf0|[\x00\x10]\x6e\x1e\xf0")
_EMF_TEXT, _WMF_TEXT = (0x53, 0x54, 0x60, 0x61, 0x6C), (0x0521, 0x0A32)
# The records that hold a bitmap, and where it starts.
_EMF_BITMAP, _WMF_BITMAPS = 0x51, {0x0F43: 28, 0x0B41: 26}
_WMF_PLACE, _WMF = b"\xd7\xcd\xc6\x9a", (b"\x01\x00\x09\x00", b"\x02\x00\x09\x00")


def pictures_in(stream: bytes, only_drawings: bool = False) -> Iterator[bytes]:
    """Those in a stream of the older formats."""
    at = 0
    while head := _PICTURE.search(stream, at):
        at = head.end()
        end = at + 4 + int.from_bytes(stream[at : at + 4], "little")
        start = at + 4 + (32 if head[0][0] & 0x10 else 16)
        if end > len(stream):
            continue
        at = end
        if head[0][2] in b"\x1a\x1b":
            with suppress(zlib.error):
                yield zlib.decompressobj().decompress(stream[start + 34 : end], _DRAWING_BYTES)
        elif not only_drawings:
            yield stream[start + 1 : end]


def draws_text(data: bytes) -> bool:
    return any(kind in _EMF_TEXT + _WMF_TEXT for kind, _ in _records(data))


def bitmaps_in(data: bytes) -> Iterator[bytes]:
    """As BMP files. A pasted picture is often wrapped in a drawing."""
    for kind, record in _records(data):
        if kind == _EMF_BITMAP or kind in _WMF_BITMAPS:
            bitmap = record[_WMF_BITMAPS.get(kind) or int.from_bytes(record[48:52], "little") :]
            yield struct.pack("<2sI8x", b"BM", 14 + len(bitmap)) + bitmap


def _records(data: bytes) -> Iterator[tuple[int, bytes]]:
    """None, unless it is a drawing."""
    is_emf, start = data[40:44] == b" EMF", 22 if data.startswith(_WMF_PLACE) else 0
    at = 0 if is_emf else start + 18 if data.startswith(_WMF, start) else len(data)
    while at + 8 <= len(data):
        first, second = struct.unpack_from("<II" if is_emf else "<IH", data, at)
        kind, size = (first, second) if is_emf else (second, 2 * first)
        yield kind, data[at : at + size]
        at += size or len(data)
