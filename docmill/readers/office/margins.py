"""Page headers, footers and comments, which anydoc leaves out. A document's number or status often stands only there."""

import re
from collections.abc import Iterator
from typing import Any

from docmill.readers.office.package import Package
from docmill.readers.xml import local

_PAGE_NUMBER = re.compile(r"(?:[\W\d]|page|of|[第页頁共])*", re.IGNORECASE)


def margin_texts(package: Package) -> Iterator[tuple[str, str]]:
    """Each text once, with its place."""
    seen = set()
    for place, paragraph in _paragraphs(package):
        text = text_of(paragraph)
        if text not in seen and not _PAGE_NUMBER.fullmatch(text):
            seen.add(text)
            yield place, text
    for part in package.related("word/document.xml", "comments").values():
        for comment in package.find(part, "comment"):
            yield "comments", text_of(comment)


def _paragraphs(package: Package) -> Iterator[tuple[str, Any]]:
    for kind in ("header", "footer"):
        parts = package.related("word/document.xml", kind).values()
        paragraphs = [paragraph for part in sorted(parts) for paragraph in package.find(part, "p")]
        paragraphs += [paragraph for margin in package.find("styles.xml", kind) for paragraph in margin.iter("{*}p")]
        # A text box's paragraphs come with the paragraph that holds it.
        yield from ((f"page {kind}", p) for p in paragraphs if next(p.iterancestors("{*}p"), None) is None)


def text_of(element: Any) -> str:
    return " ".join("".join(_pieces(element)).split())


def _pieces(element: Any) -> Iterator[str]:
    tag = local(element.tag)
    if tag in ("Fallback", "del", "moveFrom", "rPh", "binary-data"):
        return
    # OpenDocument has text in any element; in Office's own formats all but `t` hold field codes or measures.
    anywhere = "opendocument" in element.tag
    yield " " if tag in ("p", "tab", "ptab", "br", "s", "line-break") else ""
    yield (element.text or "") if anywhere or tag == "t" else ""
    for child in element:
        yield from _pieces(child)
        yield (child.tail or "") if anywhere else ""
