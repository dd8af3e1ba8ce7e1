"""Where a page's title and text lie, and what kind of page it says that it is."""

import re

from selectolax.lexbor import LexborHTMLParser

from docmill.readers.html.furniture import is_afterword, is_links
from docmill.readers.html.metadata import title
from docmill.readers.html.tree import BLOCKS, HEADINGS, Element

TEXT = frozenset({"code", "p", "pre", *HEADINGS})
PARAGRAPH = 160
"""The least prose, in bytes, that can be a page's main text."""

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
# A page with this many scripts was saved from a site; one with fewer may be a plain document.
_SITE_SCRIPTS = 5


class Landmarks:
    def __init__(self, page: LexborHTMLParser, body: Element) -> None:
        self.parents: dict[Element, Element] = {}
        """In the order of the page, down to its lines."""
        self._visit(body)
        self.is_article = _is_article(page)
        self.title = self._title(title(page).lower())
        mains = [e for e in self.parents if e.size and (e.tag == "main" or e.get("role") == "main")]
        self.main = max(mains, key=lambda element: element.size, default=None)
        """The element that the page calls its main one, or on a site's page the one around its title and core."""
        guess_main = not self.main and len(page.tags("script")) >= _SITE_SCRIPTS
        self.core = self._core() if self.is_article or guess_main else None
        """The element whose own paragraphs hold the most prose."""
        if guess_main:
            around_title = set(self.lineage(self.title))
            self.main = next((element for element in self.lineage(self.core) if element in around_title), None)

    def lineage(self, element: Element | None) -> list[Element]:
        """The element and all that are around it."""
        lineage = []
        while element:
            lineage.append(element)
            element = self.parents.get(element)
        return lineage

    def _visit(self, parent: Element) -> None:
        for child in parent.elements():
            self.parents[child] = parent
            if child.tag not in TEXT:
                self._visit(child)

    def _title(self, page_title: str) -> Element | None:
        def likeness(heading: Element) -> int:
            text = " ".join(heading.text().lower().split())
            repeated = len(text) if text in page_title else 0
            # A linked heading is the site's name or another page's, unless it is most of this page's title.
            if is_links(heading):
                return repeated if repeated > max(len(page_title) / 2, 15) else 0
            return repeated + (15 if heading.tag == "h1" else 0)

        headings = [element for element in self.parents if element.tag in ("h1", "h2") and element.size]
        best = max(headings, key=likeness, default=None)
        return best if best and likeness(best) else None

    def _core(self) -> Element | None:
        around_title = set(self.lineage(self.title))
        after: set[Element] = set()
        prose: dict[Element, int] = {}
        for element, parent in self.parents.items():
            if parent in after or (element.prose > PARAGRAPH and element not in around_title and is_afterword(element)):
                after.add(element)
            elif element.tag in ("p", "pre"):
                prose[parent] = prose.get(parent, 0) + element.prose
            elif element.tag in BLOCKS:
                prose[element] = sum(len(child.strip()) for child in element.children if isinstance(child, str))
        core = max(prose, key=prose.__getitem__, default=None)
        return core if core and prose[core] > PARAGRAPH else None


def _is_article(page: LexborHTMLParser) -> bool:
    data = "".join(script.text() for script in page.css('script[type="application/ld+json"]'))
    if not (_ARTICLE_DATA.search(data) or page.css_first(_ARTICLE)):
        return False
    return not (_MANUAL_OR_THREAD_DATA.search(data) or page.css_first(_MANUAL_OR_THREAD))
