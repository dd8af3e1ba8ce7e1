"""Reads the text in an image. Each page of a TIFF is read as a scanned page of a PDF is."""

import io
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, cast

from docmill.errors import FileError
from docmill.readers.base import Limits, PartedReader
from docmill.records import ByteStream, Parsed

if TYPE_CHECKING:
    from PIL.Image import Image

    from docmill.readers.pdf.page import Page
    from docmill.readers.router import Router

MOST_PIXELS = 36_000_000
"""A larger picture is scaled down before it is read."""


class ImageReader(PartedReader):
    """Images, by OCR. One with no text in it is skipped."""

    libraries = ("liteparse", "rapidocr")

    def split(self, stream: ByteStream, router: "Router") -> list[int]:
        with _opened(stream.data) as image:
            # The frames of other formats are an animation or a preview, not pages.
            return list(range(1, getattr(image, "n_frames", 1) + 1)) if image.format == "TIFF" else [1]

    def read_part(self, stream: ByteStream, part: int, router: "Router") -> "Page":
        from docmill.readers.pdf.page import Page
        from docmill.readers.pdf.pictures import is_blank, scanned
        from docmill.readers.pdf.prose import lay_out

        try:
            image = load_image(stream.data, router.limits, part)
        except FileError as error:
            return Page(part, 1, 1, problem=error.reason.rstrip("."))
        # The layout analysis thinks in points, so the picture is taken to be as wide as a sheet of paper.
        scale = 612 / min(image.size)
        page = Page(part, image.width * scale, image.height * scale)
        return page if is_blank(image) else lay_out(scanned(image, page))

    def join(self, stream: ByteStream, results: list["Page"], router: "Router") -> Parsed:
        from docmill.readers.pdf.compose import compose
        from docmill.readers.pdf.margins import remove_running_lines
        from docmill.readers.pdf.pictures import NO_TEXT

        if not any(page.pieces or page.problem not in ("", NO_TEXT) for page in results):
            raise FileError("There is no text in the image.", skipped=True)
        remove_running_lines(results)
        return compose(results, len(results), {}, {})


def load_image(data: bytes, limits: Limits, page: int = 1, pixels: int = MOST_PIXELS) -> "Image":
    """One page of an image file as a viewer shows it: upright, in proportion, in RGB and on a background."""
    from PIL import Image, ImageOps, ImageStat

    with _opened(data) as file:
        if page > 1:
            file.seek(page - 1)
        if (megapixels := file.width * file.height / 1e6) > limits.megapixels:
            raise FileError(
                f"The image has {megapixels:.0f} megapixels. Raise limits.megapixels ({limits.megapixels})."
            )
        # A JPEG can be unpacked at a half or a quarter of its size, in a fraction of the time.
        shrink = max(1, math.isqrt(file.width * file.height // pixels))
        file.draft(None, (max(file.width // shrink, 1), max(file.height // shrink, 1)))
        image: Image.Image = file
        if image.mode.startswith(("I", "F")):  # converting 16 bits would clip them to white
            image = image.convert("F")
            scale = 255 / (cast("tuple[float, float]", image.getextrema())[1] or 1)
            image = image.point(lambda shade: shade * scale)
        if image.mode in ("1", "F"):
            image = image.convert("L")
        if (excess := image.width * image.height / pixels) > 1:
            image = image.convert("RGBA") if image.mode == "P" else image
            image.thumbnail((image.width / excess**0.5, image.height / excess**0.5))
        # A fax has half as many dots down the page as across.
        across, down = map(float, file.info.get("dpi", (1, 1)))
        if down > 0 and 1.2 < across / down < 4:
            image = image.resize((image.width, round(image.height * across / down)))
        image = ImageOps.exif_transpose(image)
        if image.has_transparency_data:
            image = image.convert("RGBA")
            alpha = image.getchannel("A")
            light = alpha.getbbox() and ImageStat.Stat(image.convert("L"), alpha).mean[0] > 240
            image = Image.alpha_composite(Image.new("RGBA", image.size, "gray" if light else "white"), image)
        return image.convert("RGB")


@contextmanager
def _opened(data: bytes) -> Iterator["Image"]:
    import warnings

    from PIL import Image

    Image.MAX_IMAGE_PIXELS = None  # `Limits.megapixels` stands in its place
    try:
        # Left to guess, Pillow would hand PostScript to another program.
        formats = ("PNG", "JPEG", "TIFF", "GIF", "BMP", "WEBP", "AVIF", "JPEG2000", "PPM")
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(data), formats=formats) as image:
            yield image
    except (OSError, ValueError, SyntaxError, EOFError, TypeError) as error:
        raise FileError("The image is damaged or cut short. Download or export it again.") from error
