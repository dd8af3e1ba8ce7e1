"""Removes what stands in the margins: running headers, footers and page numbers."""

import math
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator
from functools import partial
from itertools import takewhile

from docmill.readers.pdf.lines import line_of
from docmill.readers.pdf.page import RIM, Layer, Page, Rect, Span, around, rows_of, usual_size

BAND = 0.15
"""The share of a page's height, at its top and bottom, where they can be."""
DEPTH = 3
_NUMBER = re.compile(r"\b(?:\d{1,5}|[ivxl]{1,7})\b|(?<=第)\d{1,5}")
_BEFORE = re.compile(r"(?:page|seite|p[aá]g(?:ina|\.)?|第|[|•·-]) ?$", re.IGNORECASE)
_AFTER = re.compile(r" ?(?:[|•·页頁]|(?:of|/|von|de|sur) ?\d)")


def trim(layer: Layer, top_margin: float, bottom_margin: float, top_lines: int, bottom_lines: int) -> None:
    """Leaves out what the options name."""
    if top_margin or bottom_margin or top_lines or bottom_lines:
        rows = rows_of(span for span in layer.spans if top_margin <= span.y <= layer.page.height - bottom_margin)
        layer.spans = [span for row in rows[top_lines : max(0, len(rows) - bottom_lines)] for span in row]


def remove_running_lines(pages: list[Page]) -> None:
    """Only repetition proves that a line is one, so a single page keeps all of its lines."""
    if len(pages) < 2:
        return
    body = usual_size(line for page in pages for piece in page.pieces for line in piece.lines)
    edges = [(page, list(_edge(page, top, body))) for page in pages for top in (True, False)]
    marks = {id(row): list(_marks(page, row, rows[0] is row)) for page, rows in edges for row in rows}
    seen: defaultdict[Hashable, dict[int, float]] = defaultdict(dict)
    for page, rows in edges:
        # A page's only line is its text.
        if sum(len(piece.lines) + len(piece.rows) for piece in page.pieces) > sum(map(len, rows[:1])):
            for row in rows:
                for mark in marks[id(row)]:
                    seen[mark][page.number] = _inset(page, row[0])

    def repeats(page: Page, row: list[Span], mark: Hashable, offsets: range) -> int:
        insets = (seen[mark].get(page.number + offset) for offset in offsets)
        # A printed web page has its number straight under the text, wherever that ends.
        slack = math.inf if isinstance(mark, tuple) and row[0].y > BAND * page.height else 6
        return sum(inset is not None and abs(inset - _inset(page, row[0])) < slack for inset in insets)

    def is_running(page: Page, row: list[Span]) -> bool:
        proven = [mark for mark in marks[id(row)] if repeats(page, row, mark, range(-4, 5)) >= min(3, len(pages))]
        titles = (piece for piece in page.pieces if piece.kind == "heading" and piece.y < page.height / 2)
        if any(row[0] in piece.lines for piece in titles):
            # A title that a run of pages repeats says what they are, so it stays on the first.
            return any(repeats(page, row, mark, range(-4, 0)) for mark in proven if not isinstance(mark, int))
        # So does the letterhead of two sheets, which may be the only place that names the sender.
        return any(len(pages) > 2 or page is pages[1] or not isinstance(mark, str) for mark in proven)

    doomed: set[int] = set()
    for page, rows in edges:
        running = list(takewhile(partial(is_running, page), rows))
        # A header stands apart. The first line of a text that goes on below it only happens to repeat.
        while running and not _stands_apart(page, running):
            running.pop()
        doomed.update(id(line) for row in running for line in row)
    if len(doomed) < sum(len(piece.lines) + len(piece.rows) for page in pages for piece in page.pieces):
        for page in pages:
            _remove(page, doomed)


def _inset(page: Page, line: Span) -> float:
    return line.y if line.y < page.height / 2 else line.y - page.height


def _edge(page: Page, top: bool, body: float) -> Iterator[list[Span]]:
    """The outermost rows, from the edge inwards, up to the first that is set like a title or like the body."""
    band = Rect(0, 0, page.width, BAND * page.height) if top else Rect(0, (1 - BAND) * page.height, page.width, 1e9)
    rows = rows_of(line for piece in page.pieces if piece.touches(band) for line in piece.lines if band.holds(line))
    if not (top or rows) and page.pieces:
        last = max(page.pieces, key=lambda piece: piece.bottom)
        rows = [last.lines] if len(last.lines) == 1 and last.top > BAND * page.height else []
    for row in (rows if top else rows[::-1])[:DEPTH]:
        if any(line.size > 1.3 * body and not line.text.isdigit() for line in row):
            return
        if abs(_inset(page, row[0])) > 0.1 * page.height and row[0].size >= body and row[0].text.count(" ") > 9:
            return
        yield row


def _marks(page: Page, row: list[Span], outermost: bool) -> Iterator[Hashable]:
    """What a row would share with its like on other pages: its text, or a number that keeps step with the page."""
    text = line_of(row).text
    apart = {part for line in row for _, _, part in line.words}
    in_margin = not BAND < row[0].y / page.height < 1 - BAND
    if in_margin:
        yield text
    for match in _NUMBER.finditer(text):
        before, after = text[: match.start()], text[match.end() :]
        offset = (int(match[0]) if match[0].isdigit() else _roman(match[0])) - page.number
        # "Invoice 17" may keep step too, but is not set like a page number.
        named = (_BEFORE.search(before) and not after[:2].strip().isalpha()) or _AFTER.match(after)
        named = named or re.fullmatch(r"\w{1,2}-", before)  # numbered by chapter, as in 4-8
        if match[0] in apart or named or (in_margin and row[0].y > page.height / 2 and offset <= 1 and not after):
            yield before, offset, after
        # Beside a page number, the title may change from page to page.
        if outermost and match[0] in apart and text[-1] != "." and not (before and after):
            yield offset
    if in_margin and _NUMBER.fullmatch(text) and not text.isdigit():
        yield "front matter"


def _roman(text: str) -> int:
    values = [{"i": 1, "v": 5, "x": 10, "l": 50}[char] for char in text]
    return sum(-value if value < after else value for value, after in zip(values, [*values[1:], 0], strict=True))


def _stands_apart(page: Page, rows: list[list[Span]]) -> bool:
    lines = [line for row in rows for line in row]
    if abs(_inset(page, lines[-1])) < RIM * page.height:
        return True
    box = Rect(*around(lines))
    others: list[Rect] = [piece for piece in page.pieces if piece.rows]
    others += (line for piece in page.pieces for line in piece.lines if line not in lines)
    return not any(other.touches(box, 0.5 * lines[-1].size) for other in others)


def _remove(page: Page, lines: set[int]) -> None:
    for piece in page.pieces:
        if any(id(line) in lines for line in piece.lines):
            piece.lines = [line for line in piece.lines if id(line) not in lines]
            if piece.lines:
                piece.fit(piece.lines)
    page.pieces = [piece for piece in page.pieces if piece.lines or piece.rows]
