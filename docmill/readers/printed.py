"""Tells a picture of text from a logo, a photograph or a chart, at about a hundredth of the cost of OCR."""

import math
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from PIL.Image import Image

PIXELS = 1_200_000
"""Enough to keep the lines of a page apart."""
FEWEST_LETTERS = 100
LEAST_COVER = 0.07
"""The share of the picture that words fill. A chart's labels fill less."""
PAGE_OF_LETTERS = 500
"""So many are worth reading, whatever else the picture shows."""
LONG_LINE = 25
"""Letters. A short notice fills little of its sheet, but its lines are longer than a chart's labels."""


def looks_printed(image: "Image") -> bool:
    """Whether it shows a few lines or more of small marks on a plain ground, upright or sideways."""
    import cv2
    import numpy as np

    cv2.setNumThreads(1)
    gray = np.asarray(image.convert("L"))
    if (scale := math.sqrt(PIXELS / gray.size)) < 1:
        size = [math.ceil(side * scale) for side in image.size]
        gray = cv2.resize(gray, size, interpolation=cv2.INTER_AREA)
    if np.median(gray[::8, ::8]) < 100:  # a terminal, or a dark slide
        gray = 255 - gray
    # Closing paints the strokes over with the ground around them, which may be tinted or in shadow.
    ground = cv2.morphologyEx(gray, cv2.MORPH_CLOSE, np.ones((9, 9), np.uint8))
    ink = (cv2.subtract(ground, gray) > 45).astype(np.uint8)
    # The rules of a table would tie its words together.
    for rule in ((1, 41), (41, 1)):
        ink[cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones(rule, np.uint8)) > 0] = 0
    # Letter and A4 upright, or A4 on its side. Few other pictures have that shape.
    shape = image.height / image.width
    is_sheet = min(image.size) > 600 and (1.25 < shape < 1.5 or 0.69 < shape < 0.72)
    return _has_lines(ink, ground, is_sheet) or _has_lines(cv2.transpose(ink), cv2.transpose(ground), is_sheet)


def _has_lines(ink: Any, ground: Any, is_sheet: bool) -> bool:
    import cv2
    import numpy as np

    runs = cv2.morphologyEx(ink, cv2.MORPH_CLOSE, np.ones((1, 11), np.uint8))
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(runs)
    letters = in_long_lines = cover = 0.0
    for label in np.flatnonzero((boxes[1:, 3] > 4) & (boxes[1:, 2] > 2 * boxes[1:, 3])) + 1:
        left, top, width, height, area = boxes[label].tolist()
        box = slice(top, top + height), slice(left, left + width)
        # A slanted line has a high box, so the size of its type goes by its thickness.
        size = min(height, 1.6 * area / width)
        if size < 5 or height > 1.8 * size + 0.1 * width or ground[box].std() > 14:
            continue
        # A word has a stroke or two for each letter. A bar or a curve has few.
        if np.count_nonzero(np.diff(ink[box] * (labels[box] == label))) > 1.2 * width:
            count = 2 * width / size
            letters += count
            in_long_lines += count * (count > LONG_LINE)
            cover += width * size / ink.size
    if is_sheet:
        return letters > LONG_LINE
    return in_long_lines > FEWEST_LETTERS or letters > (FEWEST_LETTERS if cover > LEAST_COVER else PAGE_OF_LETTERS)
