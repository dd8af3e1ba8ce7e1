"""Puts what the model saw into what the usual reader got."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from docmill.ranges import selected
from docmill.readers.draft import Draft
from docmill.readers.markdown import add_markdown
from docmill.readers.vision.reader import Seen
from docmill.records import Block, Metadata, Parsed, Section

_ABOUT_PAGES = re.compile(r"Pages? ([\d, -]+): (.*)", re.DOTALL)
_OURS = ("source", "file_name", "mime_type", "page_number", "end_page_number", "content_extraction_error")


def merge(base: Parsed, read: Mapping[int, Seen], figures: Mapping[int, Seen], cuts: Iterable[int] = ()) -> Parsed:
    """Pages that were `read` replace the base's; `figures` follow their page. `cuts` are pages that start documents."""
    draft = Draft()
    draft.metadata = dict(base.metadata)
    draft.problems = list(_left(base, read))
    by_page: dict[int, list[tuple[Block, str]]] = defaultdict(list)
    for block, gap in _with_gaps(base):
        by_page[block.page or 1].append((block, gap))
    page_cuts: dict[int, Metadata] = {page: {"page_number": page} for page in cuts}
    starts = {} if page_cuts else {section.start: section.metadata for section in base.sections}
    document: Metadata = {}
    is_interrupted = False
    for page in sorted({*by_page, *read, *figures, *page_cuts}):
        seen = read.get(page) or figures.get(page) or Seen("", {})
        own = {f"extracted_{k}" if k in _OURS or k in base.metadata else k: v for k, v in seen.metadata.items()}
        # Where on the page a bookmark pointed is lost with the page's old text, so its document starts at the top.
        moved = [starts[block.start] for block, _ in by_page[page] if block.start in starts and page in read]
        if page in page_cuts or moved or own or is_interrupted:
            document = page_cuts.get(page) or (moved[-1] if moved else document)
            draft.section({**own, **document})
        is_interrupted = bool(own)
        if page in read:
            add_markdown(alone := Draft(), seen.text.replace("\r\n", "\n"))
            new = alone.finish()
            for block, gap in _with_gaps(new):
                _copy(draft, new, replace(block, page=page), gap)
            continue
        for number, (block, gap) in enumerate(by_page[page]):
            if block.start in starts:
                document = starts[block.start]
                draft.section({**own, **document})
            if not number and (page - 1 in read or page - 1 in figures):
                block, gap = replace(block, continues=False), "\n\n"
            _copy(draft, base, block, gap)
        draft.add("figure", seen.text, page=page)
    parsed = draft.finish(base.pages, [page for page in base.unread_pages if page not in read])
    return replace(parsed, sections=tuple(_with_pages(parsed)))


def _with_gaps(parsed: Parsed) -> Iterator[tuple[Block, str]]:
    ends = (0, *(block.end for block in parsed.blocks))
    return ((b, parsed.text[end : b.start] if end else "\n\n") for b, end in zip(parsed.blocks, ends, strict=False))


def _copy(draft: Draft, origin: Parsed, block: Block, gap: str) -> None:
    text = origin.text[block.start : block.end]
    if block.kind == "heading" and block.headings:
        level = len(text) - len(text.lstrip("#")) or len(block.headings)
        draft.heading(level, block.headings[-1], markdown=text, page=block.page, box=block.box, gap=gap)
    else:
        draft.add(block.kind, text, page=block.page, box=block.box, continues=block.continues, gap=gap)


def _left(base: Parsed, read: Mapping[int, Seen]) -> Iterator[str]:
    """The base's problems, less the pages that the model has read."""
    for problem in base.problems:
        found = _ABOUT_PAGES.fullmatch(problem)
        named = selected(tuple(found[1].split(",")), base.pages or 1) if found else []
        if not found or not read.keys() & named:
            yield problem
        elif pages := [str(page) for page in named if page not in read]:
            yield f"Page{'s' * (len(pages) > 1)} {', '.join(pages)}: {found[2]}"


def _with_pages(parsed: Parsed) -> Iterator[Section]:
    """Documents that name their pages name those that they have now."""
    first, last = {b.start: b.page for b in parsed.blocks}, {b.end: b.page for b in parsed.blocks}
    for section in parsed.sections:
        pages = {"page_number": first[section.start], "end_page_number": last[section.end]}
        yield replace(section, metadata=section.metadata | pages) if "page_number" in section.metadata else section
