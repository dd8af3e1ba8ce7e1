"""Joins the words of a table into phrases, and finds the columns that these stand in."""

import re
from bisect import bisect
from itertools import pairwise

from docmill.readers.pdf.page import Rect, Span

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
        Span(left, span.top, right, span.bottom, text, span.size, hint=_SPACED * (f" {text}" in span.text))
        for left, right, text in span.words
        if text
    ]


def phrases(words: list[Span], uprights: list[Rect]) -> Line:
    """Joins the words of a line that have no rule and no wide gap between them."""
    walls = sorted(rule.x for rule in uprights if rule.top <= words[0].y <= rule.bottom)
    found: Line = []
    for word in words:
        last = found[-1] if found else None
        if last and _one_phrase(last, word) and bisect(walls, last.right - 1) == bisect(walls, word.x):
            spaced = word.hint == _SPACED or word.is_spaced_from(last)
            last.text += " " * (spaced and last.text not in _CURRENCIES) + word.text
            last.right = max(last.right, word.right)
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
                under[0].fit((under[0], phrase))
    columns.sort(key=lambda column: column.left)
    # A title set to the left of its figures makes two columns that no line fills both of. The closest go first.
    for left, right in sorted(pairwise(columns), key=lambda pair: -pair[0].shared_width(pair[1])):
        left = next(column for column in reversed(columns) if column.left <= left.left)
        if bisect(walls, left.x) == bisect(walls, right.x) and not any(
            any(map(left.holds, line)) and any(map(right.holds, line)) for line in lines
        ):
            left.fit((left, right))
            columns.remove(right)
    return columns


def place(line: Line, columns: list[Rect], underlines: list[Rect] | None) -> dict[int, str]:
    """The text of a line by column. A line of the header comes with the table's level rules."""
    cells: dict[int, str] = {}
    for phrase in line:
        under = [index for index, column in enumerate(columns) if column.shared_width(phrase) > 0]
        under = under or [min(range(len(columns)), key=lambda index: abs(columns[index].x - phrase.x))]
        parts = _split(phrase, under, columns)
        if underlines is not None and len(parts) == 1 and under[0] > 0:
            # A title holds for each column below it. A rule under it shows how far it reaches.
            for rule in underlines:
                spanned = [index for index, column in enumerate(columns) if rule.left < column.x < rule.right]
                alone = [other for other in line if rule.shared_width(other) > 0] == [phrase]
                if alone and 0 < rule.y - phrase.y < 1.2 * phrase.size and spanned and spanned[0] > 0:
                    under = spanned
            parts = dict.fromkeys(under, phrase.text)
        for index, text in parts.items():
            cells[index] = f"{cells[index]} {text}" if index in cells else text
    return cells


def _split(phrase: Span, under: list[int], columns: list[Rect]) -> dict[int, str]:
    """Cells that nearly touch look like one phrase, but a word in it lines up with the next column."""
    index, parts = under[0], {under[0]: phrase.words[0][2]}
    for (_, end, _), (left, _, text) in pairwise(phrase.words):
        if index < under[-1]:
            here, there = columns[index], columns[index + 1]
            apart = left - end > 0.35 * phrase.size and end < there.left and left > here.right
            index += apart or abs(left - there.left) < 0.6 or (index > 0 and abs(end - here.right) < 0.6)
        parts[index] = f"{parts[index]} {text}" if index in parts else text
    return parts if len(parts) > 1 else {index: phrase.text}
