"""Reads a page glyph by glyph. That is slow, so it is only for the pages on which liteparse loses words."""

import ctypes
import math

from pypdfium2 import raw

from docmill.readers.pdf.document import Pdf
from docmill.readers.pdf.page import Layer, Span
from docmill.readers.pdf.text import repair
from docmill.readers.pdf.typeset import layer_of


def has_lost_words(layer: Layer) -> bool:
    """Some fonts claim several times their real height. liteparse takes their lines for overprints and drops words."""
    tall = [len(s.text) for s in layer.spans if len(s.text) > 8 and s.width > s.height > 7 * s.width / len(s.text)]
    return len(tall) > 2 or sum(tall) > 0.2 * sum(len(span.text) for span in layer.spans)


def from_glyphs(pdf: Pdf, layer: Layer) -> Layer:
    """The page again, from where each glyph stands and the size of its type."""
    runs: list[Span] = []
    with pdf.page(layer.page.number) as source:
        glyphs, (x, _, _, y) = source.get_textpage(), source.get_bbox()
        matrix, font = raw.FS_MATRIX(), ctypes.create_string_buffer(128)
        for index in range(glyphs.count_chars()):
            char = chr(raw.FPDFText_GetUnicode(glyphs, index))
            if char.isspace():
                if runs:
                    runs[-1].text = runs[-1].text.rstrip() + " "
                continue
            left, _, right, _ = glyphs.get_charbox(index, loose=True)
            raw.FPDFText_GetMatrix(glyphs, index, matrix)
            size = raw.FPDFText_GetFontSize(glyphs, index) * math.hypot(matrix.c, matrix.d)
            glyph = Span(left - x, y - matrix.f - 0.9 * size, right - x, y - matrix.f + 0.2 * size, char, size)
            if runs and abs(runs[-1].y - glyph.y) < size / 2 and -size < glyph.left - runs[-1].right < size:
                runs[-1].text += char
                runs[-1].right = glyph.right
            else:
                raw.FPDFText_GetFontInfo(glyphs, index, font, len(font), None)
                glyph.bold = b"bold" in font.value.lower()
                runs.append(glyph)
    for run in runs:
        # PDFium gives a character beyond the first plane as two halves.
        run.text = repair(run.text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")).strip()
    again = layer_of([run for run in runs if run.text], layer.page)
    again.rules, again.shades = layer.rules, layer.shades
    return again
