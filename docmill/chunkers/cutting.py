"""Cuts a span that is too long: breaks it into pieces that fit, then closes the weakest gaps between them first.

Whether a gap stays open depends only on the text near it. Filling chunks from the left would instead move every
later boundary after an edit, and all those chunks would be embedded again.
"""

import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise
from zlib import crc32

from docmill.chunkers.layout import LONGEST_TOKEN, Layout
from docmill.chunkers.markup import HIDDEN
from docmill.records import Block

# How strongly a gap parts two pieces, from the first to be closed to the last.
_LETTER, _WORD, _CLAUSE, _WRAP, _SENTENCE, _LINE, _STANZA, _CAPTION, _ITEM, _BLOCK, _PAGE, _HEADING = range(12)

_CLOSERS = r"[\"'”’»)\]）」』】》\0]*+"
_ABBREVIATIONS = "".join(
    rf"(?<!\b(?:{words})\.)"
    for words in ("[A-Z]", "Mr|Ms|Dr|St|No|vs|al|cf", r"Mrs|Fig|Inc|Ltd|Sec|Vol|e\.g|i\.e", "Prof|Corp")
)
_GAPS = {
    _STANZA: re.compile(r"\n[ \t]*+\n\s*+"),
    _LINE: re.compile(r"\n\s*+"),
    _SENTENCE: re.compile(
        rf"[.!?…。！？｡।॥؟۔።։။។](?:(?<=[.!?…]){_ABBREVIATIONS}(?<!\n\d\.){_CLOSERS}\s++(?![a-z])"
        rf"|(?<![.!?…])[。！？]*+{_CLOSERS}\s*+)"
    ),
    # Text that is all in lower case still has sentences, though the rule above cannot tell them from abbreviations.
    _WRAP: re.compile(rf"[.!?]{_CLOSERS}\s++|\n\s*+"),
    _CLAUSE: re.compile(rf"[,;:]{_CLOSERS}\s++|[，；：、،]\s*+"),
    _WORD: re.compile(r"\s++"),
}
_PROSE = (_STANZA, _SENTENCE, _WRAP, _CLAUSE, _WORD)
_ROWS = (_STANZA, _LINE, _SENTENCE, _CLAUSE, _WORD)

Piece = tuple[int, int, int, int, int]
"""Start, end, tokens, the tokens of its lead, and the strength of the gap before it."""


def cut(layout: Layout, start: int, end: int, spare: int) -> Iterator[tuple[int, int, int | None]]:
    """Spans that hold all but white space of this one, each with the sum of its pieces' and its lead's tokens."""
    pieces = list(_pieces(layout, start, end))
    starts, ends, tokens, leads, gaps = map(list, zip(*pieces, strict=True))
    limit, text = layout.limit - spare, layout.text
    # Among equal gaps a hash of the text decides, since a position would change with every edit above it.
    ranks = [
        gap << 32 | crc32(text[at : min(to, at + 48)].encode()) for at, to, gap in zip(starts, ends, gaps, strict=True)
    ]
    # Of each run of joined pieces, the first knows the last and holds the tokens, and the last knows the first.
    first_of, last_of = list(range(len(pieces))), list(range(len(pieces)))
    for right in sorted(range(1, len(pieces)), key=ranks.__getitem__):
        left = first_of[right - 1]
        if leads[left] + tokens[left] + tokens[right] > limit:
            continue
        if gaps[right] >= _HEADING and min(tokens[left], tokens[right]) > limit // 4:
            continue
        tokens[left] += tokens[right]
        last_of[left] = last_of[right]
        first_of[last_of[right]] = left
    first = 0
    while first < len(pieces):
        yield starts[first], ends[last_of[first]], leads[first] + tokens[first]
        first = last_of[first] + 1


def _pieces(layout: Layout, start: int, end: int) -> Iterator[Piece]:
    first, last = layout.block_at(start), layout.block_at(end - 1)
    previous, carried = layout.blocks[first], 0
    for index in range(first, last + 1):
        block = layout.blocks[index]
        at = start if index == first else block.start
        to = end if index == last else block.end
        # A block leaves room for the headings right above it, so that they never stand alone or end a chunk.
        reserve = carried if carried <= layout.limit // 2 else 0
        gap = _CAPTION if carried else _gap(previous, block)
        levels = _ROWS if block.kind in ("code", "table") else _PROSE
        pieces = _broken(layout, index, at, to, -1 if reserve else gap, levels, reserve)
        yield from pieces
        previous = block
        carried = (carried or pieces[0][3]) + sum(piece[2] for piece in pieces) if block.kind == "heading" else 0


def _gap(previous: Block, block: Block) -> int:
    if block.kind == "heading":
        return _HEADING + max(0, 8 - len(block.headings))
    if block.continues:
        return _LINE
    if block.page != previous.page or previous.kind == "rule":
        return _PAGE
    if block.kind == previous.kind == "list_item":
        return _ITEM
    introduced = previous.kind == "paragraph" and block.kind in ("code", "table", "list_item")
    return _ITEM if introduced else _BLOCK


def _broken(
    layout: Layout, index: int, start: int, end: int, gap: int, levels: tuple[int, ...], reserve: int
) -> list[Piece]:
    """The span whole if it fits, or else broken at the strongest kind of gap that it has."""
    lead = layout.lead(index, start).tokens
    room = layout.limit - max(lead, reserve)
    tokens = layout.weigh(layout.plain(start, end))
    if tokens <= room or end - start == 1:
        return [(start, end, tokens, lead, gap)]
    cuts: list[int] = []
    while levels and not cuts:
        level, levels = levels[0], levels[1:]
        cuts = [match.end() for match in _GAPS[level].finditer(layout.masked, start, end) if match.end() < end]
    if not cuts:
        level, cuts = _LETTER, _within_word(layout.masked, start, end, min(room / tokens / 2, 0.5), room)
    pieces: list[Piece] = []
    for at, to in pairwise((start, *cuts, end)):
        pieces += _broken(layout, index, at, to, level if pieces else gap, levels, 0 if pieces else reserve)
    return pieces


def _within_word(text: str, start: int, end: int, share: float, room: int) -> list[int]:
    """Even cuts of a run with no gaps, which spare markup, accents and joined emoji where they can."""
    step = max(1, min(int((end - start - text.count(HIDDEN, start, end)) * share), room * LONGEST_TOKEN))
    cuts, at = [], start + step
    while at < end:
        while at < end - 1 and text[at] == HIDDEN:
            at += 1
        at = next((near for near in range(at, min(at + 16, end)) if not _clings(text, near)), at)
        cuts.append(at)
        at += step
    return cuts


def _clings(text: str, at: int) -> bool:
    return unicodedata.category(text[at]) in ("Mn", "Mc", "Me", "Sk") or "\u200d" in text[at - 1 : at + 1]
