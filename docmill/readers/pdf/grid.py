"""Decides which lines of a table make one row."""

from bisect import bisect
from itertools import groupby, pairwise
from statistics import median

from docmill.readers.pdf.columns import FIGURE, columns_of, phrases, place
from docmill.readers.pdf.page import Rect, Span, around, rows_of

Cells = dict[int, str]
"""Text by column."""


def cells_of(words: list[Span], rules: list[Rect], stripes: list[Rect]) -> list[list[str]]:
    """The table, with the lines of each cell apart. `stripes` are the edges of shaded rows."""
    uprights = [rule for rule in rules if rule.height > rule.width]
    levels = [rule for rule in rules if rule.width > rule.height]
    phrased = [phrases(row, uprights) for row in rows_of(words)]
    columns = columns_of(phrased, uprights)
    header = next((i for i, line in enumerate(phrased) if len(line) > 1 and FIGURE.fullmatch(line[-1].text)), 2)
    lines = [place(line, columns, levels if index < header else None) for index, line in enumerate(phrased)]
    boxes = [Rect(*around(line)) for line in phrased]
    levels = [rule for rule in levels if rule.width > 0.4 * (columns[-1].right - columns[0].left)]
    levels += stripes if len(levels) < 4 else []
    heights = sorted(rule.y for rule in levels)
    bands = [list(band) for _, band in groupby(range(len(lines)), lambda index: bisect(heights, boxes[index].y))]
    close = _close(boxes)
    blank = 2 * median(box.height for box in boxes)
    rows: list[Cells] = []
    ends: dict[int, float] = {}
    for band in bands:
        ruled = len(bands) > 2 or len(band) < len(lines) / 2
        one_row = ruled and _is_one_row([lines[index] for index in band], boxed=bool(uprights), first=not rows)
        for index in band:
            # A cell has no blank line in it, though its neighbours may fill the space beside one.
            broken = any(boxes[index].y - ends[column] > blank for column in lines[index].keys() & ends.keys())
            if index == band[0] or not (one_row or (not broken and _wraps(rows[-1], lines[index], close[index - 1]))):
                rows.append({})
                ends = {}
            ends |= dict.fromkeys(lines[index], boxes[index].y)
            for column, text in lines[index].items():
                row = rows[-1]
                # A cell that spans rows has no rule through it.
                if index == band[0] and len(rows) > 1 and column in rows[-2] and text[0].islower():
                    crossing = (rule for rule in levels if boxes[index - 1].y < rule.y < boxes[index].y)
                    row = row if any(rule.left < columns[column].x < rule.right for rule in crossing) else rows[-2]
                row[column] = f"{row[column]}\n{text}" if column in row else text
    table = [[row.get(column, "") for column in range(len(columns))] for row in rows if row]
    return _one_header(table, spans=len(phrased[0]) < len(columns) - 1)


def _has_figures(line: Cells) -> bool:
    return any(column and FIGURE.fullmatch(text) for column, text in line.items())


def _is_one_row(band: list[Cells], boxed: bool, first: bool) -> bool:
    """Whether the lines between two rules are one row. Some tables rule only their sections."""
    records = [line for line in band if 0 in line and len(line) > 1]
    figures = sum(map(_has_figures, band))
    if figures and not boxed and any(line.keys() == {0} and line[0][0].isupper() for line in band[1:]):
        return False
    if len(records) < 2:
        return True
    return figures < 2 and (boxed or len(records) < 5) and not (first and _has_figures(records[-1]))


def _close(boxes: list[Rect]) -> list[bool | None]:
    """Whether the distance from each line to the next makes them one row. Often it does not say."""
    steps = [below.y - above.y for above, below in pairwise(boxes)]
    height = median(box.height for box in boxes)
    usual = min((step for step in steps if step >= 0.8 * height), default=0)
    wide = [step for step in steps if step > 1.2 * usual and step > 1.25 * height]
    # Where rows stand further apart than the lines within a cell, the distance says it all.
    near = max(0.8 * height, median(wide) / 1.2 if len(wide) >= max(2, len(steps) / 8) else 0)
    return [False if step > 1.9 * height else True if step < near else None for step in steps]


def _wraps(row: Cells, line: Cells, close: bool | None) -> bool:
    """Whether a line with no rule above it carries on the cells of `row`."""
    shared = row.keys() & line.keys()
    if any(FIGURE.fullmatch(row[column]) and FIGURE.fullmatch(line[column]) for column in shared):
        return False
    if 0 in shared and not line[0][0].islower():
        subtitle = line.keys() == {0} and _has_figures(row)
        if subtitle or row[0].endswith(":") or (len(row) > 1 and _has_figures(line)):
            return False
    if close is not None:
        return close
    if 0 not in line:
        return len(shared) == len(line) or 0 not in row
    return line[0][0].islower() and (
        row.keys() == {0}
        or (
            0 in row and (len(line) < len(row) or row[0][0].isupper() or row[0][0].isdigit()) and not _has_figures(line)
        )
    )


def _one_header(rows: list[list[str]], spans: bool) -> list[list[str]]:
    """Markdown has one header row, so titles that span columns go in front of those below them."""
    for _ in range(3):
        titles = rows[0][1:]
        spanning = spans and any(left and left == right for left, right in pairwise(titles))
        if len(rows) < 3 or not (spanning or (not rows[0][0] and not all(titles))):
            break
        if not any(rows[1][1:]) or (rows[1][0] and any(FIGURE.fullmatch(c) and len(c) != 4 for c in rows[1][1:])):
            break  # the body begins; only years pass for titles
        rows[:2] = [[f"{above}\n{below}".strip() for above, below in zip(*rows[:2], strict=True)]]
    return rows
