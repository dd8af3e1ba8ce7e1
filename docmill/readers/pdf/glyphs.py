"""Reads a page glyph by glyph. That is slow, so it is only for the pages on which liteparse loses words."""

import math

from pypdfium2 import raw

from docmill.readers.pdf.document import Pdf
from docmill.readers.pdf.page import Layer
from docmill.readers.pdf.text import repair
from docmill.readers.pdf.typeset import layer_of
from docmill.records import Box


def has_lost_words(layer: Layer) -> bool:
    """Some fonts claim several times their real height. liteparse takes their lines for overprints and drops words."""
    tall = [len(s.text) for s in layer.spans if len(s.text) > 8 and s.width > s.height > 7 * s.width / len(s.text)]
    return len(tall) > 2 or sum(tall) > 0.2 * sum(len(span.text) for span in layer.spans)


def from_glyphs(pdf: Pdf, layer: Layer) -> Layer:
    """The page again, from the boxes that PDFium puts around the ink of each run of text."""
    runs: list[tuple[str, Box]] = []
    with pdf.page(layer.page.number) as source:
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
    again = layer_of([run for run in whole if run[0].strip()], layer.page)
    again.rules, again.shades = layer.rules, layer.shades
    return again
