"""Decides where a page's tables begin and end. liteparse often misses their header, or cuts one into several."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise
from statistics import median

from docmill.readers.pdf.boxed import boxed_cells
from docmill.readers.pdf.columns import FIGURE, Line, columns_of, phrases, words_of
from docmill.readers.pdf.grid import cells_of
from docmill.readers.pdf.page import RIM, Layer, Piece, Rect, Span, around, rows_of, usual_size
from docmill.readers.pdf.rules import frames, straightened, united
from docmill.readers.pdf.text import CAPTION


def take_tables(layer: Layer) -> list[tuple[int, Piece]]:
    """The tables, each with its place in the reading order. Their text is taken out of `layer`."""
    rules = straightened(layer.rules)
    layer.shades = straightened(layer.shades)
    found = []
    for frame in frames(rules):
        found += _take(layer, frame, rules, ruled=True)
    regions: list[Rect] = []
    body = [span for span in layer.spans if RIM < span.y / layer.page.height < 1 - RIM]
    for seed in [*layer.tables, *_rows_of_figures(body)]:
        spans = [span for span in body if seed.holds(span)]
        for part in _without_prose(spans) if spans else ():
            if not any(all(map(region.holds, part)) for region in regions):
                regions.append(_grown(Rect(*around(part)), body))
    for region in united(regions, reach=1):
        found += _take(layer, region, rules, ruled=False)
    return found


def _take(layer: Layer, region: Rect, rules: list[Rect], ruled: bool) -> list[tuple[int, Piece]]:
    spans = [span for span in layer.spans if region.holds(span)]
    words = [word for span in spans for word in words_of(span)]
    if len(words) < 4 or (not ruled and all(span.mono for span in spans)):  # code keeps its own columns
        return []
    stripes = [edge for edge in layer.shades if edge.width > 0.6 * region.width and edge.touches(region)]
    rules = [rule for rule in rules if rule.touches(region, 2)]
    boxed = boxed_cells(words, rules) if ruled else None
    rows = boxed or cells_of(words, rules, stripes)
    filled = [sum(map(bool, row)) for row in rows]
    # Charts have lines and aligned labels too, but little in their cells.
    if sum(count > 1 for count in filled) < (1 if ruled and len(rows) > 2 else 2):
        return []
    if sum(filled) < (0.85 if _has_axis(words) else 0.3) * len(rows) * len(rows[0]):
        return []
    if not ruled and len(rows) == 2 and not any(map(FIGURE.fullmatch, rows[1])):  # labels above a legend
        return []
    layer.spans = [span for span in layer.spans if not region.holds(span)]
    return [(min(span.block for span in spans), Piece(*around(spans), "table", rows=rows))]


def _rows_of_figures(spans: list[Span]) -> Iterator[Rect]:
    """A label with figures set apart from it is a row of a table, whatever liteparse made of it."""
    figures = [span for span in spans if FIGURE.fullmatch(span.text.removesuffix("$"))]
    for row in rows_of(figures):
        if len(row) > 1 and all(span.left - before.right < 15 * span.size for before, span in pairwise(row)):
            beside = [s for s in spans if s.right < row[0].left - s.size and s.top < row[0].y < s.bottom]
            if labels := [span for span in beside if any(map(str.isalpha, span.text))]:
                yield Rect(*around((max(labels, key=lambda span: span.right), *row)))


def _without_prose(spans: list[Span]) -> Iterator[list[Span]]:
    """liteparse's tables take in titles and notes. This cuts them at such lines."""
    rows, body = rows_of(spans), usual_size(spans)
    seconds = [row[1].right for row in rows if len(row) > 1 and row[1].left - row[0].right > body]
    left, _, right, _ = around(spans)
    reach = min(median(seconds or [right]), left + 0.8 * (right - left))

    def is_prose(row: list[Span]) -> bool:
        sentence = row[-1].text.endswith((".", ":", '."')) and sum(len(span.words) for span in row) > 6
        across = row[0].left < left + 3 * body and (row[-1].right > reach or sentence)
        return (across or row[0].size > 1.3 * body) and _is_unbroken([w for span in row for w in words_of(span)])

    for prose, run in groupby(rows, is_prose):
        if not prose:
            yield [span for row in run for span in row]


def _is_unbroken(words: list[Span]) -> bool:
    """Whether words are one line of text: close together, or evenly spread to fill a line."""
    words = words[1:] if len(words) > 4 and re.fullmatch(r"\(\w\)|\*+", words[0].text) else words
    gaps = [word.left - before.right for before, word in pairwise(words)]
    justified = len(gaps) > 5 and max(gaps) < 1.3 * min(gaps) and sum(w.text.islower() for w in words) > len(gaps) / 2
    return justified or max(gaps, default=0) < 0.8 * words[0].size


def _has_axis(words: list[Span]) -> bool:
    """Whether the first numbers of the lines fall in even steps."""
    firsts = (row[0].text.rstrip("%").replace(",", "") for row in rows_of(words))
    values = [int(text) for text in firsts if re.fullmatch(r"\d{1,12}", text)]
    steps = Counter(above - below for above, below in pairwise(values) if above - below > 1)
    return max(steps.values(), default=0) >= 3


def _grown(region: Rect, spans: list[Span]) -> Rect:
    """Takes in the lines above and below that keep to the table's columns."""
    rows = rows_of(span for span in spans if span.shared_width(region) > 0)
    inside = [index for index, row in enumerate(rows) if any(map(region.holds, row))]
    columns = columns_of([_phrased(rows[index]) for index in inside], [])
    if len(columns) < 2:
        return region
    for upward, beyond in ((True, rows[: inside[0]][::-1]), (False, rows[inside[-1] + 1 :])):
        edge, labels, in_header = region, 0, False
        for line in map(_phrased, beyond):
            box = Rect(*around(line))
            # A line that titles every column but the first may stand further off.
            titles = upward and len(line) == len(columns) - 1 > 1 and box.left > columns[0].right
            figures = not in_header and sum(bool(FIGURE.fullmatch(phrase.text)) for phrase in line) > 1
            if -edge.shared_height(box) > (3.5 if titles else 2.4 if figures or labels else 1.6) * line[0].size:
                break
            if not _fits(line, columns) or (len(line) > 1 and _is_unbroken(line)):
                break
            edge = box
            if len(line) == 1 and box.left < columns[0].right:
                # A line in the first column alone counts only if more of the table follows it.
                labels += 1
                if in_header or labels > 4:
                    break
            elif len(line) > 1 or (upward and not labels):
                in_header = upward and box.left > columns[0].right and not any(FIGURE.fullmatch(p.text) for p in line)
                region, labels = Rect(*around((region, box))), 0
            else:
                break
    return region


def _phrased(row: list[Span]) -> Line:
    return phrases([word for span in row for word in words_of(span)], [])


def _fits(line: Line, columns: list[Rect]) -> bool:
    first, second = line[0], columns[1]
    if CAPTION.match(first.text) or (len(line) == 1 and first.text[-1] == "."):
        return False
    if len(line) == 1 and first.left > columns[0].right:  # a title over the figures, not the caption of it all
        return (
            first.x > (second.left + columns[-1].right) / 2 - first.size * 2 and first.left > second.left - first.size
        )
    stays_left = first.left > columns[0].right or first.right < second.left + (len(line) > 1) * second.width / 2
    return stays_left and (len(line) > 2 or line[-1].right < columns[-1].right + 4 * first.size)
