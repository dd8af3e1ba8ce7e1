"""Blocks over a text that stays as it was written, so that a hit's offsets are also those of the file."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from docmill.readers.draft import Draft
from docmill.records import BlockKind, Metadata


class Span(NamedTuple):
    """The block `lines[first:after]`."""

    kind: BlockKind
    first: int
    after: int
    level: int = 0
    title: str = ""
    section: Metadata | None = None
    """If given, the block starts a document with this metadata."""


def add_lines(draft: Draft, lines: list[str], spans: Iterable[Span]) -> None:
    """Appends all of `lines`. Those that no span covers become paragraphs."""
    space: str | None = None
    for span in _covering(spans, len(lines)):
        if span.section is not None:
            draft.section(span.section)
        text = "\n".join(lines[span.first : span.after])
        words = text.rstrip()
        if not words:
            space = None if space is None else f"{space}{text}\n"
            continue
        start = words.rfind("\n", 0, len(words) - len(words.lstrip())) + 1
        gap = "\n\n" if space is None else space + words[:start]
        if span.title.strip():
            draft.heading(span.level, span.title, markdown=words[start:], gap=gap)
        else:
            draft.add("paragraph" if span.kind == "heading" else span.kind, words[start:], gap=gap)
        space = text[len(words) :] + "\n"


def _covering(spans: Iterable[Span], count: int) -> Iterator[Span]:
    at = 0
    for span in spans:
        if span.first > at:
            yield Span("paragraph", at, span.first)
        yield span
        at = span.after
    if at < count:
        yield Span("paragraph", at, count)
