"""Reads a PDF."""

from typing import TYPE_CHECKING

from docmill.errors import FileError
from docmill.readers.base import Reader
from docmill.readers.draft import Draft, markdown_table
from docmill.records import ByteStream, Parsed

if TYPE_CHECKING:
    from docmill.readers.router import Router


class PdfReader(Reader):
    """PDF files."""

    def read(self, stream: ByteStream, router: "Router") -> Parsed:
        from liteparse import LiteParse, ParseError

        try:
            result = LiteParse(ocr_enabled=False, max_pages=10**9, quiet=True, extract_blocks=True).parse(stream.data)
        except ParseError as error:
            raise FileError(f"The PDF cannot be opened: {error}") from error
        draft = Draft()
        for page in result.pages:
            for block in page.blocks or ():
                if block.kind == "heading":
                    draft.heading(block.level or 1, block.text or "", page=page.page_num)
                elif block.kind == "table":
                    rows = [[cell.text for cell in row] for row in [block.header, *(block.rows or ())] if row]
                    draft.add("table", markdown_table(rows), page=page.page_num)
                else:
                    draft.add("paragraph", block.text or "\n".join(block.lines or ()), page=page.page_num)
        return draft.finish(result.total_pages)
