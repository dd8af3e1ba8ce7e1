"""Cuts a span that is too long: breaks it into pieces that fit, then closes the weakest gaps between them first.

Whether a gap stays open depends only on the text near it. Filling chunks from the left would instead move every
later boundary after an edit, and all those chunks would be embedded again.
"""

from collections.abc import Iterator
from itertools import pairwise
from zlib import crc32

from docmill.chunkers import gaps
from docmill.chunkers.layout import LONGEST_TOKEN, Layout, Span
from docmill.chunkers.markup import HIDDEN

Fitted = tuple[int, int, str]
"""A start, an end, and the text to embed."""
Piece = tuple[int, int, int, int, int]
"""Start, end, tokens, the tokens of its lead, and the strength of the gap before it."""

# Prose has about four characters to a token. Trying a span with many more would only tokenize it twice.
_PROMISING = 6


def fit(layout: Layout, start: int, end: int, margin: int = 0) -> Iterator[Fitted]:
    """Spans that fit and that hold all of this one but white space.

    One that starts at a cut with no white space leaves `margin` tokens free, where its pieces allow.
    """
    start, end = layout.trimmed(start, end)
    if start >= end:
        return
    if end - start <= layout.limit * _PROMISING and (plain := layout.if_fitting(start, end)):
        yield start, end, plain
    else:
        yield from _cut(layout, start, end, layout.limit, margin)


def _cut(layout: Layout, start: int, end: int, limit: int, margin: int) -> Iterator[Fitted]:
    pieces = _pieces(layout, start, end)
    exact = layout.ruler.additive and all(piece[4] != gaps.LETTER for piece in pieces)
    for span in _joined(pieces, layout.text, limit, margin):
        at, to = layout.trimmed(*span)
        if at >= to:
            continue
        if plain := layout.embedded(at, to) if exact else layout.if_fitting(at, to):
            yield at, to, plain
        elif limit > 0:
            # With most tokenizers pieces can count for more once joined, so these get less room.
            yield from _cut(layout, at, to, limit - max(1, layout.limit // 8), margin)
        elif to - at > 1:
            yield from fit(layout, at, (at + to) // 2)
            yield from fit(layout, (at + to) // 2, to)
        else:
            yield at, to, layout.text[at]


def _joined(pieces: list[Piece], text: str, limit: int, margin: int) -> Iterator[Span]:
    starts, ends, tokens, leads, strengths = map(list, zip(*pieces, strict=True))
    # Among equal gaps a hash of the text decides, since a position would change with every edit above it.
    ranks = [gap << 32 | crc32(text[at : at + 32].encode()) for at, gap in zip(starts, strengths, strict=True)]
    for index, gap in enumerate(strengths):
        if gaps.CLAUSE <= gap <= gaps.SENTENCE and not text[starts[index] - 1].isspace():
            leads[index] += margin
    strengths = [gaps.HEADING, *strengths[1:], gaps.HEADING]
    # Of each run of joined pieces, the first knows the last and holds the tokens, and the last knows the first.
    first_of, last_of = list(range(len(pieces))), list(range(len(pieces)))
    for right in sorted(range(1, len(pieces)), key=ranks.__getitem__):
        left, last = first_of[right - 1], last_of[right]
        if leads[left] + tokens[left] + tokens[right] > limit:
            continue
        if strengths[right] >= gaps.HEADING and tokens[left] and tokens[right]:
            # Only a whole small section crosses a heading. The end of a long one would mislabel what follows it.
            small = tokens[left] <= limit // 4 or (tokens[right] <= limit // 4 and strengths[last + 1] >= gaps.HEADING)
            if not small or strengths[left] < gaps.HEADING:
                continue
        tokens[left] += tokens[right]
        last_of[left], first_of[last] = last, left
    first = 0
    while first < len(pieces):
        yield starts[first], ends[last_of[first]]
        first = last_of[first] + 1


def _pieces(layout: Layout, start: int, end: int) -> list[Piece]:
    first, last = layout.block_at(start), layout.block_at(end - 1)
    pieces: list[Piece] = []
    previous, headed = layout.blocks[first], 0
    for index in range(first, last + 1):
        block, known = layout.blocks[index], len(pieces)
        # A block is bound to the headings right above it and leaves room for them, so they never end a chunk.
        gap = gaps.BOUND if headed else gaps.between(previous, block, layout.text)
        levels = gaps.IN_ROWS if block.kind in ("code", "table") else gaps.IN_PROSE
        at, to = start if index == first else block.start, end if index == last else block.end
        _break(pieces, layout, index, at, to, gap, levels, headed)
        if block.kind == "heading":
            headed = (headed or pieces[known][3]) + sum(piece[2] for piece in pieces[known:])
        if block.kind != "heading" or headed > layout.limit // 2:
            headed = 0
        previous = block
    return pieces


def _break(
    pieces: list[Piece], layout: Layout, index: int, start: int, end: int, gap: int, levels: tuple[int, ...], spare: int
) -> None:
    """Adds the span whole if it fits, or else broken at the strongest kind of gap that it has."""
    lead = layout.lead(index, start).tokens
    room = layout.limit - (spare if spare > lead else lead)
    tokens = layout.weigh_span(start, end)
    if tokens <= room or end - start == 1:
        pieces.append((start, end, tokens, lead, gap))
        return
    cuts: list[int] = []
    while levels and not cuts:
        level, levels = levels[0], levels[1:]
        cuts = gaps.within(layout.masked, start, end, level)
    if not cuts:
        shown = end - start - layout.masked.count(HIDDEN, start, end)
        step = max(1, min(shown * room // tokens, room * LONGEST_TOKEN) // 2)
        level, cuts = gaps.LETTER, gaps.within_word(layout.masked, start, end, step)
    for at, to in pairwise((start, *cuts, end)):
        _break(pieces, layout, index, at, to, gap, levels, spare)
        gap, spare = level, 0
