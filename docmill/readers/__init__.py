"""Readers turn a file's bytes into Markdown text with blocks."""

from docmill.readers.base import Limits, Reader
from docmill.readers.csv import CsvReader
from docmill.readers.draft import Draft
from docmill.readers.html import HtmlReader
from docmill.readers.image import ImageReader
from docmill.readers.json import JsonReader
from docmill.readers.mail import MailReader
from docmill.readers.markdown import MarkdownReader
from docmill.readers.notebook import NotebookReader
from docmill.readers.office import OfficeReader
from docmill.readers.pdf import PdfReader
from docmill.readers.text import TextReader
from docmill.readers.vision import VisionReader
from docmill.readers.xml import XmlReader
from docmill.readers.zip import ZipReader

BUILT_IN: dict[str, type[Reader]] = {
    "text": TextReader,
    "markdown": MarkdownReader,
    "csv": CsvReader,
    "json": JsonReader,
    "xml": XmlReader,
    "notebook": NotebookReader,
    "html": HtmlReader,
    "pdf": PdfReader,
    "image": ImageReader,
    "office": OfficeReader,
    "mail": MailReader,
    "zip": ZipReader,
    "vision": VisionReader,
}
"""Readers by the name that `use` gives them in `docmill.toml`."""

__all__ = [
    "BUILT_IN",
    "CsvReader",
    "Draft",
    "HtmlReader",
    "ImageReader",
    "JsonReader",
    "Limits",
    "MailReader",
    "MarkdownReader",
    "NotebookReader",
    "OfficeReader",
    "PdfReader",
    "Reader",
    "TextReader",
    "VisionReader",
    "XmlReader",
    "ZipReader",
]
