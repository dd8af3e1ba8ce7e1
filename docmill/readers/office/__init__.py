"""Word, PowerPoint and Excel, old and new, OpenDocument, RTF and EPUB."""

from docmill.readers.office.reader import OfficeReader

__all__ = ["OfficeReader"]
