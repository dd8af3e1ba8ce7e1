"""Decides which parts of a page are its content. To lose a manual's text is worse than to keep a menu."""

from selectolax.lexbor import LexborHTMLParser

from docmill.readers.html.article import article
from docmill.readers.html.furniture import is_afterword, is_extra, is_furniture, is_links
from docmill.readers.html.landmarks import TEXT, Landmarks
from docmill.readers.html.tables import lays_out
from docmill.readers.html.tree import BLOCKS, Element

_CONTENT = frozenset({"article", "blockquote", "figure", "section"})


def main_content(page: LexborHTMLParser, body: Element) -> list[Element]:
    """Prunes `body` and returns the parts to read: none, if all of it looks like furniture."""
    marks = Landmarks(page, body)
    # Whatever its name, an element is a wrapper if it holds the title, the main text or most of the page's prose.
    wrappers = {around for mark in (marks.title, marks.main, marks.core) for around in marks.lineage(mark)}
    half = body.prose / 2
    in_main: set[Element] = set()
    in_content: set[Element] = set()
    for element, parent in marks.parents.items():
        if parent is marks.main or parent in in_main:
            in_main.add(element)
        if parent is marks.main or parent.tag in _CONTENT or parent in in_content:
            in_content.add(element)

    def unwanted(element: Element) -> bool:
        if element in wrappers or not element.size:
            return False
        if element.prose > half:
            return marks.is_article and marks.core is not None and is_afterword(element)
        if is_furniture(element, element in in_content):
            return True
        if marks.is_article:
            return is_extra(element)
        beside_main = marks.main is not None and element not in in_main and element.tag in BLOCKS
        return beside_main and (is_extra(element) or is_links(element))

    body.remove(unwanted, _holds_more_than_text)
    if not body.size:
        return []
    return article(body, marks) if marks.is_article else [body]


def _holds_more_than_text(element: Element) -> bool:
    """Nothing is taken out of a sentence, code or a table of data."""
    return lays_out(element) if element.tag == "table" else element.tag not in TEXT
