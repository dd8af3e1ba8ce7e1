"""Removes what a publisher sets into an article's text: pointers to other pages, photographs, repeats."""

import re
from collections.abc import Callable

from docmill.readers.html.furniture import is_links
from docmill.readers.html.names import names
from docmill.readers.html.tree import HEADINGS, Element

SENTENCE = 80
"""Bytes. A shorter line may be only a label."""
_TEASER = 500
_LONGEST_PHOTO_CAPTION = 300
_NUMBERED = re.compile(r"\s*[^\W\d]+\.?\s?\d+[a-z]?\s*[.:|：–—-]|\s*(?:fig|tab|abb|图|表|図)\w*\.?\s?\d", re.IGNORECASE)
_ADDRESS = re.compile(r"https?://|www\.")
_POINTERS = frozenset({"article", "div", "p", "section", "ul"})


def remove_pictures(body: Element) -> None:
    """Here alternative text repeats the title or the caption. Only in a line does it stand for a word."""
    body.remove(lambda e: e.tag == "img", lambda e: e.tag != "table" and not (e.tag == "p" and e.size))


def remove_asides(text: Element) -> None:
    seen: set[str] = set()

    def repeats(element: Element) -> bool:
        if element.tag != "p" or element.size < SENTENCE:
            return False
        known = len(seen)
        seen.add(element.text().strip())
        return len(seen) == known

    for kind in (is_teaser, is_photo_caption, _points_away):
        _remove_if_few(text, kind)
    text.remove(repeats, _holds_lines)


def is_teaser(element: Element) -> bool:
    """A few lines under a heading that links to another page."""
    if element.size > _TEASER or not element.linked or element.tag not in ("article", "div", "li", "section"):
        return False
    return any(inner.tag in HEADINGS and is_links(inner) for inner in element.descendants())


def is_photo_caption(element: Element) -> bool:
    """A numbered or long caption explains a figure, and is part of the text."""
    if element.size > _LONGEST_PHOTO_CAPTION or not (element.tag == "figcaption" or "caption" in names(element)):
        return False
    return not _NUMBERED.match(element.text())


def _points_away(element: Element) -> bool:
    """Headlines of other pages. A short link or a bare address is more often a source or an offer."""
    is_headline = element.tag in _POINTERS and element.linked > SENTENCE / 2 and is_links(element)
    return is_headline and not _ADDRESS.search(element.text())


def _remove_if_few(text: Element, kind: Callable[[Element], bool]) -> None:
    """Where they are much of the text they are its matter, as in a list of the year's best books or a photo essay."""
    found: set[Element] = set()
    waiting = text.elements()
    while waiting:
        if kind(element := waiting.pop()):
            found.add(element)
        elif _holds_lines(element):
            waiting += element.elements()
    if found and sum(element.size for element in found) < text.size / 3:
        text.remove(found.__contains__, _holds_lines)


def _holds_lines(element: Element) -> bool:
    return element.tag not in ("blockquote", "p", "table")
