"""Reads the pages whose text layer is missing or cannot be trusted."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from statistics import median
from typing import TYPE_CHECKING

from pypdfium2 import raw

from docmill.errors import FileError
from docmill.readers.pdf.document import Pdf
from docmill.readers.pdf.glyphs import from_glyphs, has_lost_words
from docmill.readers.pdf.page import Layer, Page, Rect, Span
from docmill.readers.pdf.text import UNSPACED, is_garbled, letters, repair
from docmill.readers.pdf.typeset import layer_of
from docmill.records import Box

if TYPE_CHECKING:
    from PIL.Image import Image

NO_TEXT = "OCR found no text in the picture"
LETTER = 0.75
"""The size of type, as a share of the height of the box that OCR puts around it."""
STAMP = 600
"""A scan may carry this many characters of real text: a stamp, a page number, a court's header."""


def completed(pdf: Pdf, number: int, layer: Layer | None, ocr: str) -> Layer:
    """The page's text layer, or what must take its place. There is no `layer` where liteparse failed."""
    try:
        if layer and not layer.page.angle and has_lost_words(layer):
            layer = from_glyphs(pdf, layer)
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
    # The text layer knows fonts and rules, so it is the better of the two when OCR adds nothing.
    return layer if layer and known and not found.page.problem and _letters(found.spans) <= _letters(known) else found


def _letters(spans: Sequence[Span]) -> int:
    return sum(len(letters(span.text)) for span in spans)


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
        drawn = list(page.get_objects())
        pixels = sum(math.prod(item.get_px_size()) for item in drawn if item.type == raw.FPDF_PAGEOBJ_IMAGE)
        # Letters turned into outlines take a dozen segments each.
        segments = sum(raw.FPDFPath_CountSegments(item) for item in drawn if item.type == raw.FPDF_PAGEOBJ_PATH)
        other = raw.FPDFPage_GetAnnotCount(page) or any(item.type == raw.FPDF_PAGEOBJ_TEXT for item in drawn)
        area = math.prod(page.get_size())
    if not (pixels > 0.3 * area or segments > 2000 if spans else pixels > 1000 or segments > 150 or other):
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
    reading = recognize(image, [Rect(*(edge * scale for edge in span.edges)).edges for span in known])
    turned = abs(math.sin(math.radians(reading.angle))) > math.sqrt(0.5)
    width, height = (page.height, page.width) if turned else (page.width, page.height)
    shifts = ((width - page.width) / 2, (height - page.height) / 2) * 2
    level: list[Span] = []
    aside = list(known) if abs(reading.angle) > 45 else []
    for text, box in reading.lines:
        left, top, right, bottom = (edge / scale + shift for edge, shift in zip(box, shifts, strict=True))
        span = Span(left, top, right, bottom, repair(text), min(right - left, bottom - top) * LETTER)
        (aside if span.height > 2 * span.width and len(text) > 2 else level).append(span)
    lines = [*_evened(level), *((span.text, span.edges) for span in known if span not in aside)]
    layer = layer_of(lines, Page(page.number, width, height, reading.angle))
    layer.spans += [replace(span, block=len(lines) + index, words=[]) for index, span in enumerate(aside)]
    if reading.illegible > 0.3 and (reading.lines or not known):
        layer.page.problem = "OCR could not read much of the text (it reads Chinese and Latin letters, in print)"
    elif not layer.spans:
        layer.page.problem = NO_TEXT
    return layer


def _evened(lines: list[Span]) -> Iterator[tuple[str, Box]]:
    """A line's box varies with its letters. Only one that is both higher and wider-set than most is in larger type."""
    pitches = [line.width / (len(line.text) + len(UNSPACED.findall(line.text))) for line in lines]
    weights = [len(line.text) for line in lines]
    height, pitch = (
        median(value for value, weight in zip(values, weights, strict=True) for _ in range(weight)) if lines else 1
        for values in ([line.height for line in lines], pitches)
    )
    for line, own in zip(lines, pitches, strict=True):
        larger = min(line.height / height, own / pitch)
        size = LETTER * height * (1 if larger < 1.25 else 1.4 if larger < 1.8 else 2)
        rim = min(0.25 * line.height, line.width / 4)
        yield line.text, (line.left + rim, line.y - size / 2, line.right - rim, line.y + size / 2)
