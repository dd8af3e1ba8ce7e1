"""A user's CSS selector, by Beautiful Soup. Its selectors can also choose by text: `h2:-soup-contains("Fees") + p`."""

from bs4 import BeautifulSoup
from selectolax.lexbor import LexborHTMLParser, LexborNode

from docmill.readers.html.tree import outermost

_NUMBER = "data-docmill-element"


def select(page: LexborHTMLParser, selector: str) -> list[LexborNode]:
    """The outermost matches. The soup is made of the parsed page, so it has the tree that a browser shows."""
    nodes = page.css("*")
    for number, node in enumerate(nodes):
        node.attrs[_NUMBER] = str(number)
    matches = BeautifulSoup(page.html or "", "html.parser").select(selector)
    # What a <template> holds is no part of the page, and has no number.
    return outermost([nodes[int(str(match[_NUMBER]))] for match in matches if match.has_attr(_NUMBER)])
