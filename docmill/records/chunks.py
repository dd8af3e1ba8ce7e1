"""Passages of a parsed text, before and after they are indexed."""

from dataclasses import dataclass, field

from docmill.records.base import Metadata, Record


@dataclass(frozen=True, slots=True)
class Chunk(Record):
    text: str
    """Exactly the parsed text's `[start:end]`; what a hit shows."""
    start: int
    end: int
    plain: str = field(default="", repr=False)
    """The text without markup, behind its title and headings; what is embedded, unless enrichers add to it."""
    headings: tuple[str, ...] = ()
    page: int | None = None
    page_end: int | None = None
    place: str = ""
    metadata: Metadata = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Hit(Record):
    """A chunk in the index."""

    id: str
    source: str
    """The source's name, then the file's path under it."""
    text: str
    start: int
    end: int
    page: int | None
    page_end: int | None
    headings: list[str]
    place: str
    metadata: Metadata
    score: float
    copies: list[str] = field(default_factory=list)
    """The sources of the other files that hold the same chunk. They are not hits of their own."""
    before: "list[Hit]" = field(default_factory=list)
    after: "list[Hit]" = field(default_factory=list)
    """With `before`, the neighbouring chunks that were asked for, in the file's order. Their score is 0."""
