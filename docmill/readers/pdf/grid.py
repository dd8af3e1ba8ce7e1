"""Cuts the words of a table into columns and rows."""

import re
from bisect import bisect
from itertools import groupby, pairwise
from statistics import median

from docmill.readers.pdf.page import Rect, Span, around, rows_of

Line = list[Span]
"""The phrases of one line of a table."""

FIGURE = re.compile(r"[$€£¥(<>~≈±+*−–—\- ]*\d[\d.,:/ ]*(?:[eE][-+]?\d+)?[%)*x ]*|[$€£¥ ]*[-–—]+ ?%?")
_SPACED = "spaced"
"""The hint of a word that follows a space. The gap does not always show it: an f overhangs."""
_CURRENCIES = frozenset("$€£¥")


def words_of(span: Span) -> list[Span]:
    if len(span.words) < 2 or span.height > span.width:
        return [span]
    return [
        Span(left, span.top, right, span.bottom, text, span.size, hint=_SPACED * (index > 0))
        for index, (left, right, text) in enumerate(span.words)
        if text
    ]


def phrases(words: list[Span], uprights: list[Rect]) -> Line:
    """Joins the words of a line that have no rule and no wide gap between them."""
    walls = sorted(rule.x for rule in uprights if rule.top <= words[0].y <= rule.bottom)
    found: Line = []
    for word in words:
        last = found[-1] if found else None
        if last and _one_phrase(last, word) and bisect(walls, last.right - 1) == bisect(walls, word.x):
            spaced = word.hint == _SPACED or word.left - last.right > 0.06 * word.size
            last.text += " " * (spaced and last.text not in _CURRENCIES) + word.text
            last.left, last.top, last.right, last.bottom = around((last, word))
            last.words.append((word.left, word.right, word.text))
        else:
            found.append(Span(*word.edges, word.text, word.size, words=[(word.left, word.right, word.text)]))
    return found


def _one_phrase(last: Span, word: Span) -> bool:
    gap = (word.left - last.right) / max(word.size, 1)
    # Accounts set the currency sign far from its figure, and close to the figure before.
    if word.text in _CURRENCIES:
        return last.text[-1].isalpha() and gap < 0.4
    return gap < 0.65 or last.text in _CURRENCIES or last.text in ("•", "●") or word.text in ("%", ")", ")%")


def columns_of(lines: list[Line], uprights: list[Rect]) -> list[Rect]:
    """The fullest lines lay out the columns. A phrase that lies over several of them changes none."""
    walls = sorted(rule.x for rule in uprights)
    columns: list[Rect] = []
    for line in sorted(lines, key=lambda line: (-len(line), sum(phrase.width for phrase in line))):
        for phrase in line:
            under = [column for column in columns if column.shared_width(phrase) > 0]
            if not under:
                columns.append(Rect(*phrase.edges))
            elif len(under) == 1 and len(line) > 1:
                under[0].left, under[0].top, under[0].right, under[0].bottom = around((under[0], phrase))
    merged: list[Rect] = []
    for column in sorted(columns, key=lambda column: column.left):
        # A title set to the left of its figures makes two columns that no line fills both of.
        if (
            merged
            and bisect(walls, merged[-1].x) == bisect(walls, column.x)
            and not any(all(any(side.holds(p) for p in line) for side in (merged[-1], column)) for line in lines)
        ):
            merged[-1] = Rect(*around((merged[-1], column)))
        else:
            merged.append(column)
    return merged


def cells_of(words: list[Span], levels: list[Rect], uprights: list[Rect]) -> list[list[str]]:
    """The table, with the lines of each cell apart. `levels` and `uprights` are its rules."""
    lines = [phrases(row, uprights) for row in rows_of(words)]
    columns = columns_of(lines, uprights)
    first_record = next((i for i, line in enumerate(lines) if len(line) > 1 and FIGURE.fullmatch(line[-1].text)), 2)
    placed = [_place(line, columns, in_header=index < first_record) for index, line in enumerate(lines)]
    boxes = [Rect(*around(line)) for line in lines]
    heights = sorted(rule.y for rule in levels if boxes[0].y < rule.y < boxes[-1].y)
    bands = [list(band) for _, band in groupby(range(len(lines)), lambda index: bisect(heights, boxes[index].y))]
    steps = [below.y - above.y for above, below in pairwise(boxes)]
    rows: list[dict[int, str]] = []
    for band in bands:
        records = sum(0 in placed[index] and len(placed[index]) > 1 for index in band)
        figures = sum(any(column and FIGURE.fullmatch(text) for column, text in placed[i].items()) for i in band)
        one_row = (len(bands) > 2 or len(band) < len(lines) / 2) and (records < 2 or (figures < 2 and records < 5))
        for index in band:
            # Where only stripes set rows apart, a subtitle may share its stripe with a row of figures.
            subtitle = figures and not uprights and placed[index].keys() == {0} and placed[index][0][0].isupper()
            if index == band[0] or not (
                (one_row and not subtitle) or _wraps(rows[-1], placed[index], index, steps, boxes)
            ):
                rows.append({})
            for column, text in placed[index].items():
                row = rows[-1]
                # A cell that spans rows has no rule through it.
                if index == band[0] and len(rows) > 1 and column in rows[-2] and text[0].islower():
                    crossing = (r for r in levels if boxes[index - 1].y < r.y < boxes[index].y)
                    row = row if any(r.left < columns[column].x < r.right for r in crossing) else rows[-2]
                row[column] = f"{row[column]}\n{text}" if column in row else text
    return _one_header([[row.get(column, "") for column in range(len(columns))] for row in rows], lines[0], columns)


def _place(line: Line, columns: list[Rect], in_header: bool) -> dict[int, str]:
    cells: dict[int, str] = {}
    for phrase in line:
        under = [index for index, column in enumerate(columns) if column.shared_width(phrase) > 0]
        index = under[0] if under else min(range(len(columns)), key=lambda index: abs(columns[index].x - phrase.x))
        parts = {index: [phrase.text]}
        if len(under) > 1:
            # Cells that nearly touch look like one phrase, but a word in it lines up with the next column.
            parts, end = {}, phrase.left
            for left, right, text in phrase.words:
                if parts and index < under[-1]:
                    here, there = columns[index], columns[index + 1]
                    apart = left - end > 0.35 * phrase.size and end < there.left and left > here.right
                    index += apart or abs(left - there.left) < 1 or abs(end - here.right) < 1
                parts.setdefault(index, []).append(text)
                end = right
            if in_header and len(parts) == 1 and index > 0 and not FIGURE.fullmatch(phrase.text):
                parts = {index: [phrase.text] for index in under}  # a title over several columns holds for each
        for index, texts in parts.items():
            cells[index] = " ".join([cells[index], *texts] if index in cells else texts)
    return cells


def _wraps(row: dict[int, str], line: dict[int, str], index: int, steps: list[float], boxes: list[Rect]) -> bool:
    """Whether a line with no rule above it carries on the cells of `row`."""
    shared = row.keys() & line.keys()
    if any(FIGURE.fullmatch(row[column]) and FIGURE.fullmatch(line[column]) for column in shared):
        return False
    step, height = steps[index - 1], min(boxes[index].height, boxes[index - 1].height)
    if step < 0.8 * height:
        return True
    if step > 1.9 * height:
        return False
    # Where rows stand further apart than the lines within a cell, the distance says it all.
    wide = [other for other in steps if other > 1.2 * min(steps) and other > 1.25 * height]
    if len(wide) > 1 and len(wide) >= len(steps) / 8 and step < median(wide) / 1.2:
        return True
    if 0 not in line:
        return len(shared) == len(line) or 0 not in row
    return line[0][0].islower() and (row.keys() == {0} or (len(line) < len(row) and 0 in row))


def _one_header(rows: list[list[str]], first: Line, columns: list[Rect]) -> list[list[str]]:
    """Markdown has one header row, so titles that span columns go in front of those below them."""
    for _ in range(3):
        titles = rows[0][1:]
        spanning = any(left and left == right for left, right in pairwise(titles)) and len(first) < len(columns) - 1
        if len(rows) < 3 or not (spanning or (not rows[0][0] and not all(titles))):
            break
        rows[:2] = [[f"{above}\n{below}".strip() for above, below in zip(*rows[:2], strict=True)]]
    return rows
