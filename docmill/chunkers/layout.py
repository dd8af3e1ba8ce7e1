"""One parsed text as an embedder will read it: each span's plain text, and the context that goes in front of it."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace

from docmill.chunkers.markup import masked, visible
from docmill.records import Block, Parsed
from docmill.ruler import Ruler

Span = tuple[int, int]
"""A start and an end in the parsed text."""

LONGEST_TOKEN = 10
"""Text weighs at least a token for so many characters: some tokenizers make one unknown token of any long run."""


@dataclass(frozen=True, slots=True)
class Lead:
    """What is embedded in front of a chunk, with the line break that ends it."""

    text: str = ""
    tokens: int = 0


class Layout:
    def __init__(self, parsed: Parsed, ruler: Ruler, limit: int) -> None:
        if not parsed.blocks:
            parsed = replace(parsed, blocks=(Block("paragraph", 0, len(parsed.text)),))
        self.text, self.blocks, self.ruler, self.limit = parsed.text, parsed.blocks, ruler, limit
        self.masked = masked(parsed)
        self._title = " ".join(str(parsed.metadata.get("title") or "").split())
        self._ends = [block.end for block in self.blocks]
        self._headers = dict(self._table_headers())
        self._leads: dict[tuple[tuple[str, ...], str, str], Lead] = {}

    def block_at(self, offset: int) -> int:
        """The index of the block that holds this offset, or else of the next one."""
        return min(bisect_right(self._ends, offset), len(self.blocks) - 1)

    def plain(self, start: int, end: int) -> str:
        return visible(self.masked[start:end])

    def weigh(self, plain: str) -> int:
        """Its tokens. What is far too long for a chunk is not tokenized, which can take quadratic time."""
        least = len(plain) // LONGEST_TOKEN
        return least if least > self.limit else max(least, self.ruler.count(plain))

    def lead(self, index: int, start: int) -> Lead:
        """For a chunk that starts at this offset of this block: the title, the headings and a table's header."""
        block = self.blocks[index]
        header_end, header = self._headers.get(index, (0, ""))
        above, own = (block.headings[:-1], block.headings[-1:]) if block.kind == "heading" else (block.headings, ())
        key = above, "".join(own), header if start >= header_end else ""
        if (lead := self._leads.get(key)) is None:
            lead = self._leads[key] = self._lead(*key)
        return lead

    def _lead(self, above: tuple[str, ...], own: str, header: str) -> Lead:
        # Every chunk pays for these tokens again, and they crowd out its own words: the nearest heading comes
        # first, then the title, then the headings between, for as long as they fit an eighth of the chunk.
        path = [name for name in dict.fromkeys((self._title, *above)) if name and name != own]
        if self._title and any(self._title.casefold() in name.casefold() for name in (*path[1:], own)):
            path = [name for name in path if name != self._title]
        room, kept = self.limit // 8, {}
        for name in dict.fromkeys(path[-1:] + path[:1] + path[::-1]):
            short = name[: self.limit * LONGEST_TOKEN] if kept else self._clip(name, room)
            if (tokens := self.ruler.count(short)) <= room:
                kept[name], room = short, room - tokens
        lines = [*(kept.get(name) for name in path), header and self._clip(header, self.limit // 4)]
        text = "".join(f"{line}\n" for line in lines if line)
        return Lead(text, self.weigh(text) if text else 0)

    def _clip(self, text: str, tokens: int) -> str:
        return self.ruler.clip(text[: tokens * LONGEST_TOKEN], tokens)

    def _table_headers(self) -> Iterator[tuple[int, tuple[int, str]]]:
        """By table: where its header ends, and the header. The part on a later page has that of the first part."""
        header = ""
        for index, block in enumerate(self.blocks):
            if block.kind != "table":
                continue
            if block.continues and header:
                yield index, (block.start, header)
            else:
                end = self.text.find("\n", block.start, block.end)
                end = block.end if end < 0 else end
                header = self.plain(block.start, end)
                yield index, (end, header)
