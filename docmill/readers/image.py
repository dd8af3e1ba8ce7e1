"""Reads the text in an image."""

import io
from typing import TYPE_CHECKING

from docmill.readers.base import Reader
from docmill.readers.draft import Draft
from docmill.records import ByteStream, Parsed

if TYPE_CHECKING:
    from docmill.readers.router import Router


class ImageReader(Reader):
    """Images, by OCR."""

    def read(self, stream: ByteStream, router: "Router") -> Parsed:
        from PIL import Image
        from rapidocr import RapidOCR

        result = RapidOCR(params={"Global.log_level": "critical"})(Image.open(io.BytesIO(stream.data)), use_cls=False)
        draft = Draft()
        draft.add("paragraph", "\n".join(getattr(result, "txts", None) or ()))
        return draft.finish()
