"""What is pasted into an Office file: pictures of text, and other files."""

import io
import re
import struct
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from anydoc import Asset
from olefile import OleFileIO

from docmill.errors import FileError
from docmill.readers import mime
from docmill.readers.decoding import decode_labelled
from docmill.readers.draft import Draft
from docmill.readers.formats import detect
from docmill.readers.html import HtmlReader
from docmill.readers.image import load_image
from docmill.readers.members import Members
from docmill.readers.office.drawings import bitmaps_in, draws_text
from docmill.readers.office.objects import add_chart, as_file, objects
from docmill.readers.office.package import Package
from docmill.readers.printed import PIXELS, looks_printed
from docmill.records import Parsed

if TYPE_CHECKING:
    from docmill.readers.router import Router

_ICON_BYTES = 3000
# What Windows keeps of a file that was inserted as an icon: its name, two paths and its length.
_PACKED = re.compile(rb".{6}([^\0]*)\0[^\0]*\0.{8}[^\0]*\0(.{4})", re.DOTALL)


class Inserts:
    """Reads each once. A picture's text stands where the picture does, and an embedded file comes at the end."""

    def __init__(self, draft: Draft, router: "Router", package: Package | None, most_pictures: int) -> None:
        self._draft = draft
        self._router = router
        self._most = most_pictures
        self._pictures = Members(router, draft)
        self._seen: set[int] = set()
        self._read: set[int] = set()
        self._drawings: set[int] = set()
        self._package = package

    def add_picture(self, name: str, data: bytes, always: bool = False) -> None:
        """With `always`, it is read even if it does not look like print."""
        if (key := hash(data)) in self._read or (key in self._seen and not always):
            return
        self._seen.add(key)
        for bitmap in bitmaps_in(data):
            self.add_picture(name, bitmap, always)
        if draws_text(data):
            self._drawings.add(key)
        elif mime.READERS.get(detect("", io.BytesIO(data))) == "image" and (always or self._looks_printed(data)):
            self._read.add(key)
            if len(self._read) <= self._most and (parsed := self._pictures.read(name, lambda: data, optional=True)):
                self._draft.include(_off_its_page(parsed, name))

    def add_part(self, part: str, always: bool = False) -> None:
        self.add_picture(part.rpartition("/")[2], self._package.read(part) if self._package else b"", always)

    def add_asset(self, asset: Asset) -> None:
        self.add_picture(_name(asset), asset.data)

    def add_text(self, name: str, data: bytes) -> None:
        """Programs that write Word files often put in a web page, for Word to convert when it opens them."""
        if parsed := Members(self._router, self._draft, (HtmlReader(whole_body=True),)).read(
            name, partial(bytes, data)
        ):
            self._draft.include(parsed)

    def finish(self, assets: Sequence[Asset] = ()) -> None:
        draft = self._draft
        draft.place = ""
        draft.close_headings()
        # A file of nothing but pictures is most often a scan pasted into Word, however little each shows.
        only_pictures = not draft.has("heading", "paragraph", "list_item", "table", "code")
        embedded = []
        for asset in assets:
            if asset.media_type.startswith("image/"):
                self.add_picture(_name(asset), asset.data, only_pictures)
            elif found := _document_in(_name(asset), asset.data):
                embedded.append(found)
        # An embedded file is shown as a drawing of its icon or its first page.
        previews = len(embedded)
        if package := self._package:
            for part in package.entries:
                if part in package.left_out or part.lower().endswith((".emf", ".wmf")):
                    self.add_part(part, only_pictures)
            for folder, kind in objects(draft, package):
                if found := as_file(package, folder, kind):
                    embedded.append(found)
                else:
                    add_chart(draft, package, folder)
        files = Members(self._router, draft, readers=())
        for name, data in embedded:
            files.reserve(len(data))
            files.add(name, partial(bytes, data), optional=mime.READERS.get(mime.by_name(name) or "") == "image")
        if (drawings := len(self._drawings) - previews) > 0:
            draft.problems.append(f"The text in {drawings} of its EMF or WMF drawings is not read. Save it as a PDF.")
        if (unread := len(self._read) - self._most) > 0:
            draft.problems.append(f"{unread} of its pictures of text are unread. Raise the option `max_pictures`.")

    def _looks_printed(self, data: bytes) -> bool:
        try:
            return len(data) > _ICON_BYTES and looks_printed(load_image(data, self._router.limits, pixels=PIXELS))
        except FileError:  # One that cannot be shown holds no text either.
            return False


def _name(asset: Asset) -> str:
    return asset.origin_part.rpartition("/")[2] or "picture"


def _off_its_page(parsed: Parsed, name: str) -> Parsed:
    blocks = tuple(replace(block, page=None, box=None) for block in parsed.blocks)
    problems = tuple(f"{name}: {problem.removeprefix('Page 1: ')}" for problem in parsed.problems)
    return replace(parsed, blocks=blocks, problems=problems)


def _document_in(name: str, data: bytes) -> tuple[str, bytes] | None:
    """The name and bytes of an embedded file. Equations, drawings and controls are none."""
    kind = detect("", io.BytesIO(data))
    if kind != mime.OLE:
        return (name, data) if mime.READERS.get(kind) in ("office", "mail", "pdf") else None
    with suppress(OSError), OleFileIO(data) as file:
        for stream in filter(file.exists, ("Package", "CONTENTS")):
            return _document_in(name, file.openstream(stream).read())
        if packed := _PACKED.match(file.openstream("\x01Ole10Native").read()):
            (size,) = struct.unpack("<I", packed[2])
            return decode_labelled(packed[1], None), packed.string[packed.end() :][:size]
    return None
