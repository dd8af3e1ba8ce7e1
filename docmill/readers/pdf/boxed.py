"""Tables with a box around every cell, such as forms. pdfplumber finds the cells, merged ones too, from the rules."""

import re
from bisect import bisect
from itertools import pairwise

from docmill.readers.pdf.columns import FIGURE, phrases
from docmill.readers.pdf.page import Rect, Span, around, rows_of
from docmill.readers.pdf.text import UNSPACED

_SLACK = 3
"""Points by which rules may miss each other."""


def boxed_cells(words: list[Span], rules: list[Rect]) -> list[list[str]] | None:
    """The table, with the lines of each cell apart. None where its rules do not part all of its rows and columns."""
    boxes = _boxes(rules)
    # Boxes that overlap or leave gaps are a diagram, or the fields within a form.
    whole = Rect(*around(boxes or words))
    if (
        abs(sum(box.width * box.height for box in boxes) - whole.width * whole.height)
        > 0.01 * whole.width * whole.height
    ):
        return None
    held: dict[int, list[Span]] = {}
    tops = [box.top for box in boxes]
    for word in words:
        index = next((index for index in reversed(range(bisect(tops, word.y))) if boxes[index].holds(word)), None)
        if index is None:
            return None
        held.setdefault(index, []).append(word)
    cells = [(boxes[index], [phrases(row, []) for row in rows_of(held[index])]) for index in sorted(held)]
    if any(_is_a_table_itself(lines) for _, lines in cells):
        return None
    ys, xs = sorted({box.top for box, _ in cells}), sorted({box.left for box, _ in cells})
    # A title with cells of its own below it holds for each of them, and Markdown has only one header row.
    header = max(box.bottom for box in boxes if box.top == ys[0])
    grouped = any(
        box.top == ys[0] and box.bottom < header and sum(box.left <= x < box.right for x in xs) > 1 for box, _ in cells
    )
    rows: dict[float, list[str]] = {}
    for box, lines in cells:
        in_header = grouped and box.top < header
        row = rows.setdefault(ys[0] if in_header else box.top, [""] * len(xs))
        if (
            box.top == ys[0]
            and len(lines) == 1
            and all(len(phrase.text) > 1 for phrase in lines[0][1:])
            and lines[0][1:]
        ):
            # A header is often one shaded bar, with no rules between its titles.
            for phrase in lines[0]:
                column = max(bisect(xs, phrase.x) - 1, 0)
                row[column] = f"{row[column]} {phrase.text}".strip()
            continue
        for column, x in enumerate(xs):
            if x == box.left or (in_header and box.left < x < box.right):
                row[column] = "\n".join([row[column], *map(_text, lines)]).strip()
    return list(rows.values())


def _boxes(rules: list[Rect]) -> list[Rect]:
    """From top to bottom. pdfplumber is given the rules that are known already: reading the page again costs more."""
    from pdfplumber.table import edges_to_intersections, intersections_to_cells, merge_edges

    edges = []
    for rule in rules:
        level = rule.width > rule.height
        line = Rect(rule.left, rule.y, rule.right, rule.y) if level else Rect(rule.x, rule.top, rule.x, rule.bottom)
        edges.append(
            dict(zip(("x0", "top", "x1", "bottom"), line.edges, strict=True))
            | {"width": line.width, "height": line.height, "orientation": "h" if level else "v"}
        )
    corners = edges_to_intersections(merge_edges(edges, _SLACK, _SLACK, _SLACK, _SLACK), _SLACK, _SLACK)
    return sorted((Rect(*cell) for cell in intersections_to_cells(corners)), key=lambda box: (box.top, box.left))


def _is_a_table_itself(lines: list[list[Span]]) -> bool:
    """Whether one box holds several figures, or several lines that begin with one or stand in columns."""
    figures = sum(_is_figure(phrase.text) for line in lines for phrase in line)
    records = sum(
        _is_figure(line[0].text.partition(" ")[0]) or sum(len(p.text) > 3 for p in line) > 1 for line in lines
    )
    return figures > 1 or records > 2


def _is_figure(text: str) -> bool:
    """The number of an item in a list is none."""
    return bool(FIGURE.fullmatch(text)) and not re.fullmatch(r"\(?\d\d?[.)]", text)


def _text(line: list[Span]) -> str:
    """A Chinese label is often spread out to fill its cell."""
    gaps = ("" if len(a.text) == len(b.text) == 1 and UNSPACED.match(a.text) else " " for a, b in pairwise(line))
    return line[0].text + "".join(gap + phrase.text for gap, phrase in zip(gaps, line[1:], strict=True))
