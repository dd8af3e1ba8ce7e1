"""Finds the article on a page that says it holds one."""

from docmill.readers.html.asides import SENTENCE, is_photo_caption, is_teaser, remove_asides, remove_pictures
from docmill.readers.html.landmarks import PARAGRAPH, Landmarks
from docmill.readers.html.tree import BLOCKS, HEADINGS, Element

# A container with this share of its parent's prose is the article; the little beside it is not.
_MOST = 0.8
# Each line is charged this much, so that buttons, dates and labels count against their container.
_LABEL = 25
_CONTAINERS = frozenset({"article", "div", "form", "main", "section"})
_ITEMS = frozenset({"dd", "dt", "li", "td", "th"})


def article(body: Element, marks: Landmarks) -> list[Element]:
    """The title, the lead that stands apart under it, and the article's text."""
    title = marks.title
    remove_pictures(body)
    worth: dict[Element, int] = {}
    _weigh(body, worth)
    # Other posts on the page may be longer than its own.
    posts = [e for e in marks.lineage(title) if e.tag == "article" and worth.get(e, 0) > 2 * PARAGRAPH]
    scope = posts[-1] if posts else body
    # One paragraph, list or table is never all of an article: its short neighbours belong to it.
    best = max([*(e for e in scope.descendants() if e.tag in _CONTAINERS and e in worth), scope], key=worth.__getitem__)
    if worth[best] < PARAGRAPH:
        return [body]
    while inner := _main_part(best, worth):
        best = inner
    remove_asides(best)
    if title is None or title in best.descendants():
        return [best]
    return [title, *_lead(body, title, best), best]


def _weigh(element: Element, worth: dict[Element, int]) -> int:
    """Prose counts for an element, and links and labels against it."""
    size, linked, total = element.size, element.linked, 0
    for child in element.elements():
        if child.size and (child.tag in BLOCKS or any(inner.tag in BLOCKS for inner in child.elements())):
            total += _weigh(child, worth)
            size -= child.size
            linked -= child.linked
    if is_teaser(element):
        total = -element.linked
    elif element.tag == "figcaption":
        total = 0
    elif linked > 0.6 * size:
        total -= size
    elif size and element.tag not in HEADINGS:
        total += size - linked - (0 if element.tag in _ITEMS else _LABEL)
    worth[element] = total
    return total


def _main_part(element: Element, worth: dict[Element, int]) -> Element | None:
    parts = [child for child in element.elements() if worth.get(child, 0) > 0]
    if not parts or any(isinstance(child, str) and len(child.strip()) > SENTENCE for child in element.children):
        return None
    most = max(parts, key=worth.__getitem__)
    if most.tag not in _CONTAINERS:
        return None
    if any(inner.get("itemprop") == "articleBody" and inner.size > most.size / 2 for inner in (most, *most.elements())):
        return most if worth[most] > worth[element] / 2 else None
    # Paragraphs beside it, or parts of the same kind, are more of the same text.
    for part in parts:
        twin = part.tag == most.tag and part.get("class") == most.get("class") and worth[part] > SENTENCE
        if part is not most and (twin or part.tag in ("blockquote", "dl", "ol", "p", "table", "ul")):
            return None
    return most if worth[most] >= _MOST * worth[element] else None


def _lead(body: Element, title: Element, text: Element) -> list[Element]:
    """The first sentence or two that stand between the title and the text."""
    elements = body.descendants()
    if title not in elements:
        return []
    passed = {title, *title.descendants()}
    for element in elements:
        if element is text:
            break
        if element.tag == "figure" or is_photo_caption(element):
            passed.update((element, *element.descendants()))
        is_line = element.tag in BLOCKS and not any(inner.tag in BLOCKS for inner in element.descendants())
        if is_line and element not in passed and element.prose > SENTENCE:
            return [element] if text in elements else []
    return []
