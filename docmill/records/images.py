"""A picture on its way to a vision model."""

import base64
import io
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, Self

from docmill.records.base import Metadata, Record

if TYPE_CHECKING:
    from PIL.Image import Image

Detail = Literal["auto", "low", "high"]
_FEW_COLOURS = 4096


@dataclass(frozen=True, slots=True)
class ImageContent(Record):
    """`docmill.image` makes one from a file, a URL or a PDF page."""

    data: bytes = field(repr=False)
    mime_type: str = "image/png"
    detail: Detail | None = None
    metadata: Metadata = field(default_factory=dict)
    type: Literal["image"] = field(default="image", repr=False)

    @classmethod
    def from_image(cls, image: "Image", max_size: int | None = None, detail: Detail | None = None) -> Self:
        """From a Pillow image, scaled down in proportion until neither side is longer than `max_size`."""
        image = image.convert("RGB")
        if max_size:
            image.thumbnail((max_size, max_size))
        # JPEG smears the edges of type and line art; PNG makes a photograph ten times as large.
        kind = "png" if image.getcolors(_FEW_COLOURS) else "jpeg"
        image.save(encoded := io.BytesIO(), kind, quality=90)
        return cls(encoded.getvalue(), f"image/{kind}", detail, {"width": image.width, "height": image.height})


def data_url(data: bytes, mime_type: str) -> str:
    return f"data:{mime_type};base64,{base64.b64encode(data).decode()}"


def from_data_url(url: str) -> tuple[bytes, str]:
    """The bytes and their MIME type. Reading a message never fetches anything, so any other URL is refused."""
    head, marker, encoded = url.partition(";base64,")
    if not (marker and head.startswith("data:")):
        raise ValueError(f"{url[:40]}… is not a base64 data URL. Load it with docmill.image first.")
    return base64.b64decode(encoded), head.removeprefix("data:")
