"""The text of elements within a line. Links keep their words and emphasis is dropped: markup only costs tokens."""

import re

from docmill.readers.html.tree import BLOCKS, Element

BREAK = "\x00"
"""Stands for `<br>` until white space is collapsed. The parser lets none through."""
CODE = frozenset({"code", "kbd", "samp", "tt"})
_STRUCK = frozenset({"del", "s", "strike"})
_CONTROLS = frozenset({"button", "input", "label", "option", "select"})
MARKED = CODE | _STRUCK | _CONTROLS | {"br", "img", "sup"}
"""Inline elements that are more than their children's text."""
_EXPONENT = re.compile(r"(?!(?:st|nd|rd|th|TM|e|er|re)$)[-+−]?\w")
_FILE_NAME = re.compile(r"\.(?:gif|jpe?g|png|svg|webp)$|^image$", re.IGNORECASE)
_BACKTICKS = re.compile("`+")


def inline(element: Element, marks: bool = True) -> str:
    """Its white space is not yet collapsed. Without `marks` it is plain text, as a heading's path needs."""
    tag = element.tag
    if tag == "br":
        return BREAK
    if tag in ("img", "input"):
        return f" {_label(element)} " if _label(element) else ""
    if tag == "option" and "selected" not in element.attributes:
        return ""
    inner = marks and tag not in CODE
    text = "".join([child if isinstance(child, str) else inline(child, inner) for child in element.children])
    if tag in BLOCKS:
        return f"{BREAK}{text}{BREAK}"
    if tag not in MARKED or not (words := text.strip()):
        return text
    if tag == "sup":
        return f"^{text}" if _EXPONENT.match(words) else text
    if tag in _CONTROLS:
        return f" {text} "
    if not marks:
        return text
    if tag in _STRUCK:
        return text.replace(words, f"~~{words}~~")
    ticks = "`" * (max(map(len, _BACKTICKS.findall(words)), default=0) + 1)
    return text.replace(words, f"`{words}`" if ticks == "`" else f"{ticks} {words} {ticks}")


def one_line(text: str) -> str:
    return " ".join(visible(text).replace(BREAK, " ").split())


def visible(text: str) -> str:
    """Soft hyphens and zero-width spaces only say where a line may break, and would split words for search."""
    return text if text.isascii() else text.replace("\xad", "").replace("\u200b", "").replace("\ufeff", "")


def _label(element: Element) -> str:
    if element.tag == "img":
        return "" if _FILE_NAME.search(element.get("alt")) else element.get("alt")
    kind = element.get("type").lower()
    if kind in ("checkbox", "radio"):
        return "[x]" if "checked" in element.attributes else "[ ]"
    return "" if kind in ("button", "hidden", "image", "password", "reset", "submit") else element.get("value")
