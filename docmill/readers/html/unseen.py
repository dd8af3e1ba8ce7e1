"""Removes what a page does not show."""

import re

from selectolax.lexbor import LexborNode

from docmill.readers.html.names import names
from docmill.readers.html.tree import Element, tree

_HIDING_STYLE = re.compile(r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.IGNORECASE)
# Labels for screen readers, and the drawn twin of a formula whose source is read instead.
_HIDING_CLASSES = frozenset({"katex-html", "screen-reader-text", "sr-only", "visually-hidden", "visuallyhidden"})
_FOLDS = frozenset(
    {"accordion", "answer", "collapse", "collapsible", "expand", "faq", "mathml", "slide", "tab", "tabs"}
)
_PERMALINKS = ("¶", "#", "§", "🔗", "↩", "\u200b", "\uf0c1")
# Hidden labels and pop-ups are short. Paragraphs with this much prose are a section that a script unfolds.
_FOLDED_PROSE = 160


def shown(node: LexborNode) -> Element:
    """What holds most of the text stays, hidden or not: a script would have shown it."""
    root = tree(node)
    half = root.size / 2
    root.remove(lambda element: _unseen(element) and element.size <= half, lambda element: element.tag != "pre")
    return root


def _unseen(element: Element) -> bool:
    attributes = element.attributes
    if not attributes:
        return element.tag == "noscript"
    if element.tag == "a" and element.size < 5 and element.text().strip() in _PERMALINKS:
        return True
    if "hidden" in attributes or ("style" in attributes and _HIDING_STYLE.search(element.get("style"))):
        return not _waits_for_a_click(element)
    return "class" in attributes and not _HIDING_CLASSES.isdisjoint(element.get("class").split())


def _waits_for_a_click(element: Element) -> bool:
    if element.get("role") in ("tabpanel", "region") or element.get("hidden") == "until-found":
        return True
    if not _FOLDS.isdisjoint(names(element)):
        return True
    tags = {inner.tag for inner in element.descendants()}
    return "pre" in tags or (element.prose > _FOLDED_PROSE and not tags.isdisjoint(("li", "p", "td")))
