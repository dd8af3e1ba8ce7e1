"""One parsed text as an embedder will read it: each span's plain text, and the context that goes in front of it."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace

from docmill.chunkers.markup import HIDDEN, masked, visible
from docmill.records import Block, Parsed
from docmill.ruler import Ruler

Span = tuple[int, int]
"""A start and an end in the parsed text."""

LONGEST_TOKEN = 10
"""Text weighs at least a token for so many characters: some tokenizers make one unknown token of any long run."""

# "12.5.1" is five tokens that say nothing of the subject. The heading's own chunk still has them.
_NUMBERING = re.compile(r"\A(?:[A-Z]\.)?\d{1,2}(?:\.\d{1,3})*(?:\.|(?<=\.\d)|(?<=\.\d\d)) (?=[^\W\d])")
# What programs write for a title when the author gave none: a file's name, or a serial number.
_NO_TITLE = re.compile(r"(?i)untitled.{0,12}|microsoft \w+ - .*|.*\.(?:docx?|xlsx?|pptx?|pdf|dvi|tex|indd)|[\W\d]{5,}")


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
        title = " ".join(str(parsed.metadata.get("title") or "").split())
        self._title = "" if _NO_TITLE.fullmatch(title) else title
        self._ends = [block.end for block in self.blocks]
        self._headers = dict(self._table_headers())
        self._leads: dict[tuple[tuple[str, ...], bool, str], Lead] = {}
        self._names: dict[str, tuple[str, int]] = {}

    def block_at(self, offset: int) -> int:
        """The index of the block that holds this offset, or else of the next one."""
        return min(bisect_right(self._ends, offset), len(self.blocks) - 1)

    def trimmed(self, start: int, end: int) -> Span:
        shown = self.text[start:end]
        return end - len(shown.lstrip()), start + len(shown.rstrip())

    def embedded(self, start: int, end: int) -> str:
        """The span without markup, behind its lead."""
        lead, body = self.lead(self.block_at(start), start).text, visible(self.masked[start:end])
        # A span of nothing but markup still needs a vector, and no server embeds an empty text.
        return lead + body if body else lead.strip() or self._clip(self.text[start:end], self.limit // 2) or "-"

    def if_fitting(self, start: int, end: int) -> str | None:
        plain = self.embedded(start, end)
        return plain if self._weigh(plain) <= self.limit else None

    def weigh_span(self, start: int, end: int) -> int:
        """The tokens of a span without its lead."""
        piece = self.masked[start:end]
        if self.ruler.additive and len(piece) <= self.limit * LONGEST_TOKEN:
            # Such a tokenizer does not see white space, which spares tidying it.
            piece = piece.replace(HIDDEN, "")
            if len(piece) <= (tokens := self.ruler.count(piece)) * LONGEST_TOKEN:
                return tokens
        return self._weigh(visible(piece))

    def lead(self, index: int, start: int) -> Lead:
        """For a chunk that starts at this offset of this block: the title, the headings and a table's header."""
        block = self.blocks[index]
        header_end, header = self._headers.get(index, (0, ""))
        key = block.headings, block.kind == "heading", header if start >= header_end else ""
        if (lead := self._leads.get(key)) is None:
            lead = self._leads[key] = self._lead(*key)
        return lead

    def _lead(self, headings: tuple[str, ...], is_heading: bool, header: str) -> Lead:
        path = headings[:-1] if is_heading else headings
        if self._title and not any(self._title.casefold() in name.casefold() for name in headings[:2]):
            path = (self._title, *path)
        # Every chunk pays for these tokens again, and they crowd out its own words: the nearest heading comes
        # first, then the title, then the headings between, for as long as they fit an eighth of the chunk.
        room, kept = self.limit // 8, {}
        for name in path[-1:] + path[:1] + path[::-1]:
            line, tokens = self._name(name)
            if line and tokens <= room and line not in kept:
                kept[line], room = tokens, room - tokens
        lines = [line for line in dict.fromkeys(self._names[name][0] for name in path) if line in kept]
        if header := header and self._clip(header, self.limit // 4):
            lines.append(header)
        text = "\n".join((*lines, ""))
        return Lead(text, sum(kept.values()) if self.ruler.additive and not header else self._weigh(text))

    def _name(self, name: str) -> tuple[str, int]:
        if name not in self._names:
            line = _NUMBERING.sub("", name)
            if (tokens := self._weigh(line)) > self.limit // 8:
                line = self._clip(line, self.limit // 8)
                tokens = self._weigh(line)
            self._names[name] = line, tokens
        return self._names[name]

    def _weigh(self, plain: str) -> int:
        # What is far too long for a chunk is not tokenized, which can take quadratic time.
        least = len(plain) // LONGEST_TOKEN
        return least if least > self.limit or not plain else max(least, self.ruler.count(plain))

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
                header = visible(self.masked[block.start : end])
                yield index, (end, header)
