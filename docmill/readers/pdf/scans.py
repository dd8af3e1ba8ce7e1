"""Reads the pages whose text layer is missing or cannot be trusted."""

import math
from collections.abc import Sequence
from contextlib import suppress
from statistics import median
from typing import TYPE_CHECKING

from pypdfium2 import raw

from docmill.errors import FileError
from docmill.readers.pdf.document import Pdf
from docmill.readers.pdf.layers import read_layers
from docmill.readers.pdf.page import Layer, Page, Span
from docmill.readers.pdf.text import is_garbled, repair
from docmill.readers.pdf.typeset import typeset
from docmill.records import Box

if TYPE_CHECKING:
    from PIL.Image import Image

NO_TEXT = "OCR found no text in the picture"
STAMP = 600
"""A scan may carry this many characters of real text: a stamp, a page number, a court's header."""


def completed(pdf: Pdf, number: int, layer: Layer | None, ocr: str) -> Layer:
    """The page's text layer, or what must take its place. There is no `layer` where liteparse failed."""
    try:
        with suppress(FileError):
            if layer and not layer.page.angle and has_lost_words(layer):
                layer = from_glyphs(pdf, layer.page)
        garbled = not layer or is_garbled(" ".join(span.text for span in layer.spans))
        # OCR looks at the page as it is shown, where the boxes of sideways text do not apply.
        known = [] if not layer or garbled or layer.page.angle else layer.spans
        if layer and not garbled and ocr != "always" and not hides_text(pdf, layer):
            return layer
        with pdf.page(number) as source:
            page = Page(number, *source.get_size())
        if ocr == "never":
            layer = layer if layer and not garbled else Layer(page)
            layer.page.problem = f"{'the text is garbled' if garbled else 'it is a picture'}, and OCR is turned off"
            return layer
        found = scanned(pdf.render(number), page, known)
    except FileError as error:
        found = layer or Layer(Page(number, 1, 1))
        found.page.problem = error.reason
        return found
    if (
        layer
        and known
        and not found.page.problem
        and sum(len(s.text) for s in found.spans) <= 1.1 * sum(len(s.text) for s in known)
    ):
        return layer
    return found


def looks_scanned(pdf: Pdf, number: int) -> bool:
    """A guess, for sharing out the work."""
    with suppress(FileError), pdf.page(number) as page:
        text = page.get_textpage().get_text_range()
        return is_garbled(repair(text)) or (len(text) <= STAMP and any(page.get_objects((raw.FPDF_PAGEOBJ_IMAGE,))))
    return False


def hides_text(pdf: Pdf, layer: Layer) -> bool:
    """Whether a page with little text shows more than its text layer holds. It costs far less than OCR."""
    number, spans = layer.page.number, layer.spans
    if sum(len(span.text) for span in spans) > STAMP:
        return False
    with pdf.page(number) as page:
        drawn = list(page.get_objects((raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_PATH)))
        pictures = [item.get_px_size() for item in drawn if item.type == raw.FPDF_PAGEOBJ_IMAGE]
        # Letters turned into outlines take a dozen segments each.
        segments = sum(raw.FPDFPath_CountSegments(item) for item in drawn if item.type == raw.FPDF_PAGEOBJ_PATH)
        width, height = page.get_size()
    if spans and sum(map(math.prod, pictures)) < 0.3 * width * height and segments < 2000:
        return False
    image = pdf.render(number, dpi=50, max_pixels=400_000).convert("L")
    paper = _paper(image)
    for span in spans:
        left, top, right, bottom = (round(a * b) for a, b in zip(layer.page.box(span), image.size * 2, strict=True))
        image.paste(paper, (left - 2, top - 2, right + 2, bottom + 2))
    return not is_blank(image) and (not spans or _is_print(image))


def is_blank(image: "Image") -> bool:
    paper = _paper(gray := image.convert("L"))
    return sum(count for shade, count in enumerate(gray.histogram()) if abs(shade - paper) > 40) < 25


def _paper(gray: "Image") -> int:
    counts = gray.histogram()
    return counts.index(max(counts))


def _is_print(gray: "Image") -> bool:
    """Print is thin strokes on paper. A photograph or a backdrop has broad areas of other shades."""
    from PIL import ImageFilter

    paper = _paper(gray)
    ink = gray.point(lambda shade: 255 * (abs(shade - paper) > 40))
    inked, solid = ink.histogram()[255], ink.filter(ImageFilter.BoxBlur(4)).histogram()[255]
    return solid < 0.25 * inked


def scanned(image: "Image", page: Page, known: Sequence[Span] = ()) -> Layer:
    """What OCR finds in `image`, which shows `page`, together with the text that is already known."""
    from docmill.readers.ocr import recognize

    scale = image.width / page.width
    reading = recognize(image, [_scaled(span.edges, scale) for span in known])
    turned = abs(math.sin(math.radians(reading.angle))) > math.sqrt(0.5)
    width, height = (page.height, page.width) if turned else (page.width, page.height)
    boxes = [_scaled(box, 1 / scale) for _, box in reading.lines]
    # A line's box varies with its letters. Left so, every other line would pass for a heading.
    usual = median(box[3] - box[1] for box in boxes) if boxes else 0
    dx, dy = (width - page.width) / 2, (height - page.height) / 2
    lines = []
    for (text, _), (left, top, right, bottom) in zip(reading.lines, boxes, strict=True):
        size = usual if bottom - top < 1.3 * usual else bottom - top
        y, rim = (top + bottom) / 2 + dy, min(0.15 * size, (right - left) / 4)
        lines.append((text, (left + dx + rim, y - 0.36 * size, right + dx - rim, y + 0.36 * size)))
    layer = _laid([*lines, *((s.text, s.edges) for s in known)], Page(page.number, width, height, reading.angle))
    if reading.illegible > 0.3 and (lines or not known):
        layer.page.problem = "OCR could not read much of the text (it reads Chinese and Latin letters, in print)"
    elif not layer.spans:
        layer.page.problem = NO_TEXT
    return layer


def has_lost_words(layer: Layer) -> bool:
    """Some fonts claim several times their real height. liteparse takes their lines for overprints and drops words."""
    return sum(len(s.text) > 8 and s.width > s.height > 7 * s.width / len(s.text) for s in layer.spans) > 2


def from_glyphs(pdf: Pdf, page: Page) -> Layer:
    """The page again, from the boxes that PDFium puts around the ink of each run of text."""
    runs: list[tuple[str, Box]] = []
    with pdf.page(page.number) as source:
        glyphs, (x, _, _, y) = source.get_textpage(), source.get_bbox()
        text, end, base = "", 0.0, 0.0
        for index in range(glyphs.count_chars()):
            char = chr(raw.FPDFText_GetUnicode(glyphs, index))
            if char.isspace():
                text = text and text.rstrip() + " "
                continue
            left, _, right, _ = glyphs.get_charbox(index, loose=True)
            matrix = raw.FS_MATRIX()
            raw.FPDFText_GetMatrix(glyphs, index, matrix)
            size = raw.FPDFText_GetFontSize(glyphs, index) * math.hypot(matrix.c, matrix.d)
            if text and abs(matrix.f - base) < size / 2 and -size < left - end < size:
                text += char
                start, top, _, bottom = runs.pop()[1]
                runs.append((text, (start, top, right - x, bottom)))
            else:
                text, base = char, matrix.f
                runs.append((text, (left - x, y - base - 0.8 * size, right - x, y - base + 0.2 * size)))
            end = right
    # PDFium gives a character beyond the first plane as two halves.
    whole = [(repair(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")), box) for text, box in runs]
    return _laid([run for run in whole if run[0]], page)


def _scaled(box: Box, scale: float) -> Box:
    return box[0] * scale, box[1] * scale, box[2] * scale, box[3] * scale


def _laid(lines: list[tuple[str, Box]], page: Page) -> Layer:
    layer = read_layers(typeset(lines, page.width, page.height), None, [1])[1]
    layer.page = page
    return layer
