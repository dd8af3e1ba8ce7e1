"""The words in an element's class and id, which are all that most pages say about what it is."""

import re
from functools import lru_cache

from docmill.readers.html.tree import HEADINGS, Element

_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# `has-sidebar` and `tag-social-media` describe the element; they do not say what it is.
_DESCRIBING = frozenset({"category", "has", "is", "no", "tag", "with", "without"})


def names(element: Element) -> frozenset[str]:
    words = _words(element.get("class"))
    if "id" not in element.attributes or element.tag in HEADINGS:
        return words
    # An id that was made from a section's heading is its topic: a chapter on menus is no menu.
    own = _words(element.get("id"))
    heading = next((child for child in element.elements()[:3] if child.tag in HEADINGS), None)
    return words if heading and own == _words(heading.text()) else words | own


@lru_cache(maxsize=4096)
def _words(text: str) -> frozenset[str]:
    words: set[str] = set()
    for name in text.split():
        for word in map(str.lower, _WORDS.findall(name)):
            if word in _DESCRIBING:
                break
            words.add(word)
    return frozenset(words)
