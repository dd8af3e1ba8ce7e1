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
from docmill.readers.printed import looks_printed
from docmill.records import Parsed

if TYPE_CHECKING:
    from docmill.readers.router import Router

_ICON_BYTES = 3000
# What Windows keeps of a file that was inserted as an icon: its name, two paths and its length.
_PACKED = re.compile(rb".{6}([^\0]*)\0[^\0]*\0.{8}[^\0]*\0(.{4})", re.DOTALL)


class Inserts:
    """Reads each once. A picture's text stands where the picture does, and an embedded file comes at the end."""

    def __init__(self, draft: Draft, router: "Router", most_pictures: int) -> None:
        self._draft = draft
        self._router = router
        self._allowed = most_pictures
        self._pictures = Members(router, draft)
        self._seen: set[bytes] = set()
        self._passed_over = 0

    def add_picture(self, name: str, data: bytes, always: bool = False) -> None:
        """With `always`, it is read even if it does not look like print."""
        if data in self._seen or mime.READERS.get(detect("", io.BytesIO(data))) != "image":
            return
        with suppress(FileError):  # One that cannot be shown holds no text either.
            if not (always or (len(data) > _ICON_BYTES and looks_printed(load_image(data, self._router.limits)))):
                return
            self._seen.add(data)
            self._allowed -= 1
            if self._allowed < 0:
                self._passed_over += 1
            elif parsed := self._pictures.read(name, partial(bytes, data), optional=True):
                self._draft.include(_off_its_page(parsed))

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
        files = Members(self._router, draft, readers=())
        for asset in assets:
            if asset.media_type.startswith("image/"):
                self.add_picture(_name(asset), asset.data, only_pictures)
            elif found := _document_in(_name(asset), asset.data):
                files.reserve(len(found[1]))
                files.add(
                    found[0],
                    partial(bytes, found[1]),
                    optional=mime.READERS.get(mime.by_name(found[0]) or "") == "image",
                )
        if self._passed_over:
            draft.problems.append(f"{self._passed_over} of its pictures of text are unread. Raise `max_pictures`.")


def _name(asset: Asset) -> str:
    return asset.origin_part.rpartition("/")[2] or "picture"


def _off_its_page(parsed: Parsed) -> Parsed:
    return replace(parsed, blocks=tuple(replace(block, page=None, box=None) for block in parsed.blocks))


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
            return decode_labelled(packed[1], "utf-8"), packed.string[packed.end() :][:size]
    return None
