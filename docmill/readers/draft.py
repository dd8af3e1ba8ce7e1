"""Builds a `Parsed` block by block, so that no reader counts offsets or tracks headings."""

import re
from collections.abc import Sequence

from docmill.records import Block, BlockKind, Box, Metadata, Parsed, Section

# Neither can be hashed as UTF-8 or stored everywhere, and one bad glyph mapping is enough to produce them.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(text: str) -> str:
    """The text, at the same length, with U+FFFD for each NUL and lone surrogate."""
    return _UNSTORABLE.sub("\ufffd", text)


class Draft:
    def __init__(self) -> None:
        self.metadata: Metadata = {}
        self.problems: list[str] = []
        self.place = ""
        """The place of the blocks that name none."""
        self._parts: list[str] = []
        self._length = 0
        self._blocks: list[Block] = []
        self._headings: list[tuple[int, str]] = []
        self._path: tuple[str, ...] = ()
        self._cuts: dict[int, Metadata] = {0: {}}
        self._replaced = 0

    def add(
        self,
        kind: BlockKind,
        markdown: str,
        *,
        page: int | None = None,
        box: Box | None = None,
        place: str = "",
        continues: bool = False,
        gap: str = "\n\n",
    ) -> None:
        """Appends a block, with `gap` between it and the one before. A blank one is dropped."""
        markdown, replaced = _UNSTORABLE.subn("\ufffd", markdown.rstrip().lstrip("\n"))
        if not markdown:
            return
        self._replaced += replaced
        gap = gap if self._blocks else ""
        start = self._length + len(gap)
        self._length = start + len(markdown)
        self._parts += (gap, markdown)
        self._blocks.append(Block(kind, start, self._length, self._path, page, box, place or self.place, continues))

    def heading(
        self,
        level: int,
        title: str,
        *,
        markdown: str | None = None,
        page: int | None = None,
        box: Box | None = None,
        place: str = "",
        gap: str = "\n\n",
    ) -> None:
        """Appends a heading. `title` is plain text; `markdown` is the whole line, where the file has its own."""
        title = " ".join(title.split())
        if not title:
            return
        self._headings = [*(h for h in self._headings if h[0] < level), (level, storable(title))]
        self._path = tuple(text for _, text in self._headings)
        self.add("heading", markdown or f"{'#' * min(level, 6)} {title}", page=page, box=box, place=place, gap=gap)

    def close_headings(self, level: int = 1) -> None:
        """What follows lies under no heading of this level or below, as a slide without a title does."""
        self._headings = [heading for heading in self._headings if heading[0] < level]
        self._path = tuple(text for _, text in self._headings)

    def include(self, parsed: Parsed, metadata: Metadata | None = None) -> None:
        """Appends another file's blocks under the current headings and place. With `metadata`, as documents."""
        outer = self._path
        starts = {section.start: section.metadata for section in parsed.sections}
        end = 0
        for block in parsed.blocks:
            # The first document takes in the heading that the caller has put above it.
            if metadata is not None and block.start in starts:
                merged = {**parsed.metadata, **starts[block.start], **metadata}
                self._cuts[len(self._blocks) if end else max(self._cuts)] = merged
            self._path = outer + block.headings
            self.add(
                block.kind,
                parsed.text[block.start : block.end],
                page=block.page,
                box=block.box,
                place=", ".join(filter(None, (self.place, block.place))),
                continues=block.continues,
                gap=parsed.text[end : block.start] if end else "\n\n",
            )
            end = block.end
        self._path = outer
        self.problems += (f"{self.place}: {problem}" if self.place else problem for problem in parsed.problems)

    def section(self, metadata: Metadata | None = None) -> None:
        """Starts another document with the next block."""
        self._cuts[len(self._blocks)] = metadata or {}

    def has(self, *kinds: BlockKind) -> bool:
        return any(block.kind in kinds for block in self._blocks)

    def finish(self, pages: int | None = None, unread_pages: Sequence[int] = ()) -> Parsed:
        blocks = tuple(self._blocks)
        firsts = [first for first in self._cuts if first < len(blocks)]
        sections = tuple(
            Section(blocks[first].start, blocks[after - 1].end, self._cuts[first])
            for first, after in zip(firsts, [*firsts[1:], len(blocks)], strict=False)
        )
        metadata = {**self.metadata, "replaced_characters": self._replaced} if self._replaced else self.metadata
        return Parsed(
            "".join(self._parts), blocks, sections, metadata, pages, tuple(unread_pages), tuple(self.problems)
        )


def fenced(code: str, language: str = "") -> str:
    """A Markdown code block, or nothing for blank code. Its fence is longer than any within."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", code))])
    code = code.rstrip().lstrip("\n")
    return f"{fence}{language}\n{code}\n{fence}" if code else ""


def markdown_table(rows: Sequence[Sequence[str]], header: bool = True) -> str:
    """A pipe table. Without `header` it is rows alone, to carry on an earlier table."""
    width = max(map(len, rows), default=0)
    cells = ([" ".join(cell.split()).replace("|", "\\|") for cell in row] + [""] * (width - len(row)) for row in rows)
    lines = [f"| {' | '.join(row)} |" for row in cells]
    if header and lines:
        lines.insert(1, "|" + " --- |" * width)
    return "\n".join(lines)
