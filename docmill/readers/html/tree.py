"""A page as a light tree of what it shows, in which each element knows how much text and how many links it holds."""

import re
from collections.abc import Callable, Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

HEADINGS = {f"h{level}": level for level in range(1, 7)}
BLOCKS = frozenset(
    {
        *HEADINGS,
        *("address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details", "dialog", "dir"),
        *("div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hgroup", "hr", "html"),
        *("legend", "li", "listing", "main", "menu", "nav", "noscript", "ol", "p", "plaintext", "pre", "search"),
        *("section", "summary", "table", "tbody", "td", "text", "textarea", "tfoot", "th", "thead", "tr", "ul", "xmp"),
    }
)
_NEVER_SHOWN = frozenset(
    {
        *("-comment", "annotation", "annotation-xml", "audio", "canvas", "datalist", "defs", "desc", "head", "iframe"),
        *("link", "meta", "metadata", "noembed", "noframes", "path", "rp", "rt", "script", "source", "style"),
        *("template", "title", "video"),
    }
)
# Far below Python's recursion limit, and far above real pages, unless their tags are never closed.
_DEEPEST = 120
_STYLING = frozenset({"b", "big", "em", "font", "i", "small", "span", "strong", "u"})
_SELF_CLOSED = re.compile(
    r"<(?:(a|code|div|h[1-6]|iframe|pre|script|style|sup|textarea|title)"
    r"""((?:\s++[\w:-]++=(?:"[^<"]*+"|'[^<']*+'))*+)\s*+/>"""
    # A script is passed over whole: the tags in its strings are not the page's.
    r"|script\b(?:[^<]++|<(?!(?i:/script)))*+)"
)


class Element:
    __slots__ = ("attributes", "children", "linked", "size", "tag")

    def __init__(self, tag: str, attributes: dict[str, str | None]) -> None:
        self.tag = tag
        self.attributes = attributes
        self.children: list[Element | str] = []
        self.size = 0
        """UTF-8 bytes of its text. Unlike characters or words, they weigh Chinese about as they weigh English."""
        self.linked = 0
        """How many of those are the text of links."""

    @property
    def prose(self) -> int:
        return self.size - self.linked

    def get(self, attribute: str) -> str:
        return self.attributes.get(attribute) or ""

    def elements(self) -> list["Element"]:
        return [child for child in self.children if not isinstance(child, str)]

    def descendants(self) -> Iterator["Element"]:
        """In the order of the page."""
        waiting = self.elements()[::-1]
        while waiting:
            yield (element := waiting.pop())
            waiting += element.elements()[::-1]

    def text(self) -> str:
        return "".join(child if isinstance(child, str) else child.text() for child in self.children)

    def remove(self, unwanted: Callable[["Element"], bool], enter: Callable[["Element"], bool]) -> None:
        """Takes out unwanted descendants, and their text out of the sizes. It looks only inside those to `enter`."""
        for index, child in enumerate(self.children):
            if isinstance(child, str):
                continue
            self.size -= child.size
            self.linked -= child.linked
            if unwanted(child):
                self.children[index] = Element("hr", {}) if child.tag in BLOCKS else ""
                continue
            if child.children and enter(child):
                child.remove(unwanted, enter)
            self.size += child.size
            self.linked += child.linked


def parse(html: str) -> LexborHTMLParser:
    # XHTML may write <script/> or <title/>, which to an HTML parser swallows the rest of the page.
    return LexborHTMLParser(_SELF_CLOSED.sub(lambda tag: tag.expand(r"<\1\2></\1>") if tag[1] else tag[0], html))


def outermost(nodes: list[LexborNode]) -> list[LexborNode]:
    """Leaves out each that lies within an earlier one, so that no text is read twice."""
    kept, within = [], set[int]()
    for node in nodes:
        if node.mem_id not in within:
            kept.append(node)
            within.update(inner.mem_id for inner in node.traverse())
    return kept


def tree(top: LexborNode) -> Element:
    root = element = Element(top.tag or "", top.attributes)
    node = top.first_child
    above: list[tuple[LexborNode, Element]] = []
    link: Element | None = None
    depth = 0
    while True:
        if node is None:
            if not above:
                return root
            node, parent = above.pop()
            if parent is not element:
                if element is link:
                    link = None
                parent.size += element.size
                parent.linked += element.linked
                element = parent
                depth -= 1
            elif node.tag in BLOCKS:
                element.children.append(Element("hr", {}))
        elif (tag := node.tag or "") == "-text":
            element.children.append(text := node.text_content or "")
            element.size += (size := len(text.strip().encode()))
            if link:
                element.linked += size
        elif tag not in _NEVER_SHOWN:
            above.append((node, element))
            attributes = node.attributes
            if tag == "math" and (formula := _formula(node)):
                element.children.append(formula)
                element.size += len(formula)
                node = None
                continue
            if depth < _DEEPEST and (tag not in _STYLING or not attributes.keys() <= {"color", "face", "size"}):
                # A heading's link to itself leads nowhere.
                is_link = (
                    tag == "a" and (href := attributes.get("href")) and not (href[0] == "#" and element.tag in HEADINGS)
                )
                element.children.append(element := Element(tag, attributes))
                link = link or (element if is_link else None)
                depth += 1
            elif tag in BLOCKS or tag == "br":
                element.children.append(Element("hr", {}))
            node = node.first_child
            continue
        node = node.next


def _formula(math: LexborNode) -> str:
    """The TeX that a MathML formula was made from. Its own text would run `x` squared together as `x2`."""
    annotation = math.css_first("annotation[encoding*=tex i]")
    tex = math.attributes.get("alttext") or (annotation.text() if annotation else "")
    return f"${tex.strip()}$" if tex else ""
