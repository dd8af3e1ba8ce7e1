"""The Office reader. anydoc converts; the modules beside this one add the places, and what it leaves out."""

from typing import TYPE_CHECKING

from docmill.errors import FileError
from docmill.readers.base import Reader
from docmill.records import ByteStream, Parsed

if TYPE_CHECKING:
    from docmill.readers.router import Router


class OfficeReader(Reader):
    """Word, PowerPoint and Excel, old and new, OpenDocument, RTF and EPUB."""

    libraries = ("firecrawl-anydoc",)
    member_types = ("image/",)

    def read(self, stream: ByteStream, router: "Router") -> Parsed:
        import anydoc

        from docmill.readers.office.convert import convert

        if not stream.data:
            raise FileError("It is empty (0 bytes). Copy or save it again.")
        try:
            return convert(stream, router)
        except anydoc.EncryptedError:
            raise FileError("It is encrypted. Save a copy without the password.") from None
        except anydoc.ResourceLimitError as error:
            raise FileError(f"It is too large or too deeply nested to convert: {error}. Split it up.") from None
        except anydoc.ConvertError as error:
            raise FileError(f"It is damaged, or not the format that its name says: {error}.") from None
