"""Takes each kind of Office file through its own steps."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

import anydoc

from docmill.readers import mime
from docmill.readers.draft import Draft
from docmill.readers.office.blocks import Blocks
from docmill.readers.office.characters import mend_docx, mend_odf, mend_rtf
from docmill.readers.office.compound import check_age, patched
from docmill.readers.office.doc import WordStream
from docmill.readers.office.inserts import Inserts
from docmill.readers.office.margins import WORD, add_asides, comments, margins, without_comments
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
_TEXT_PARTS = (WORD, "word/footnotes.xml", "word/endnotes.xml", "content.xml")
# A group of text that is marked as deleted. It is turned into a kind of group that every RTF reader must ignore.
_RTF_DELETED = re.compile(rb"\{(?<!\\\{)(?=(?:\\[a-z]++-?\d*+ ?|[\r\n])*?\\deleted(?![a-z0]))")


def convert(stream: ByteStream, router: "Router", most_pictures: int) -> Parsed:
    data, mime_type = stream.data, stream.mime_type
    check_age(data)
    draft = Draft()
    if mime_type == mime.RTF:
        data = data.removeprefix(b"\xef\xbb\xbf").lstrip()
        if data.count(b"{") > data.count(b"}") and not data.rstrip(b"\x00\x1a \r\n").endswith(b"}"):
            draft.problems.append("It is cut short: its end is missing.")
    package = Package(data, router.limits) if data.startswith(b"PK") else None
    inserts = Inserts(draft, router, package, most_pictures)
    if mime_type in (mime.XLS, mime.XLSX, mime.ODS):
        add_sheets(draft, data, package, inserts)
    elif mime_type in (mime.PPT, mime.PPTX, mime.ODP):
        add_slides(draft, data, package, inserts)
    else:
        prepared, asides = _prepared_text(data, package)
        document = anydoc.to_document(prepared, _TEXTS.get(mime_type))
        Blocks(draft, document, inserts.add_asset).add_all(document.blocks)
        for part in package.related(WORD, "aFChunk").values() if package else ():
            inserts.add_text(part.rpartition("/")[2], package.read(part) if package else b"")
        inserts.finish(document.assets)
        add_asides(draft, asides)
    add_asides(draft, comments(package) if package else ())
    draft.metadata = properties(data, package)
    return draft.finish()


def _prepared_text(data: bytes, package: Package | None) -> tuple[bytes, Iterable[tuple[str, str]]]:
    """The file as anydoc should get it, and the texts in it that anydoc does not read."""
    if package:
        old = {part: package.read(part) for part in _TEXT_PARTS}
        new = {
            part: mend_docx(xml) if part.startswith("word") else mend_odf(without_comments(xml))
            for part, xml in old.items()
        }
        return package.repacked({part: xml for part, xml in new.items() if xml != old[part]}), margins(package)
    if data.startswith(b"{"):
        return mend_rtf(_RTF_DELETED.sub(rb"{\\*\\gone ", data) if rb"\deleted" in data else data), ()
    word = WordStream(data)
    return patched(data, "WordDocument", word.patch), word.stories
