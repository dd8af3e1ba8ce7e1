"""Chinese and Japanese that is set in columns, from the right. Such a page is read as if it lay on its side."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pypdfium2 import raw

from docmill.readers.pdf.page import Layer, Page, Rect, Span, around
from docmill.readers.pdf.text import repair
from docmill.readers.pdf.typeset import layer_of

_WORDS = re.compile("[\u3041-\u30ff\u3400-\u9fff]{4}")
_SAMPLES = 9


def runs_downward(source: Any, text: str) -> bool:
    """Whether most characters stand under the one that the file wrote before them."""
    starts = [] if text.isascii() else [match.start() for match in _WORDS.finditer(text)]
    if 4 * len(starts) < len(text) / 5:
        return False
    starts = starts[:: len(starts) // _SAMPLES + 1]
    indices = [raw.FPDFText_GetCharIndexFromTextIndex(source, start) for start in starts]
    steps = [_is_below(_box(source, index + 2), _box(source, index + 1)) for index in indices if index >= 0]
    return 2 * sum(steps) > len(steps)


def turned(source: Any, page: Page, x: float, y: float) -> Layer:
    """`x` and `y` are the top left corner of the page."""
    columns: list[Span] = []
    level: list[Span] = []
    for run in _runs(source):
        box = Rect(*around(run))
        if text := repair("".join(glyph.text for glyph in run)).strip():
            edges = (box.top + y, page.width + x - box.right, box.bottom + y, page.width + x - box.left)
            is_level = len(run) > 1 and box.width > box.height
            (level if is_level else columns).append(Span(*edges, text, min(box.width, box.height)))
    layer = layer_of(columns, replace(page, width=page.height, height=page.width, angle=90))
    layer.spans += [replace(span, block=len(columns) + index) for index, span in enumerate(level)]
    return layer


def _runs(source: Any) -> Iterator[list[Span]]:
    """Characters that follow each other down a column, or across, as a page number's do."""
    run: list[Span] = []
    for index in range(source.count_chars()):
        if raw.FPDFText_IsGenerated(source, index):
            continue
        glyph = Span(*_box(source, index).edges, chr(raw.FPDFText_GetUnicode(source, index)))
        if run and not glyph.touches(run[-1], 0.6 * max(glyph.width, glyph.height)):
            yield _paired(run)
            run = []
        run.append(glyph)
    if run:
        yield _paired(run)


def _paired(run: list[Span]) -> list[Span]:
    """PDFium gives a character beyond the first plane as two halves."""
    text = "".join(glyph.text for glyph in run).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return [replace(glyph, text="" if index else text) for index, glyph in enumerate(run)]


def _box(source: Any, index: int) -> Rect:
    left, bottom, right, top = source.get_charbox(index, loose=True)
    return Rect(left, -top, right, -bottom)


def _is_below(glyph: Rect, before: Rect) -> bool:
    return abs(glyph.x - before.x) < 0.3 * before.width and glyph.y - before.y > 0.5 * before.width
