"""The container of the older Office formats, with a way to change a stream before conversion."""

import io
import struct
from collections.abc import Callable, Sequence
from contextlib import suppress

from olefile import OleFileIO

from docmill.errors import FileError

ENCRYPTED = "It is encrypted. Save a copy without the password."
_DAMAGE = (OSError, ValueError, IndexError, struct.error)
_COMPOUND = b"\xd0\xcf\x11\xe0"
# Word 2, and Excel 2 to 4, have no container.
_OLDEST = (b"\xdb\xa5", b"\x09\x00\x04\x00", b"\x09\x02\x06\x00", b"\x09\x04\x06\x00")
_WORD_6_AND_95 = range(0x65, 0x69)


def check_age(data: bytes) -> None:
    """anydoc calls a file from before Office 97 damaged, or finds no text in it."""
    too_old = data.startswith(_OLDEST)
    if data.startswith(_COMPOUND):
        with suppress(*_DAMAGE), OleFileIO(data) as file:
            if file.exists("EncryptedPackage"):  # Some also hold a page that says so, for an older Word to show.
                raise FileError(ENCRYPTED)
            too_old = file.exists("PP40") or file.exists("Text_Content")
            if file.exists("WordDocument"):
                too_old = struct.unpack("<2xH", file.openstream("WordDocument").read(4))[0] in _WORD_6_AND_95
    if too_old:
        raise FileError("It is in a format from before Office 97. Open it in LibreOffice and save it in a newer one.")


def streams(data: bytes, *names: str) -> list[bytes]:
    """Those of the named streams that the file has."""
    if data.startswith(_COMPOUND):
        with suppress(*_DAMAGE), OleFileIO(data) as file:
            return [file.openstream(name).read() for name in names if file.exists(name)]
    return []


def count_objects(data: bytes) -> int:
    """The equations, charts and files that are embedded in a doc or xls file."""
    if data.startswith(_COMPOUND):
        with suppress(*_DAMAGE), OleFileIO(data) as file:
            folders = file.listdir(streams=False, storages=True)
            return sum(path[:-1] == ["ObjectPool"] or (len(path) == 1 and path[0][:3] == "MBD") for path in folders)
    return 0


def patched(data: bytes, stream: str, patch: Callable[[bytearray], None]) -> bytes:
    """The file after `patch` has changed the stream in place. One without that stream is left for anydoc to judge."""
    if not data.startswith(_COMPOUND):
        return data
    file = io.BytesIO(data)
    try:
        compound = OleFileIO(file, write_mode=True)
        if compound.exists(stream):
            content = bytearray(compound.openstream(stream).read())
            patch(content)
            for entry in (compound.root, compound.root.kids_dict[stream.lower()]):
                _check_chain(entry.isectStart, (compound.minifat or ()) if entry.is_minifat else compound.fat)
            try:
                compound.write_stream(stream, bytes(content))
            except OSError as error:
                # Some writers leave spare sectors after a stream. olefile objects once it has written all of it.
                if "last sector" not in str(error):
                    raise
    except _DAMAGE as error:
        raise FileError(f"It is damaged or cut short: {error}.") from None
    return file.getvalue()


def _check_chain(sector: int, following: Sequence[int]) -> None:
    """olefile would follow a loop of sectors until memory runs out."""
    for _ in range(len(following) + 1):
        if sector >= len(following):
            return
        sector = following[sector]
    raise ValueError("its sectors form a loop")
