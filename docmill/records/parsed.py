"""What every format is read into: one Markdown text, and spans of it."""

from dataclasses import dataclass, field
from typing import Literal

from docmill.records.base import Metadata, Record
from docmill.records.documents import Document

BlockKind = Literal["heading", "paragraph", "list_item", "code", "table", "quote", "rule", "figure"]
Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as shares (0 to 1) of the page as it is shown, from its top left corner."""


@dataclass(frozen=True, slots=True)
class Block(Record):
    """A heading, paragraph or the like: `text[start:end]`, with its Markdown."""

    kind: BlockKind
    start: int
    end: int
    headings: tuple[str, ...] = ()
    """The plain headings above it, outermost first. A heading's own is the last."""
    page: int | None = None
    """Counted from 1."""
    box: Box | None = None
    place: str = ""
    """A place other than a page, for people: "slide 2", "sheet Costs", "a.zip/notes.txt"."""
    continues: bool = False
    """It carries on the block before it, as the part of a table that lies on the next page does."""

    def __reduce__(self) -> tuple[object, ...]:
        # Every block crosses from a parsing process, and a dataclass's own way looks up its fields each time.
        return Block, (self.kind, self.start, self.end, self.headings, self.page, self.box, self.place, self.continues)


@dataclass(frozen=True, slots=True)
class Section(Record):
    """The span of one document of a file. A chunk never crosses two."""

    start: int
    end: int
    metadata: Metadata = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Parsed(Record):
    """A file as read. It depends on the file's bytes, suffix and reader options, never on the rest of its path."""

    text: str
    blocks: tuple[Block, ...] = ()
    """In order and without overlap. Only white space lies between them."""
    sections: tuple[Section, ...] = ()
    """In order; together they hold every block."""
    metadata: Metadata = field(default_factory=dict)
    pages: int | None = None
    unread_pages: tuple[int, ...] = ()
    problems: tuple[str, ...] = ()
    """What is missing from the text, and why. With any, the file counts as partly read."""

    def __repr__(self) -> str:
        start = self.text[:200] + "…" * (len(self.text) > 200)
        size = f"{len(self.text):,} characters, {len(self.blocks):,} blocks"
        return f"Parsed({start!r}, {size}, pages={self.pages}, problems={self.problems})"

    @property
    def documents(self) -> list[Document]:
        return [Document(self.text[s.start : s.end], {**self.metadata, **s.metadata}) for s in self.sections]
