"""Takes each kind of Office file through its own steps."""

import re
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING

import anydoc

from docmill.readers import mime
from docmill.readers.draft import Draft
from docmill.readers.members import Members
from docmill.readers.office.blocks import Blocks
from docmill.readers.office.compound import patched
from docmill.readers.office.doc import WordStream
from docmill.readers.office.margins import add_asides, comments, margins, without_comments
from docmill.readers.office.package import Package
from docmill.readers.office.properties import properties
from docmill.readers.office.sheets import add_sheets
from docmill.readers.office.slides import add_slides
from docmill.records import ByteStream, Parsed

if TYPE_CHECKING:
    from docmill.readers.router import Router

_TEXTS: dict[str | None, anydoc.Format] = {
    mime.DOC: "doc",
    mime.DOCX: "docx",
    mime.ODT: "odt",
    mime.RTF: "rtf",
    mime.EPUB: "epub",
}
# A group of text that is marked as deleted. It is turned into a kind of group that every RTF reader must ignore.
_RTF_DELETED = re.compile(rb"\{(?<!\\\{)(?=(?:\\[a-z]++-?\d*+ ?|[\r\n])*?\\deleted(?![a-z0]))")


def convert(stream: ByteStream, router: "Router") -> Parsed:
    data, mime_type = stream.data, stream.mime_type
    draft = Draft()
    if mime_type == mime.RTF:
        data = data.removeprefix(b"\xef\xbb\xbf").lstrip()
        if data.count(b"{") > data.count(b"}") and not data.rstrip(b"\x00\x1a \r\n").endswith(b"}"):
            draft.problems.append("It is cut short: its end is missing.")
    package = Package(data, router.limits) if data.startswith(b"PK") else None
    if mime_type in (mime.XLS, mime.XLSX, mime.ODS):
        add_sheets(draft, data, package)
    elif mime_type in (mime.PPT, mime.PPTX, mime.ODP):
        _add_scans(draft, add_slides(draft, data, package), router)
    else:
        prepared, asides = _prepared_text(data, package)
        document = anydoc.to_document(prepared, _TEXTS.get(mime_type))
        Blocks(draft, document.notes).add_all(document.blocks)
        _add_scans(draft, document, router)
        add_asides(draft, asides)
    add_asides(draft, comments(package) if package else ())
    draft.metadata = properties(data, package)
    return draft.finish()


def _prepared_text(data: bytes, package: Package | None) -> tuple[bytes, Iterable[tuple[str, str]]]:
    """The file as anydoc should get it, and the texts in it that anydoc does not read."""
    if package:
        return package.repacked(without_comments(package)), margins(package)
    if data.startswith(b"{"):
        return _RTF_DELETED.sub(rb"{\\*\\gone ", data) if rb"\deleted" in data else data, ()
    word = WordStream(data)
    return patched(data, "WordDocument", word.patch), word.stories


def _add_scans(draft: Draft, document: anydoc.Document, router: "Router") -> None:
    """A file of nothing but pictures is most often a scan pasted into Word, so they are read."""
    if draft.has("heading", "paragraph", "list_item", "table", "code"):
        return
    members = Members(router, draft)
    draft.place = ""
    for asset in document.assets:
        if mime.READERS.get(asset.media_type) == "image":
            members.add(re.sub(".*/", "", asset.origin_part) or "picture", partial(bytes, asset.data))
