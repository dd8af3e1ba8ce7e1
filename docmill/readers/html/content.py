"""Decides which parts of a page are its content. To lose a manual's text is worse than to keep a menu."""

import re

from selectolax.lexbor import LexborHTMLParser

from docmill.readers.html.article import article
from docmill.readers.html.furniture import COMMENTS, is_extra, is_furniture, is_links
from docmill.readers.html.metadata import title as page_title
from docmill.readers.html.names import names
from docmill.readers.html.tables import lays_out
from docmill.readers.html.tree import BLOCKS, HEADINGS, Element

_ARTICLE = (
    'meta[property="og:type"][content=article i], meta[property^="article:"], .hentry, '
    "[itemtype$=Article], [itemtype$=BlogPosting], [itemprop=articleBody]"
)
_ARTICLE_DATA = re.compile(r'"@type"\s*:[\s\[]*"\w*(?:Article|BlogPosting)"')
# Manuals and forums call themselves articles too, but their lists of links and their replies are content.
_MANUAL_OR_THREAD = (
    "pre, a.headerlink, a.hash-link, "
    "[itemtype$=TechArticle], [itemtype$=DiscussionForumPosting], [itemtype$=QAPage], [itemtype$=FAQPage]"
)
_MANUAL_OR_THREAD_DATA = re.compile(r'"@type"\s*:[\s\[]*"(?:TechArticle|DiscussionForumPosting|QAPage)"')
_CONTENT = frozenset({"article", "blockquote", "figure", "section"})
_TEXT = frozenset({"code", "p", "pre", *HEADINGS})
# A page with this many scripts was saved from a site; one with fewer may be a plain document.
_SITE_SCRIPTS = 5


def main_content(page: LexborHTMLParser, body: Element) -> list[Element]:
    parents = _parents(body)
    title = _title(page, parents)
    is_article = _is_article(page)
    main = _declared_main(body, parents)
    core = _core(parents)
    if not main and len(page.tags("script")) >= _SITE_SCRIPTS:
        main = _common_ancestor(title, core, parents)

    # Whatever its name, an element is a wrapper if it holds the title, the main text or most of the page's prose.
    wrappers = {above for inner in (title, main) for above in _lineage(inner, parents)}
    if is_article:
        wrappers.update(_lineage(core, parents))
    half = body.prose / 2
    in_main: set[Element] = set()
    in_content: set[Element] = set()
    for element, parent in parents.items():
        if parent is main or parent in in_main:
            in_main.add(element)
        if parent is main or parent.tag in _CONTENT or parent in in_content:
            in_content.add(element)

    def unwanted(element: Element) -> bool:
        if element in wrappers or element.prose > half:
            return False
        if is_furniture(element, element in in_content):
            return True
        if is_article:
            return is_extra(element)
        beside_main = main is not None and element not in in_main and element.tag in BLOCKS
        return beside_main and (is_extra(element) or is_links(element))

    body.remove(unwanted, _holds_more_than_text)
    if is_article:
        # Here a picture's alternative text repeats the title or the caption. In a line it stands for a word.
        body.remove(lambda e: e.tag == "img", lambda e: e.tag != "table" and not (e.tag == "p" and e.size))
        return article(body, title)
    return [body] if body.size else []


def _is_article(page: LexborHTMLParser) -> bool:
    data = "".join(script.text() for script in page.css('script[type="application/ld+json"]'))
    if not (_ARTICLE_DATA.search(data) or page.css_first(_ARTICLE)):
        return False
    return not (_MANUAL_OR_THREAD_DATA.search(data) or page.css_first(_MANUAL_OR_THREAD))


def _holds_more_than_text(element: Element) -> bool:
    """Nothing is taken out of a sentence, code or a table of data."""
    if element.tag == "table":
        return lays_out(element)
    return element.tag not in _TEXT


def _parents(body: Element) -> dict[Element, Element]:
    """In the order of the page, down to its lines."""
    parents: dict[Element, Element] = {}

    def visit(parent: Element) -> None:
        for child in parent.elements():
            parents[child] = parent
            if child.tag not in _TEXT:
                visit(child)

    visit(body)
    return parents


def _lineage(element: Element | None, parents: dict[Element, Element]) -> list[Element]:
    lineage = []
    while element:
        lineage.append(element)
        element = parents.get(element)
    return lineage


def _title(page: LexborHTMLParser, parents: dict[Element, Element]) -> Element | None:
    """The heading that repeats most of the page's own title, or else the first `h1` that is no link."""
    own = page_title(page).lower()
    best, most = None, 0
    for element in parents:
        if element.tag in ("h1", "h2") and element.size:
            text = " ".join(element.text().lower().split())
            score = (len(text) if text in own and not is_links(element) else 0) + 15 * (element.tag == "h1")
            if is_links(element):
                score = len(text) if text in own and 2 * len(text) > len(own) else 0
            if score > most:
                best, most = element, score
    return best


def _declared_main(body: Element, parents: dict[Element, Element]) -> Element | None:
    mains = [element for element in parents if element.tag == "main" or element.get("role") == "main"]
    return max(mains, key=lambda element: element.size) if any(element.size for element in mains) else None


def _core(parents: dict[Element, Element]) -> Element | None:
    """The element whose own paragraphs hold the most prose, outside readers' comments."""
    prose: dict[Element, int] = {}
    for element, parent in parents.items():
        if element.tag in ("p", "pre"):
            prose[parent] = prose.get(parent, 0) + element.prose
        elif element.tag in BLOCKS:
            prose[element] = sum(len(child.strip()) for child in element.children if isinstance(child, str))
    for element in sorted(prose, key=prose.__getitem__, reverse=True)[:100]:
        if all(COMMENTS.isdisjoint(names(above)) or above.tag == "body" for above in _lineage(element, parents)[:4]):
            return element
    return None


def _common_ancestor(one: Element | None, other: Element | None, parents: dict[Element, Element]) -> Element | None:
    above = set(_lineage(one, parents))
    return next((element for element in _lineage(other, parents) if element in above), None)
