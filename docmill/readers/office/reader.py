"""The Office reader. anydoc converts; the modules beside this one add the places, and what it leaves out."""

from typing import TYPE_CHECKING

from pydantic import Field

from docmill.errors import FileError
from docmill.readers.base import Reader
from docmill.records import ByteStream, Parsed

if TYPE_CHECKING:
    from docmill.readers.router import Router


class OfficeReader(Reader):
    """Word, PowerPoint and Excel, old and new, OpenDocument, RTF and EPUB."""

    version = "2"
    libraries = ("firecrawl-anydoc",)
    member_types = ("image/",)

    max_pictures: int = Field(default=60, ge=0)
    """The most pictures of text, such as pasted scans, to read by OCR in one file. Any more are counted as unread."""

    def read(self, stream: ByteStream, router: "Router") -> Parsed:
        import anydoc

        from docmill.readers.office.compound import ENCRYPTED
        from docmill.readers.office.convert import convert

        if not stream.data:
            raise FileError("It is empty (0 bytes). Copy or save it again.")
        try:
            return convert(stream, router, self.max_pictures)
        except anydoc.EncryptedError:
            raise FileError(ENCRYPTED) from None
        except anydoc.ResourceLimitError as error:
            raise FileError(f"It is too large or too deeply nested to convert: {error}. Split it up.") from None
        except anydoc.ConvertError as error:
            raise FileError(f"It is damaged, or not the format that its name says: {error}.") from None
