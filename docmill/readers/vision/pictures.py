"""The pages of a PDF or an image file, as pictures for a model."""

import io
import math
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from docmill.errors import FileError
from docmill.readers.base import Limits
from docmill.readers.formats import detect
from docmill.readers.image import ImageReader, load_image
from docmill.readers.pdf.document import PASSWORD_ENV, Pdf, open_pdf
from docmill.readers.router import Router
from docmill.records import ByteStream
from docmill.records.images import Detail, ImageContent

if TYPE_CHECKING:
    from PIL.Image import Image

_SMALLEST_FIGURE = 0.02
"""As a share of the page. Anything smaller is a logo or an icon."""
_THICKEST_RULE = 4


class Pages(NamedTuple):
    total: int
    picture: Callable[[int], "Image"]
    may_have_figure: Callable[[int], bool]


def image(
    place: str | os.PathLike[str], page: int = 1, max_size: int | None = 1600, detail: Detail | None = None
) -> ImageContent:
    """An image, or one page of a PDF or TIFF, from a file or a URL. No side is longer than `max_size`."""
    import fsspec

    limits, name = Limits(), os.fspath(place)
    try:
        with fsspec.open(name, expand=False) if "://" in name else open(name, "rb") as file:
            data = file.read((limits.file_mb << 20) + 1)
    except OSError as error:
        raise FileError(f"{name} could not be opened: {error.strerror or type(error).__name__}.") from error
    limits.check_file(len(data))
    with open_pages(ByteStream(data, detect(name, io.BytesIO(data))), Router(), max_size) as pages:
        if not 1 <= page <= pages.total:
            raise FileError(f"{name} has no page {page}: its pages are 1 to {pages.total}.")
        return ImageContent.from_image(pages.picture(page), max_size, detail)


@contextmanager
def open_pages(
    stream: ByteStream, router: Router, max_size: int | None, password_env: str = PASSWORD_ENV
) -> Iterator[Pages]:
    if stream.mime_type != "application/pdf":
        total = len(ImageReader().split(stream, router))
        yield Pages(total, lambda page: load_image(stream.data, router.limits, page), lambda page: True)
        return
    with open_pdf(stream.data, password_env) as pdf:
        pixels = max_size**2 if max_size else 25_000_000
        yield Pages(len(pdf), lambda page: pdf.render(page, max_pixels=pixels), lambda page: _has_drawing(pdf, page))


def _has_drawing(pdf: Pdf, number: int) -> bool:
    """It errs towards yes: the model can say that there is no figure, but cannot describe one that it is not shown."""
    from pypdfium2 import raw

    with pdf.page(number) as page:
        whole = math.prod(page.get_size())
        covered = 0.0
        for item in page.get_objects((raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_PATH)):
            left, bottom, right, top = item.get_bounds()
            width, height = right - left, top - bottom
            is_backdrop = item.type == raw.FPDF_PAGEOBJ_PATH and width * height > 0.9 * whole
            # Within a form, bounds are in the form's own units, so a picture there may be of any size.
            if item.type == raw.FPDF_PAGEOBJ_IMAGE and item.level and min(item.get_px_size()) > 100:
                return True
            covered += 0 if is_backdrop or min(width, height) < _THICKEST_RULE else width * height
        return bool(covered >= _SMALLEST_FIGURE * whole)
