"""Makes a page's layer from a picture of it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import median
from typing import TYPE_CHECKING

from docmill.readers.pdf.page import Layer, Page, Rect, Span
from docmill.readers.pdf.text import UNSPACED, repair
from docmill.readers.pdf.typeset import layer_of

if TYPE_CHECKING:
    from PIL.Image import Image

NO_TEXT = "OCR found no text in the picture"
LETTER = 0.75
"""The size of type, as a share of the height of the box that OCR puts around it."""


def is_blank(image: "Image") -> bool:
    counts = image.convert("L").histogram()
    paper = counts.index(max(counts))
    return sum(count for shade, count in enumerate(counts) if abs(shade - paper) > 25) < 15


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
        if span.text.strip():
            (aside if span.height > 2 * span.width and len(text) > 2 else level).append(span)
    lines = [*_evened(level), *(replace(span) for span in known if span not in aside)]
    layer = layer_of(lines, replace(page, width=width, height=height, angle=page.angle + reading.angle))
    layer.spans += [replace(span, block=len(lines) + index, words=[]) for index, span in enumerate(aside)]
    # A photograph has a few shapes that look like lines.
    if reading.illegible > max(60, 0.3 * sum(len(text) for text, _ in reading.lines)):
        layer.page.problem = "OCR could not read much of the text (it reads Chinese and Latin letters, in print)"
    elif not layer.spans:
        layer.page.problem = NO_TEXT
    return layer


def _evened(lines: list[Span]) -> Iterator[Span]:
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
        yield Span(line.left + rim, line.y - 0.55 * size, line.right - rim, line.y + 0.55 * size, line.text, size)
