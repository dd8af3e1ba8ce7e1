"""Makes whole lines of spans."""

import re
from itertools import pairwise

from docmill.readers.pdf.page import Layer, Rect, Span, around, rows_of
from docmill.readers.pdf.text import LEADER, RAISED, UNSPACED, runs_leftward

ENTRY = "entry"
"""The hint of a line in a table of contents or an index."""


def line_of(row: list[Span]) -> Span:
    """One span of those that stand side by side. Its `words` are those spans."""
    main = max(row, key=lambda span: len(span.text))
    parts = [row[0].text]
    mono = all(span.mono for span in row)
    for before, span in pairwise(row):
        gap = span.left - before.right
        if mono:
            parts.append(" " * round(gap * len(main.text) / max(main.width, 1)))
        else:
            unspaced = UNSPACED.match(before.text[-1]) and UNSPACED.match(span.text)
            parts.append(" " * (gap > 0.8 * main.size if unspaced else span.is_spaced_from(before)))
        parts.append(span.text.translate(RAISED) if len(span.text) < 4 and span.is_power_of(before) else span.text)
    if len(row) > 1 and runs_leftward("".join(parts)):
        parts.reverse()
    bold = all(span.bold for span in row if len(span.text) > 2) and main.bold
    words = [(span.left, span.right, span.text) for span in row]
    hint = ENTRY if any(span.hint == ENTRY for span in row) else main.hint
    return Span(row[0].left, main.top, max(span.right for span in row), main.bottom, "".join(parts),
                main.size, bold, mono, main.block, hint, words, main.font)  # fmt: skip


def columns_in(spans: list[Span]) -> list[list[Span]]:
    """A block may run from one column into the next. Read across, their lines would alternate."""
    spans.sort(key=lambda span: span.left)
    reach = spans[0].right
    for index, span in enumerate(spans):
        if span.left - reach > 0.6 * span.size:
            left, right = spans[:index], spans[index:]
            wide = min(Rect(*around(side)).width for side in (left, right)) > 7 * span.size
            if wide and len(rows_of(spans)) > 1 and not (span.mono or span.hint == ENTRY):
                sides = [left, *columns_in(right)]
                return sides[::-1] if runs_leftward("".join(span.text for span in spans)) else sides
        reach = max(reach, span.right)
    return [spans]


def join_entries(layer: Layer) -> None:
    """Makes one span of what dot leaders connect, without the dots. They would pass for columns."""
    if not any(LEADER.search(span.text) for span in layer.spans):
        return
    spans: list[Span] = []
    for row in rows_of(layer.spans):
        groups = [[row[0]]]
        for before, span in pairwise(row):
            if span.text.startswith((". ", "..", "…")) or before.text.endswith((" .", "..", "…")):
                groups[-1].append(span)
            else:
                groups.append([span])
        # Leaders in front of several figures belong to a table, which needs its cells apart.
        if len(row) > 2 and all(re.fullmatch(r"[$(\d][\d.,%)$ ]*", span.text) for span in row[-2:]):
            groups = [[span] for span in row]
        for group in groups:
            line = line_of(group)
            line.text, leaders = LEADER.subn(" ", line.text)
            if not leaders or (line.mono and len(group) == 1 and not line.text[-1].isdigit()):
                spans += group
            elif text := " ".join(line.text.split()):
                line.text, line.block, line.words, line.mono = text, group[0].block, [], False
                if (text[-1].isalnum() and group[-1] is row[-1]) or len(group) > 1:
                    line.hint = ENTRY
                spans.append(line)
    layer.spans = spans
    layer.tables = [box for box in layer.tables if not any(s.hint == ENTRY and box.holds(s) for s in spans)]
