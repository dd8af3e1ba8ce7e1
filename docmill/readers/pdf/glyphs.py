"""Reads a page glyph by glyph. That is slow, so it is only for the pages whose text liteparse would damage."""

import ctypes
import math
import re
import unicodedata
from collections.abc import Iterator
from typing import Any

from pypdfium2 import raw

from docmill.readers.pdf.document import Pdf
from docmill.readers.pdf.page import Layer, Span, around, rows_of
from docmill.readers.pdf.text import RAISED, RIGHT_TO_LEFT, is_bold, is_mono, repair, runs_leftward
from docmill.readers.pdf.typeset import layer_of
from docmill.readers.pdf.vertical import runs_downward, turned

_BEYOND_FIRST_PLANE = re.compile("[\U00010000-\U0003ffff]")
_LONE_LETTER = re.compile(" [a-z] ")
_LEFTWARD_RUN = re.compile("[\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff]+(?: [\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff]+)*")
_RIGHTWARD_RUN = re.compile(r"[A-Za-zÀ-ɏ][ -~À-ɏ]*[A-Za-z0-9À-ɏ]|\d+(?:[.,:/]\d+)*")


def checked(pdf: Pdf, layer: Layer) -> Layer:
    """`layer`, or the page read again.

    liteparse drops rare ideographs, emoji and mathematical letters, scrambles some Arabic, and takes the lines of a
    font that claims several times its height for overprints. It reads across vertical text, and splits the words
    that Acrobat's OCR has left under a scan.
    """
    spans = layer.spans
    text = "".join(span.text for span in spans)
    tall = [len(s.text) for s in spans if len(s.text) > 8 and s.width > s.height > 7 * s.width / len(s.text)]
    with pdf.page(layer.page.number) as page:
        if layer.page.angle or page.get_rotation():
            return layer
        source = page.get_textpage()
        written = source.get_text_range()
        if runs_downward(source, written):
            return turned(source, layer.page, *page.get_bbox()[::3])
        dropped = any(char not in text for char in _BEYOND_FIRST_PLANE.findall(written))
        split = _splits_words(source, written)
        if not (dropped or split or len(tall) > 2 or sum(tall) > 0.2 * len(text) or RIGHT_TO_LEFT.search(text)):
            return layer
        rows = rows_of(_glyphs(source, *page.get_bbox()))
    again = layer_of([run for row in rows for run in _runs(row, split) if run.text], layer.page)
    # Those without words are sideways, or the answers of a form.
    again.spans += [span for span in spans if not span.words]
    again.rules, again.shades, again.figures = layer.rules, layer.shades, layer.figures
    return again


def _splits_words(source: Any, text: str) -> bool:
    """Whether many words seem to end a letter early, at a gap, while the file has a real space after that letter."""
    lone = [match.start() for match in _LONE_LETTER.finditer(text)]
    if len(lone) < max(5, text.count(" ") / 12):
        return False
    indices = (raw.FPDFText_GetCharIndexFromTextIndex(source, start) for start in lone)
    gaps = sum(raw.FPDFText_IsGenerated(source, at) > raw.FPDFText_IsGenerated(source, at + 2) for at in indices)
    return bool(gaps > 0.8 * len(lone))


def _glyphs(source: Any, x: float, _bottom: float, _right: float, y: float) -> Iterator[Span]:
    """The level ones, each in a box that goes by its baseline and the size of its type."""
    matrix, font, half = raw.FS_MATRIX(), ctypes.create_string_buffer(128), ""
    for index in range(source.count_chars()):
        char = half + chr(raw.FPDFText_GetUnicode(source, index))
        # PDFium gives a character beyond the first plane as two halves.
        if half := char if "\ud800" <= char <= "\udbff" and len(char) == 1 else "":
            continue
        raw.FPDFText_GetMatrix(source, index, matrix)
        if raw.FPDFText_IsGenerated(source, index) or abs(matrix.b) > abs(matrix.a):
            continue
        raw.FPDFText_GetFontInfo(source, index, font, len(font), None)
        size = raw.FPDFText_GetFontSize(source, index) * math.hypot(matrix.c, matrix.d)
        left, _, right, _ = source.get_charbox(index, loose=True)
        char = char.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        base, name = y - matrix.f, font.value.decode("latin-1")
        yield Span(left - x, base - 0.9 * size, right - x, base + 0.2 * size, char, size, font=name)


def _runs(row: list[Span], own_spaces: bool) -> Iterator[Span]:
    """Cuts a row of glyphs at its wide gaps. With `own_spaces`, a narrow gap is no space."""
    marks = [glyph for glyph in row if unicodedata.combining(glyph.text[0])]
    row = sorted((glyph for glyph in row if not unicodedata.combining(glyph.text[0])), key=lambda glyph: glyph.x)
    for mark in marks if row else ():
        base = min(row, key=lambda glyph: abs(glyph.x - mark.x))
        base.text = mark.text + base.text if RIGHT_TO_LEFT.match(mark.text) else base.text + mark.text
    run: list[Span] = []
    for glyph in row:
        gap = glyph.left - run[-1].right if run else 0
        if gap > glyph.size:
            yield _joined(run)
            run = []
        elif gap > 0.2 * glyph.size and not own_spaces:
            glyph.text = " " + glyph.text
        elif any(glyph.is_power_of(before) for before in run[-3:]):
            glyph.text = glyph.text.translate(RAISED)
        run.append(glyph)
    if run:
        yield _joined(run)


def _joined(run: list[Span]) -> Span:
    # A shaped ligature unfolds in the order it is read, so it is repaired only once the line is in that order.
    text = " ".join("".join(glyph.text for glyph in run).split())
    if runs_leftward(repair(text)):
        text = _RIGHTWARD_RUN.sub(lambda match: match[0][::-1], text)[::-1]
        if text.find(")") < text.find("("):
            text = text.translate(str.maketrans("()", ")("))
    else:
        text = _LEFTWARD_RUN.sub(lambda match: match[0][::-1], text)
    mono = all(is_mono(glyph.font) for glyph in run)
    middle = run[len(run) // 2]
    return Span(*around(run), repair(text).strip(), middle.size, is_bold(middle.font), mono, font=middle.font)
