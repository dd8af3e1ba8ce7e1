"""Page headers, footers and comments, which anydoc leaves out. A document's number often stands only there."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from docmill.readers.draft import Draft
from docmill.readers.office.package import Package
from docmill.readers.xml import local

WORD = "word/document.xml"
_PAGE_NUMBER = re.compile(r"(?:[\W\d]|page|of|[第页頁共])*+", re.IGNORECASE)
_ANNOTATION = re.compile(rb"<office:annotation(?: [^>]*)?(?<!/)>.*?</office:annotation>", re.DOTALL)


def add_asides(draft: Draft, texts: Iterable[tuple[str, str]]) -> None:
    """Appends each text once, at its place and under no heading."""
    draft.close_headings()
    for draft.place, text in dict.fromkeys(texts):
        if not (draft.place.startswith("page") and _PAGE_NUMBER.fullmatch(text)):
            draft.add("paragraph", text)


def margins(package: Package) -> Iterator[tuple[str, str]]:
    for kind in ("header", "footer"):
        paragraphs = [p for part in sorted(package.related(WORD, kind).values()) for p in package.find(part, "p")]
        paragraphs += [p for margin in package.find("styles.xml", kind) for p in margin.iter("{*}p")]
        # A text box's paragraphs come with the paragraph that holds it.
        yield from ((f"page {kind}", text_of(p)) for p in paragraphs if next(p.iterancestors("{*}p"), None) is None)


def comments(package: Package) -> Iterator[tuple[str, str]]:
    found = [item for part in package.related(WORD, "comments").values() for item in package.find(part, "comment")]
    for part in package.entries:
        if part.startswith("ppt/comments/") and part.endswith(".xml"):
            found += package.find(part, "cm")
    if b"<office:annotation" in package.read("content.xml"):
        found += [p for item in package.find("content.xml", "annotation") for p in item.iter("{*}p")]
    return (("comments", text_of(item)) for item in found)


def without_comments(content: bytes) -> bytes:
    """anydoc welds an OpenDocument comment, with its author and time, into the sentence that it is about."""
    return _ANNOTATION.sub(b"", content)


def text_of(element: Any) -> str:
    return " ".join("".join(_pieces(element)).split())


def _pieces(element: Any) -> Iterator[str]:
    tag = local(element.tag)
    if tag in ("Fallback", "del", "moveFrom", "rPh", "binary-data"):
        return
    # OpenDocument has text in any element; in Office's own formats the others hold field codes or measures.
    anywhere = "opendocument" in element.tag
    yield " " if tag in ("p", "tab", "ptab", "br", "s", "line-break") else ""
    yield (element.text or "") if anywhere or tag in ("t", "text") else ""
    for child in element:
        yield from _pieces(child)
        yield (child.tail or "") if anywhere else ""
