"""Takes each kind of Office file through its own steps."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import anydoc

from docmill.readers import mime
from docmill.readers.draft import Draft
from docmill.readers.office.blocks import Blocks
from docmill.readers.office.characters import FLATTENED, StandIns
from docmill.readers.office.compound import check_age, count_objects, patched, streams
from docmill.readers.office.doc import WordStream
from docmill.readers.office.drawings import pictures_in
from docmill.readers.office.inserts import Inserts
from docmill.readers.office.margins import WORD, add_asides, comments, margins, without_comments
from docmill.readers.office.markup import mended_parts
from docmill.readers.office.package import Package
from docmill.readers.office.ppt import comments_in
from docmill.readers.office.properties import properties
from docmill.readers.office.rtf import mend_rtf, rtf_asides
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


def convert(stream: ByteStream, router: "Router", most_pictures: int) -> Parsed:
    data, mime_type = stream.data, stream.mime_type
    check_age(data)
    draft = Draft()
    if mime_type == mime.RTF:
        data = data.removeprefix(b"\xef\xbb\xbf").lstrip()
        if data.count(b"{") > data.count(b"}") and not data.rstrip(b"\x00\x1a \r\n").endswith(b"}"):
            draft.problems.append("It is cut short: its end is missing.")
    package = Package(data, router.limits) if data.startswith(b"PK") else None
    if package:
        package.mended = dict(mended_parts(package))
    inserts, stand_ins = Inserts(draft, router, package, most_pictures), StandIns()
    if count := count_objects(data):
        draft.problems.append(f"{count} of its embedded objects are not read. Save it as a PDF.")
    for content in streams(data, "WordDocument", "Data", "Pictures"):
        for drawing in pictures_in(content, only_drawings=True):
            inserts.add_picture("drawing", drawing)
    if mime_type in (mime.XLS, mime.XLSX, mime.ODS):
        add_sheets(draft, data, package, inserts)
    elif mime_type in (mime.PPT, mime.PPTX, mime.ODP):
        add_slides(draft, data, package, inserts, stand_ins)
    else:
        prepared, asides = _prepared_text(data, package, stand_ins)
        document = anydoc.to_document(prepared, _TEXTS.get(mime_type))
        Blocks(draft, document, inserts.add_asset, stand_ins.meanings).add_all(document.blocks)
        for part in package.related(WORD, "aFChunk").values() if package else ():
            inserts.add_text(part.rpartition("/")[2], package.read(part) if package else b"")
        inserts.finish(document.assets)
        add_asides(draft, asides)
    add_asides(draft, comments(package) if package else ())
    for content in streams(data, "PowerPoint Document"):
        add_asides(draft, (("comments", text) for text in comments_in(content)))
    if stand_ins.ran_out:
        draft.problems.append(FLATTENED.format("docx or pptx"))
    draft.metadata = properties(data, package)
    return draft.finish()


def _prepared_text(
    data: bytes, package: Package | None, stand_ins: StandIns
) -> tuple[bytes, Iterable[tuple[str, str]]]:
    """The file as anydoc should get it, and the texts in it that anydoc does not read."""
    if package:
        content = without_comments(old := package.read("content.xml"))
        return package.repacked({"content.xml": content} if content != old else {}), margins(package)
    if data.startswith(b"{"):
        mended = mend_rtf(data)
        return mended, rtf_asides(mended)
    word = WordStream(data, stand_ins)
    return patched(data, "WordDocument", word.patch), word.stories
