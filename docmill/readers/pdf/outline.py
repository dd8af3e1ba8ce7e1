"""Ties bookmarks to the text, and gives headings their levels. A bookmark only labels text; it never selects any."""

import io
import logging
from contextlib import closing, suppress
from typing import Any, NamedTuple

from pypdfium2 import PdfDocument, raw

from docmill.readers.pdf.document import Pdf
from docmill.readers.pdf.page import Page, Piece
from docmill.readers.pdf.text import letters, repair


class Bookmark(NamedTuple):
    title: str
    level: int
    page: int
    rise: float | None
    """How far above the foot of the page it points."""


def _marks(pdf: Pdf) -> list[Any]:
    logging.getLogger("pypdfium2").setLevel(logging.ERROR)  # it warns of a circular outline, and stops there
    return list(pdf.pdfium.get_toc(max_depth=32))


def without_loops(pdf: Pdf) -> tuple[bytes, str | None]:
    """The file and its password, or a copy with no outline if that is circular: liteparse would follow it for ever."""
    marks = _marks(pdf)
    steps = (raw.FPDFBookmark_GetFirstChild, raw.FPDFBookmark_GetNextSibling)
    # A tree has one link fewer than it has nodes.
    if sum(bool(step(pdf.pdfium, mark)) for mark in marks for step in steps) < max(1, len(marks)):
        return pdf.data, pdf.password
    with closing(PdfDocument.new()) as copy:
        copy.import_pages(pdf.pdfium)
        copy.save(data := io.BytesIO())
    return data.getvalue(), None


def read_bookmarks(pdf: Pdf) -> list[Bookmark]:
    """Those that point to a page."""
    found = []
    for mark in _marks(pdf):
        target = mark.get_dest()
        if target and (index := target.get_index()) is not None:
            mode, view = target.get_view()
            place = {raw.PDFDEST_VIEW_XYZ: 1, raw.PDFDEST_VIEW_FITH: 0, raw.PDFDEST_VIEW_FITBH: 0}.get(mode, 3)
            with suppress(UnicodeDecodeError):
                title = " ".join(repair(mark.get_title().rstrip("\0")).split())
                found.append(Bookmark(title, mark.level + 1, index + 1, view[place] or None if view[place:] else None))
    return found


def anchor(bookmarks: list[Bookmark], pages: list[Page]) -> list[tuple[tuple[int, int], Bookmark]]:
    """The page number and piece at which each begins. A piece that bears its title becomes a heading of its level."""
    numbered = {page.number: page for page in pages}
    anchors = []
    for mark in bookmarks:
        if not (page := numbered.get(mark.page)):
            continue
        top = page.height - mark.rise if mark.rise else 0
        title = letters(mark.title)
        titled = [i for i, piece in enumerate(page.pieces) if title and _bears(piece, title, top)]
        if titled:
            index = min(titled, key=lambda i: (page.pieces[i].kind != "heading", abs(page.pieces[i].top - top)))
            page.pieces[index].kind, page.pieces[index].level = "heading", mark.level
            # "Chapter 2" on a line of its own belongs to the title below it.
            if index and _is_label(label := page.pieces[index - 1]):
                heading = page.pieces[index]
                heading.lines, heading.top = label.lines + heading.lines, min(label.top, heading.top)
                label.lines, index = [], index - 1
        else:
            index = next((i for i, piece in enumerate(page.pieces) if piece.bottom > top + 2), len(page.pieces))
        anchors.append(((page.number, index), mark))
    return anchors


def _bears(piece: Piece, title: str, top: float) -> bool:
    if piece.level or not 0 < len(piece.lines) <= 3:
        return False
    text = letters("".join(line.text for line in piece.lines))
    # Either may have a number that the other lacks.
    if text == title or (text.endswith(title) and len(text) - len(title) <= (12 if piece.kind == "heading" else 3)):
        return True
    if len(text) > 2 and title.endswith(text) and len(title) - len(text) <= 10 and piece.kind == "heading":
        return True
    if piece.kind == "heading" and text.startswith(title) and not text[len(title)].isdigit():
        return True
    # An entry of a reference manual: its name, a gap, and what it does.
    name = piece.lines[0].words[0][2] if len(piece.lines[0].words) > 1 else ""
    return letters(name) == title and -10 < piece.top - top < 60


def _is_label(piece: Piece) -> bool:
    words = piece.lines[0].text.split() if len(piece.lines) == 1 and not piece.level else []
    return len(words) == 2 and words[0].casefold() in ("chapter", "part", "appendix") and len(words[1]) < 5


def set_levels(pages: list[Page]) -> None:
    """A heading with no bookmark goes under the last one that is larger, or as large and bookmarked."""
    above: list[tuple[int, float]] = []
    for piece in (piece for page in pages for piece in page.pieces if piece.kind == "heading" and piece.lines):
        size = max(line.size for line in piece.lines)
        if piece.level:
            above = [*(heading for heading in above if heading[0] < piece.level), (piece.level, 1.4 * size)]
            continue
        while above and above[-1][1] < 1.05 * size:
            above.pop()
        piece.level = above[-1][0] + 1 if above else 1
        above.append((piece.level, size))
