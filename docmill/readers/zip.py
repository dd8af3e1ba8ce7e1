"""ZIP archives. Members are unpacked in memory, one at a time, and never written to disk."""

import io
import re
import zipfile
from functools import partial
from typing import TYPE_CHECKING

from docmill.errors import FileError
from docmill.readers.base import Limits, Reader
from docmill.readers.decoding import decode_labelled
from docmill.readers.draft import Draft
from docmill.readers.members import Members
from docmill.records import ByteStream, Parsed

if TYPE_CHECKING:
    from docmill.readers.router import Router

_CLUTTER = re.compile(r"(?:^|/)(?:\.[^./]|__MACOSX/|~\$|Thumbs\.db$|desktop\.ini$)|/$", re.IGNORECASE)
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800


class ZipReader(Reader):
    """ZIP archives. Each member is a document, read with the options that its name within the archive selects."""

    version = "2"
    member_types = ("",)

    def read(self, stream: ByteStream, router: "Router") -> Parsed:
        draft = Draft()
        members = Members(router, draft)
        with open_zip(stream.data) as archive:
            entries = [(name, entry) for name, entry in _named(archive.infolist()) if not _CLUTTER.search(name)]
            members.reserve(sum(entry.file_size for _, entry in entries))
            for name, entry in entries:
                members.add(name, partial(_unpack, archive, entry, router.limits))
        parsed = draft.finish()
        if parsed.problems and not parsed.blocks:
            raise FileError(f"Nothing in the archive could be read. {parsed.problems[0]}", not members.failures)
        return parsed


def open_zip(data: bytes) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(io.BytesIO(data))
    except zipfile.BadZipFile:
        raise FileError("It is damaged or cut short: its ZIP directory is missing. Copy or save it again.") from None


def _named(entries: list[zipfile.ZipInfo]) -> list[tuple[str, zipfile.ZipInfo]]:
    """Windows writes names in the system's charset, and macOS in UTF-8, and neither says so."""
    unmarked = [entry for entry in entries if not entry.flag_bits & _UTF8_NAME and not entry.orig_filename.isascii()]
    # One name is too short to tell its charset by, so they are decoded together.
    listing = "\n".join(re.sub("[\r\n]", " ", entry.orig_filename) for entry in unmarked).encode("cp437")
    names = dict(zip(unmarked, decode_labelled(listing, None).split("\n"), strict=False))
    return [(names.get(entry, entry.filename).replace("\\", "/"), entry) for entry in entries]


def _unpack(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, limits: Limits) -> bytes:
    limits.check_file(entry.file_size)
    if entry.flag_bits & _ENCRYPTED:
        raise FileError("It is encrypted. Pack it again without a password.")
    return unpack(archive, entry)


def unpack(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    try:
        with archive.open(entry) as member:
            # Asking for no more than the declared size keeps a member that lies about it from filling memory.
            return member.read(entry.file_size + 1)
    except MemoryError:
        raise
    except Exception as error:  # Each compression method has errors of its own.
        raise FileError(f"It could not be unpacked: {error}.") from error
