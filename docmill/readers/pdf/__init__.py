"""PDF files."""

from docmill.readers.pdf.reader import PdfReader

__all__ = ["PdfReader"]
