"""The options for PDF files, and the way of a file through the steps beside this module."""

from typing import TYPE_CHECKING, Literal, Self

from pydantic import Field, model_validator

from docmill.errors import FileError
from docmill.ranges import PageRanges, selected
from docmill.readers.base import PartedReader
from docmill.readers.pdf.document import PASSWORD_ENV, open_pdf
from docmill.records import ByteStream, Metadata, Parsed

if TYPE_CHECKING:
    from docmill.readers.pdf.page import Page
    from docmill.readers.router import Router

PROBE_EVERY = 16
SCANS_A_PART = 2
FEWEST_A_PART, MOST_A_PART = 128, 320
"""Text pages. Each part opens the file anew, which for a long manual costs as much as reading a hundred pages."""


class PdfReader(PartedReader):
    """PDF files, with OCR for the pages that need it."""

    libraries = ("liteparse", "pdfplumber", "pypdfium2", "rapidocr")

    ocr: Literal["auto", "always", "never"] = "auto"
    """`auto` reads scanned pages, large pictures of text and pages whose text is garbled. `always` reads every
    picture, at about a second a page. With `never`, a page that needs OCR is listed as unread."""
    password_env: str = PASSWORD_ENV
    """The name of the environment variable that holds the password of encrypted files."""
    pages: PageRanges = ()
    """The pages to read, such as `["1-3", "5"]`. By default, all."""
    pages_per_document: int | None = Field(default=None, ge=0)
    """Cuts the file into documents of this many pages. 0 makes one of all pages."""
    by_outline: bool = False
    """A bookmark starts a document, at its position on the page."""
    deepest_level: int | None = Field(default=None, ge=1)
    """With `by_outline`, the deepest bookmarks that start a document. The outermost are level 1."""
    top_margin: float = Field(default=0, ge=0)
    """Text within this many points of a page's top is left out."""
    bottom_margin: float = Field(default=0, ge=0)
    """Text within this many points of a page's bottom is left out."""
    drop_top_lines: int = Field(default=0, ge=0)
    """Lines to leave out at the top of each page."""
    drop_bottom_lines: int = Field(default=0, ge=0)
    """Lines to leave out at the bottom of each page."""
    spare_first_pages: int = Field(default=0, ge=0)
    """Pages at the start of the file from which no lines are dropped."""
    keep_headers_footers: bool = False
    """Keeps running headers, footers and page numbers, which are otherwise found and removed."""

    @model_validator(mode="after")
    def _one_way_to_cut(self) -> Self:
        if self.by_outline and self.pages_per_document is not None:
            raise ValueError("by_outline and pages_per_document both cut the file into documents. Choose one")
        if self.deepest_level and not self.by_outline:
            raise ValueError("deepest_level needs by_outline = true")
        return self

    def split(self, stream: ByteStream, router: "Router") -> list[list[int]]:
        from docmill.readers.pdf.scans import looks_scanned

        with open_pdf(stream.data, self.password_env) as pdf:
            numbers = selected(self.pages, len(pdf))
            if not numbers:
                raise FileError(f"Its {len(pdf)} pages are all outside the option `pages`.", skipped=True)
            size = min(max(FEWEST_A_PART, len(numbers) // 16), MOST_A_PART)
            parts: list[list[int]] = []
            text: list[int] = []
            # OCR takes some hundred times as long as text, so a sample of the pages decides how finely to cut.
            for run in _runs(numbers, PROBE_EVERY):
                probed = len(run) > SCANS_A_PART and self.ocr != "never"
                if probed and (self.ocr == "always" or looks_scanned(pdf, run[len(run) // 2])):
                    parts += _runs(run, SCANS_A_PART)
                    text = []
                elif 0 < len(text) < size:
                    text += run
                else:
                    parts.append(text := run)
            return parts

    def read_part(self, stream: ByteStream, part: list[int], router: "Router") -> list["Page"]:
        from docmill.readers.pdf.layers import read_layers
        from docmill.readers.pdf.margins import trim
        from docmill.readers.pdf.outline import without_loops
        from docmill.readers.pdf.prose import lay_out
        from docmill.readers.pdf.scans import completed

        pages = []
        with open_pdf(stream.data, self.password_env) as pdf:
            layers = read_layers(*without_loops(pdf), part)
            for number in part:
                layer = completed(pdf, number, layers.pop(number, None), self.ocr)
                lines = (self.drop_top_lines, self.drop_bottom_lines) if number > self.spare_first_pages else (0, 0)
                trim(layer, self.top_margin, self.bottom_margin, *lines)
                pages.append(lay_out(layer))
        return pages

    def join(self, stream: ByteStream, results: list[list["Page"]], router: "Router") -> Parsed:
        from docmill.readers.pdf.attachments import attached
        from docmill.readers.pdf.compose import compose
        from docmill.readers.pdf.margins import remove_running_lines
        from docmill.readers.pdf.outline import anchor, read_bookmarks

        pages = [page for part in results for page in part]
        with open_pdf(stream.data, self.password_env) as pdf:
            total, metadata, problems, bookmarks = len(pdf), pdf.metadata(), pdf.left_out(), read_bookmarks(pdf)
            files = attached(pdf, pages, PdfReader(ocr=self.ocr, password_env=self.password_env), router).finish()
        if not self.keep_headers_footers:
            remove_running_lines(pages)
        anchors = anchor(bookmarks, pages)
        cuts: dict[tuple[int, int], Metadata] = {}
        if self.by_outline:
            cuts = {(pages[0].number, 0): {}} | {
                place: {"title": mark.title, "level": mark.level}
                for place, mark in anchors
                if mark.level <= (self.deepest_level or mark.level)
            }
        elif self.pages_per_document is not None:
            cuts = {(page.number, 0): {} for page in pages[:: self.pages_per_document or len(pages)]}
        return compose(pages, total, metadata, cuts, problems, files)


def _runs(numbers: list[int], size: int) -> list[list[int]]:
    return [numbers[start : start + size] for start in range(0, len(numbers), size)]
