"""Takes each kind of Office file through its own steps."""

import re
from functools import partial
from typing import TYPE_CHECKING

import anydoc

from docmill.readers import mime
from docmill.readers.draft import Draft
from docmill.readers.members import Members
from docmill.readers.office.blocks import Blocks
from docmill.readers.office.margins import margin_texts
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


def convert(stream: ByteStream, router: "Router") -> Parsed:
    data, mime_type = stream.data, stream.mime_type
    if mime_type == mime.RTF:
        data = data.removeprefix(b"\xef\xbb\xbf").lstrip()
    package = Package(data, router.limits) if data.startswith(b"PK") else None
    draft = Draft()
    if mime_type in (mime.XLS, mime.XLSX, mime.ODS):
        add_sheets(draft, data, package)
    elif mime_type in (mime.PPT, mime.PPTX, mime.ODP):
        _add_scans(draft, add_slides(draft, data, package), router)
    else:
        document = anydoc.to_document(package.repacked() if package else data, _TEXTS.get(mime_type))
        blocks = Blocks(draft, document.notes)
        blocks.add_all(document.blocks)
        blocks.add_notes(uncited=True)
        _add_scans(draft, document, router)
        draft.close_headings()
        for draft.place, text in margin_texts(package) if package else ():
            draft.add("paragraph", text)
    draft.metadata = properties(data, package)
    return draft.finish()


def _add_scans(draft: Draft, document: anydoc.Document, router: "Router") -> None:
    """A file of nothing but pictures is most often a scan pasted into Word, so they are read."""
    if draft.has("heading", "paragraph", "list_item", "table", "code"):
        return
    members = Members(router, draft)
    draft.place = ""
    for asset in document.assets:
        if mime.READERS.get(asset.media_type) == "image":
            members.add(re.sub(".*/", "", asset.origin_part) or "picture", partial(bytes, asset.data))
