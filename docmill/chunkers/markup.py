"""Hides Markdown's markup without moving any character, so that one offset serves the shown and the embedded text."""

import html
import re
from collections.abc import Callable

from docmill.records import BlockKind, Parsed

HIDDEN = "\0"
"""Stands for a character of markup. Readers let none into a text."""

_TAGS = "a|b|i|u|s|p|br|hr|em|strong|sub|sup|kbd|span|div|img|center|details|summary|table|thead|tbody|tr|td|th"
_TARGET = r'\]\((?:<[^<>\n]*+>|(?:[^()\s]|\([^()\s]*+\))*+)(?:\ "[^"\n]*+")?\)'
_LABEL = r"(?:[^\[\]\\]|\\.|\[[^\[\]]*+\])*+"
# Every branch starts with a literal, so that the search skips plain text quickly, and none scans past a character
# that could start it again, so that the time is linear. A named group holds what stays.
_INLINE = re.compile(
    rf"""
      \\(?P<escaped>[!-/:-@\[-`{{-~\n])
    | ``(?<!```)(?P<quoted>(?:[^`]|`(?!`))++)`` | `(?P<code>[^`]++)`
    | !\[(?P<alt>{_LABEL}){_TARGET} | \[(?P<label>{_LABEL}){_TARGET}
    | \*\*\*(?P<both>[^\s*][^*]*+)(?<!\s)\*\*\*
    | \*\*(?P<strong>[^\s*](?:[^*]|\*(?!\*))*+)(?<!\s)\*\*
    | \*(?<![A-Za-z0-9*]\*)(?P<stressed>[^\s*][^*]*+)(?<![\s\\])\*
    | _(?<!\w_)(?P<slanted>[^\s_][^_]*+)(?<![\s\\])_(?!\w)
    | __(?<!\w__)(?P<heavy>[^\s_]++\ [^_]++)__(?!\w)
    | ~~(?P<struck>[^\s~][^~]*+)~~
    | <(?P<address>(?:https?://|mailto:)[^\s<>]++)>
    | <!--(?P<comment>[^<>]*?)--> | </?(?:{_TAGS})(?:\ [\w-]++=[^<>]*+|\ ?/)?>
    | &(?P<entity>\#?\w{{2,8}});
    | \.(?:\ ?\.){{3,}}+ | …(?:\ ?…)++ | ·(?:\ ?·){{3,}}+
    | ----++ | ====++ | ____++ | \*\*\*\*++ | ~~~~++ | ──++ | ━━++ | ══++
    """,
    re.VERBOSE,
)
_VERBATIM = frozenset(("escaped", "quoted", "code", "address"))
_MARKERS = re.compile(r"^[ \t]*+(?:>[ \t]*+|[-*+•][ \t]++)++", re.MULTILINE)
_DEFINITION = re.compile(r"^\[[^\[\]^\n]++\]: (?:https?://|[./#])\S*+$", re.MULTILINE)
_HEADING = re.compile(r"\A *#{1,6}(?= )| #+\Z|\n *[=-]+\Z")
_FENCE = re.compile(r"^[ \t>]*+(?:```|~~~)[`~]*+[\w+#-]*+", re.MULTILINE)
_DRAWN = re.compile(r"----++(?:\+-++)*+|====++|──++")
_DELIMITER_ROW = re.compile(r"\n[ |:]*+-[-|: ]*+(?=\n|\Z)")
_SPACES = re.compile(r"  +")
_BREAKS = re.compile(r"\n\s+")


def masked(parsed: Parsed) -> str:
    """The text at its own length, with `HIDDEN` or a space for each character of markup."""
    text, at = parsed.text, 0
    parts: list[str] = []
    for block in parsed.blocks:
        parts += (text[at : block.start], _MASKS[block.kind](text[block.start : block.end]))
        at = block.end
    text = "".join((*parts, text[at:]))
    # Python parts words at these control characters, but some tokenizers delete them and weld the words.
    for control in "\v\f\x1c\x1d\x1e\x1f\x85":
        text = text.replace(control, " ")
    return text


def visible(piece: str) -> str:
    """A piece of a masked text as an embedder should read it."""
    piece = piece.replace(HIDDEN, "").strip()
    if "  " in piece:
        piece = _SPACES.sub(" ", piece)
    return _BREAKS.sub("\n", piece).replace(" \n", "\n") if "\n" in piece else piece


def _hide(match: re.Match[str]) -> str:
    return HIDDEN * (match.end() - match.start())


def _blank(match: re.Match[str]) -> str:
    return " ".rjust(match.end() - match.start(), HIDDEN)


def _unmark(match: re.Match[str]) -> str:
    kind = match.lastgroup
    if kind is None:
        return _blank(match)
    if kind == "entity":
        return html.unescape(match[0]).ljust(len(match[0]), HIDDEN)
    start, end = match.span(kind)
    kept = match[kind] if kind in _VERBATIM else _inline(match[kind])
    return HIDDEN * (start - match.start()) + kept + HIDDEN * (match.end() - end)


def _inline(text: str) -> str:
    return _INLINE.sub(_unmark, text)


def _marked(text: str) -> str:
    return _inline(_MARKERS.sub(_hide, text))


def _table(text: str) -> str:
    rows = _inline(_DELIMITER_ROW.sub(_hide, text, count=1).replace("\\|", "\\\1"))
    # A bar is a token, and a sparse table is mostly bars. Numbers in neighbouring cells stay apart by their spaces.
    return rows.replace("\n|", "\n" + HIDDEN).replace("|", " ").replace("\\\1", HIDDEN + "|")


_MASKS: dict[BlockKind, Callable[[str], str]] = {
    "heading": lambda text: _inline(_HEADING.sub(_hide, text)),
    "paragraph": lambda text: _inline(_DEFINITION.sub(_hide, text) if text.startswith("[") else text),
    "figure": _inline,
    "list_item": _marked,
    "quote": _marked,
    "code": lambda text: _DRAWN.sub(_blank, _FENCE.sub(_hide, text)),
    "table": _table,
    "rule": lambda text: HIDDEN * len(text),
}
