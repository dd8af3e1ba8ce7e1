"""Opens a PDF with PDFium, for what liteparse does not give: pictures of pages, single glyphs, bookmarks and facts."""

import math
import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Any

from docmill.errors import FileError
from docmill.records import Box, Metadata

if TYPE_CHECKING:
    from PIL.Image import Image

PASSWORD_ENV = "DOCMILL_PDF_PASSWORD"
# PDFium is not thread-safe, even across documents.
_LOCK = threading.RLock()


@dataclass(frozen=True)
class Pdf:
    """An open PDF. It can be used only inside `open_pdf`."""

    data: bytes
    password: str | None
    pdfium: Any
    _loaded: dict[int, Any] = field(default_factory=dict, repr=False, compare=False)
    """The last page that was asked for. Several checks look at it in turn, and loading it costs more than they do."""

    def __len__(self) -> int:
        return len(self.pdfium)

    @contextmanager
    def page(self, number: int) -> Iterator[Any]:
        import pypdfium2

        try:
            page = self._loaded.pop(number, None) or self.pdfium[number - 1]
        except pypdfium2.PdfiumError as error:
            raise FileError("the page is damaged") from error
        try:
            yield page
        finally:
            while self._loaded:
                self._loaded.popitem()[1].close()
            self._loaded[number] = page

    def render(self, number: int, dpi: float = 200, max_pixels: int = 25_000_000) -> "Image":
        """The page as it is shown, counted from 1. A poster comes at fewer dots an inch."""
        with self.page(number) as page:
            scale = min(dpi / 72, math.sqrt(max_pixels / max(1, math.prod(page.get_size()))))
            image: Image = page.render(scale=scale).to_pil().convert("RGB")
            return image

    def render_part(self, number: int, box: Box) -> "Image":
        """A coarse picture of that part of the page, in gray."""
        with self.page(number) as page:
            width, height = page.get_size()
            crop = (box[0] * width, (1 - box[3]) * height, (1 - box[2]) * width, box[1] * height)
            scale = min(100 / 72, 2000 / max(width, height))
            image: Image = page.render(scale=scale, crop=crop, grayscale=True).to_pil().convert("L")
            return image

    def left_out(self) -> list[str]:
        """A dynamic form has only a cover page."""
        import pypdfium2

        dynamic = self.pdfium.get_formtype() == pypdfium2.raw.FORMTYPE_XFA_FULL
        return ["Its dynamic XFA form is not read. Print it to a plain PDF."] if dynamic else []

    def metadata(self) -> Metadata:
        found: Metadata = {}
        for name, key in (
            ("title", "Title"),
            ("author", "Author"),
            ("created", "CreationDate"),
            ("modified", "ModDate"),
        ):
            with suppress(ValueError):  # a malformed entry is no reason to refuse the pages
                if value := self.pdfium.get_metadata_value(key).replace("\0", "").strip():
                    found[name] = _date(value) if key.endswith("Date") else value
        return found


@contextmanager
def open_pdf(data: bytes, password_env: str = PASSWORD_ENV) -> Iterator[Pdf]:
    """Raises `FileError` for a damaged file, or an encrypted one whose password is not in that variable."""
    import pypdfium2

    # Viewers allow a few bytes before the header; liteparse would take such a file for another format.
    data = data[max(0, data.find(b"%PDF-", 0, 1030)) :]
    with _LOCK:
        # Many files are encrypted only against copying. They open with no password, and refuse a wrong one.
        for password in (None, os.environ.get(password_env)):
            try:
                document = pypdfium2.PdfDocument(data, password)
                break
            except pypdfium2.PdfiumError as error:
                if error.err_code == pypdfium2.raw.FPDF_ERR_SECURITY:
                    raise FileError("The PDF is encrypted with a certificate or DRM. Save an open copy.") from error
                if error.err_code != pypdfium2.raw.FPDF_ERR_PASSWORD:
                    raise FileError("The PDF is damaged or cut short. Download or export it again.") from error
        else:
            advice = f"{password_env} is not its password" if password else f"its password belongs in {password_env}"
            raise FileError(f"The PDF is encrypted, and {advice}.")
        try:
            yield Pdf(data, password, document)
        finally:
            document.close()


def _date(text: str) -> str:
    """`D:20240131093000+01'00'` in ISO 8601."""
    match = re.match(r"(?:D:)?(\d{8})(\d{6})?(Z|[+-]\d\d'?\d\d)?", text)
    if not match:
        raise ValueError(text)
    return datetime.fromisoformat(f"{match[1]}T{match[2] or '000000'}{match[3] or ''}".replace("'", "")).isoformat()
