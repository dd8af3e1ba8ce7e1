"""Presentations. anydoc runs their slides together, so a mark is put between them before it converts."""

import re
from collections.abc import Iterator
from html import escape

import anydoc

from docmill.readers.draft import Draft
from docmill.readers.office.blocks import Blocks
from docmill.readers.office.characters import StandIns
from docmill.readers.office.compound import patched
from docmill.readers.office.inserts import Inserts
from docmill.readers.office.package import Package, relations_of
from docmill.readers.office.ppt import mark_slide_ends, show_looks

_MARK = "docmill-slide-border"
_PRESENTATION = "ppt/presentation.xml"
_SLIDE_RELATION = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/slide"
_NO_RELATIONS = b'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"></Relationships>'
_MARK_PAGE = f"<draw:page><draw:frame><draw:text-box><text:p>{_MARK}</text:p></draw:text-box></draw:frame></draw:page>"
# What stands for a slide's number or date until it is shown.
_EMPTY_FIELDS = ("*", "<number>", "<date/time>", "<编号>", "‹#›")

Slides = dict[int, list[anydoc.Block]]


def add_slides(draft: Draft, data: bytes, package: Package | None, inserts: Inserts, stand_ins: StandIns) -> None:
    def patch(stream: bytearray) -> None:
        show_looks(stream, stand_ins)
        mark_slide_ends(stream, _MARK.encode())

    if package is None:
        document = anydoc.to_document(patched(data, "PowerPoint Document", patch))
        slides = _between_marks(document.blocks, notes_follow=True)
    elif "content.xml" in package.entries:
        content = re.sub(rb"(?=<draw:page[\s/>])", _MARK_PAGE.encode(), package.read("content.xml"))
        document = anydoc.to_document(package.repacked({"content.xml": content}), "odp")
        slides = _between_marks(document.blocks, notes_follow=False)
    else:
        parts = [part for _, part in package.listed(_PRESENTATION, "sldId", "slide")]
        if _PRESENTATION in package.entries and not package.find(_PRESENTATION, "sldId"):
            return  # A template has no slides, which anydoc takes for damage.
        document = anydoc.to_document(package.repacked(dict(_self_links(package, parts))), "pptx")
        slides = _between_anchors(document.blocks)
        draft.problems += (f"slide {n}: It is damaged." for n in range(1, len(parts) + 1) if n not in slides)
    blocks = Blocks(draft, document, inserts.add_asset, stand_ins.meanings, _EMPTY_FIELDS)
    for number, slide in slides.items():
        draft.place = f"slide {number}" if number else ""
        draft.close_headings()
        for block in slide:
            blocks.add(block)
    blocks.add_notes(uncited=True)
    inserts.finish(document.assets)


def _self_links(package: Package, parts: list[str]) -> Iterator[tuple[str, bytes]]:
    """anydoc puts an anchor with its number at each slide that a link points to."""
    for part in parts:
        link = f'<Relationship Id="{_MARK}" Type="{_SLIDE_RELATION}" Target="/{escape(part)}"/>'
        relations = package.read(relations_of(part))
        head, end, _ = (relations if b"</Relationships>" in relations else _NO_RELATIONS).rpartition(b"</")
        yield relations_of(part), head + link.encode() + end + b"Relationships>"


def _between_anchors(blocks: list[anydoc.Block]) -> Slides:
    slides: Slides = {}
    number = 0
    for block in blocks:
        anchors = (inline.anchor or "" for inline in block.content or ())
        number = next((int(name[6:]) for name in anchors if re.fullmatch(r"slide-\d+", name)), number)
        slides.setdefault(number, []).append(block)
    return slides


def _between_marks(blocks: list[anydoc.Block], notes_follow: bool) -> Slides:
    """With `notes_follow`, a mark ends a slide and only its speaker notes come after. Otherwise it starts one."""
    marks = ["".join(inline.text or "" for inline in block.content or ()) == _MARK for block in blocks]
    slides: Slides = {}
    number = int(notes_follow and any(marks))
    for block, is_mark in zip(blocks, marks, strict=True):
        if is_mark:
            number += 1
        else:
            is_notes = notes_follow and block.kind == "block_quote" and number > 1
            slides.setdefault(number - is_notes, []).append(block)
    return slides
