"""The places where a text may be cut, and how strongly each parts what lies on its two sides."""

import re
import unicodedata
from functools import cache

from docmill.chunkers.markup import HIDDEN
from docmill.records import Block

# From the weakest to the strongest. A heading is stronger the higher its level.
BOUND, LETTER, WORD, CLAUSE, WRAP, SENTENCE, LINE, STANZA, ITEM, BLOCK, PAGE, HEADING = range(12)
IN_PROSE = (STANZA, SENTENCE, WRAP, CLAUSE, WORD)
IN_ROWS = (STANZA, LINE, SENTENCE, CLAUSE, WORD)

_CLOSERS = r"[\"'”’»)\]）」』】》\0]*+"
_ABBREVIATIONS = "".join(
    rf"(?<!\b(?:{words})\.)"
    for words in ("[A-Z]", "Mr|Ms|Dr|St|No|vs|al|cf", r"Mrs|Fig|Inc|Ltd|Sec|Vol|e\.g|i\.e", "Prof|Corp")
)
_SPACED_END = rf"(?<=[.!?…])(?=\W){_ABBREVIATIONS}(?<![\n\0]\d\.)(?<!^\d\.){_CLOSERS}\s++(?![a-z])"
_OTHER_END = rf"(?<![.!?…])[。！？]*+{_CLOSERS}\s*+"
_PATTERNS = {
    STANZA: r"\n[ \t]*+\n\s*+",
    LINE: r"\n\s*+",
    SENTENCE: rf"[.!?…。！？｡।॥؟۔።։။។](?:{_SPACED_END}|{_OTHER_END})",
    # Text that is all in lower case has sentences too, though the rule above cannot tell them from abbreviations.
    WRAP: rf"[.!?]{_CLOSERS}\s++|\n\s*+",
    CLAUSE: rf"[,;:]{_CLOSERS}\s++|[，；：、،]\s*+",
    WORD: r"\s++",
}
_SENTENCE_ENDS = frozenset(".!?。！？\"'”’)）")


def between(previous: Block, block: Block, text: str) -> int:
    if block.kind == "heading":
        return HEADING + max(0, 8 - len(block.headings))
    if block.continues:
        return LINE if block.kind in ("code", "table") else WRAP
    if block.page != previous.page or previous.kind == "rule":
        return PAGE
    if previous.kind == "paragraph":
        # A term belongs with its definition, and a lead-in with the list, table or code that it announces.
        announces = block.kind in ("code", "table", "list_item") or text[previous.end - 1] not in _SENTENCE_ENDS
        return ITEM if announces else BLOCK
    return ITEM if block.kind == previous.kind == "list_item" else BLOCK


def within(masked: str, start: int, end: int, strength: int) -> list[int]:
    """The offsets at which text goes on after a gap of this strength."""
    return [after for match in _pattern(strength).finditer(masked, start, end) if (after := match.end()) < end]


def within_word(masked: str, start: int, end: int, step: int) -> list[int]:
    """Even cuts of a run with no gaps, which spare markup, accents and joined emoji where they can."""
    cuts, at = [], start + step
    while at < end:
        while at < end - 1 and masked[at] == HIDDEN:
            at += 1
        at = next((near for near in range(at, min(at + 16, end)) if not _clings(masked, near)), at)
        cuts.append(at)
        at += step
    return cuts


def _clings(text: str, at: int) -> bool:
    return unicodedata.category(text[at]) in ("Mn", "Mc", "Me", "Sk") or "\u200d" in text[at - 1 : at + 1]


@cache
def _pattern(strength: int) -> re.Pattern[str]:
    return re.compile(_PATTERNS[strength])
