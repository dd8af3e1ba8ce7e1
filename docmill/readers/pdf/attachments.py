"""Reads the files that a PDF carries. A portfolio is nothing else, behind a cover page."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from pypdfium2 import PdfAttachment, PdfiumError, raw

from docmill.errors import FileError
from docmill.readers.base import Reader
from docmill.readers.draft import Draft
from docmill.readers.members import Members
from docmill.readers.pdf.document import Pdf
from docmill.readers.pdf.page import Page

if TYPE_CHECKING:
    from docmill.readers.router import Router

# An invoice carries its own figures as XML, and a press file its settings.
_FOR_MACHINES = (".xml", ".joboptions")


def attached(pdf: Pdf, pages: Sequence[Page], reader: Reader, router: "Router") -> Draft:
    """`reader` reads the PDFs among them, and other formats have their defaults.

    A PDF's place in the cache would otherwise hang on every reader's options, and each change would repeat all OCR.
    """
    draft = Draft()
    members = Members(router, draft, readers=(reader,))
    for attachment in _attachments(pdf, [page.number for page in pages if page.has_files]):
        if not (name := attachment.get_name() or "attachment").lower().endswith(_FOR_MACHINES):
            members.add(name, partial(_content, attachment, members))
    return draft


def _attachments(pdf: Pdf, numbers: list[int]) -> Iterator[Any]:
    yield from map(pdf.pdfium.get_attachment, range(pdf.pdfium.count_attachments()))
    for number in numbers:
        with suppress(FileError), pdf.page(number) as page:
            for index in range(raw.FPDFPage_GetAnnotCount(page)):
                note = raw.FPDFPage_GetAnnot(page, index)
                if file := raw.FPDFAnnot_GetFileAttachment(note):
                    yield PdfAttachment(file, pdf.pdfium)
                raw.FPDFPage_CloseAnnot(note)


def _content(attachment: Any, members: Members) -> bytes:
    try:
        data = bytes(attachment.get_data())
    except PdfiumError:
        raise FileError("It is damaged, or only a link to a file.") from None
    members.reserve(len(data))
    return data
