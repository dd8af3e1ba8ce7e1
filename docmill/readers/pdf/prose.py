"""Groups a page's text into headings, paragraphs, list items and code, in liteparse's reading order."""

import re
from itertools import groupby, pairwise, zip_longest

from docmill.readers.pdf.lines import ENTRY, columns_in, join_entries, line_of
from docmill.readers.pdf.page import Layer, Page, Piece, Span, rows_of, usual_size
from docmill.readers.pdf.tables import take_tables
from docmill.readers.pdf.text import CAPTION, UNSPACED, is_mono
from docmill.records import BlockKind

BULLET = re.compile(r"[•●○◦▪■□‣⁃∙·➢⮚►✓] *|[-–*] +")
_NUMBER = re.compile(r"\(?(?:\d{1,3}|[a-z]|[ivx]{1,4})[.)] ")


def lay_out(layer: Layer) -> Page:
    join_entries(layer)
    tables = take_tables(layer)
    blocks = groupby(sorted(layer.spans, key=lambda span: span.block), lambda span: span.block)
    lines = [line_of(row) for _, spans in blocks for column in columns_in(list(spans)) for row in rows_of(column)]
    body = usual_size(lines)
    steps = [b.y - a.y for a, b in pairwise(lines) if a.width > 10 * body and 0.8 * body < b.y - a.y < 3 * body]
    leading = sorted(steps)[len(steps) // 3] / body if steps else 1.2
    pieces: list[Piece] = []
    for line in lines:
        if pieces and _carries_on(pieces[-1], line, leading):
            pieces[-1].lines.append(line)
        else:
            pieces.append(Piece(*line.edges, _kind(line), [line]))
    for piece in pieces:
        piece.fit(piece.lines)
    for block, table in sorted(tables, key=lambda found: (found[0], found[1].top)):
        after = (i for i, p in enumerate(pieces) if p.lines and (p.lines[0].block, p.top) > (block, table.top))
        pieces.insert(next(after, len(pieces)), table)
    for piece, following in zip_longest(pieces, pieces[1:]):
        if piece.lines:
            _settle(piece, following, body)
    layer.page.pieces = pieces
    return layer.page


def _kind(line: Span) -> BlockKind:
    if line.hint == ENTRY:
        return "paragraph"
    if line.mono and line.hint != "heading":
        return "code"
    if BULLET.match(line.text) or (line.hint == "list_item" and _NUMBER.match(line.text)):
        return "list_item"
    if line.hint == "heading" and not (line.text[0] == "(" and line.text[-1] == ")"):
        return "heading"
    return "paragraph"


def _carries_on(piece: Piece, line: Span, leading: float) -> bool:
    last, kind = piece.lines[-1], _kind(line)
    step, size = line.y - last.y, max(last.size, line.size)
    # A line has the size of its first word, and words of code are set smaller.
    alike = abs(last.size - line.size) <= (0.25 if is_mono(last.font) != is_mono(line.font) else 0.15) * size
    if ENTRY in (last.hint, line.hint) or not alike or step < -size:
        return False
    if piece.kind == kind == "code":
        return step < 2.6 * size
    if step > (max(leading * 1.2, 1.6) if piece.kind == "heading" else leading * 1.2) * size:
        return False
    if last.shared_width(line) < 0 and step > 0.5 * size:
        return False
    if "heading" in (piece.kind, kind) and not (last.hint == line.hint and piece.kind == "list_item"):
        if piece.kind == kind:
            return last.font == line.font or line.text[0].islower()
        return piece.kind == "heading" and line.text[0].islower() and step < leading * 1.1 * size and not line.mono
    if kind == "list_item" or (piece.kind == "code" and not line.text[0].islower()):
        return False
    if line.text[0].islower() or step < 0.5 * size:
        return True
    ended = last.text[-1] in ".:!?。：！？" or last.bold != line.bold
    # A line ends a paragraph if the next word would have fitted on it, or if the next line is indented.
    word = 1 if UNSPACED.match(line.text) else len(line.text.split(" ", 1)[0]) / 2
    room = max(line.right, piece.lines[0].right) - last.right - size * (word + 1.5)
    if UNSPACED.match(line.text) and room > 0:
        return False
    indented = line.left - last.left > 0.8 * size and piece.kind != "list_item"
    return not (ended and (room > 0 or indented or last.block != line.block))


def _settle(piece: Piece, following: Piece | None, body: float) -> None:
    """Corrects the kind that a piece took from its first line."""
    lines, first = piece.lines, piece.lines[0]
    text = " ".join(line.text for line in lines)
    titular = len(text) <= 200 and any(map(str.isalpha, text)) and not CAPTION.match(text) and text[-1] not in ",;"
    if piece.kind == "code" and not all(line.mono for line in lines):
        piece.kind = "paragraph"
    elif piece.kind == "heading":
        runs_on = lines[-1].hint != "heading" and (len(lines) > 2 or text[-1] == "." or first.bold > lines[-1].bold)
        plain = text[0].islower() or (not first.bold and first.size < 1.05 * body)
        if not titular or runs_on or (plain and text[-1] == "."):
            piece.kind = "paragraph"
    elif piece.kind == "paragraph" and titular and following and _looks_like_a_title(piece, following, body):
        piece.kind = "heading"


def _looks_like_a_title(piece: Piece, following: Piece, body: float) -> bool:
    """A few words in large or bold type, straight above other text."""
    first, text = piece.lines[0], " ".join(line.text for line in piece.lines)
    if len(piece.lines) > 3 or len(text) > 130 or first.hint == ENTRY or re.search(r"^[a-z(]|[=^@]|[.:。]$", text):
        return False
    if not (piece.y < following.top < piece.bottom + 3 * first.size and following.shared_width(piece) > 0):
        return False
    bold = all(line.bold for line in piece.lines) and not (following.lines and following.lines[0].bold)
    return first.size > (0.95 if bold else 1.35) * body
