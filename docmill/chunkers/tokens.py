"""A splitter with windows of a fixed number of tiktoken's tokens."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Self

from pydantic import Field, model_validator

from docmill.chunkers.base import Chunker
from docmill.chunkers.layout import Span
from docmill.errors import DocmillError, FileError
from docmill.records import Chunk, Document, Parsed, Section
from docmill.ruler import Ruler
from docmill.vocabulary import encode, load_encoding

_USUAL_SIZE = 800


class TokenChunker(Chunker):
    """Takes a window of tokens, cuts back to the last mark in it, and goes on from there."""

    max_tokens: int | None = Field(default=None, ge=8)
    """The window, in tokens of `encoding`. By default 800, or what the embedder reads if that is less."""
    min_characters: int = Field(default=350, ge=0)
    """A window is cut back only to a mark that lies past so many characters."""
    shortest: int = Field(default=5, ge=0)
    """A piece with fewer characters joins its neighbour."""
    max_chunks: int = Field(default=10_000, gt=0)
    """A file with a document that gives more chunks is refused."""
    keep_line_breaks: bool = True
    """Otherwise they become spaces in the embedded text."""
    encoding: str = "cl100k_base"
    """A tiktoken encoding. Its vocabulary is downloaded on first use, or read from `TIKTOKEN_CACHE_DIR`."""
    marks: str = ".?!\n。？！．｡"
    """The characters after which a window may be cut."""
    overlap: int = Field(default=0, ge=0)
    """Tokens at the end of a chunk that the next one repeats."""

    @model_validator(mode="after")
    def _overlap_leaves_a_step(self) -> Self:
        if self.overlap >= (size := self.max_tokens or _USUAL_SIZE):
            raise ValueError(f"overlap is {self.overlap}, but must be less than the window of {size} tokens")
        return self

    def limit(self, ruler: Ruler) -> int:
        return ruler.room

    def check(self, ruler: Ruler) -> None:
        super().check(ruler)
        load_encoding(self.encoding)
        if self.overlap >= self._size(ruler):
            raise DocmillError(
                f"chunker.overlap is {self.overlap}, but {ruler.name} reads only {ruler.room}. Lower it."
            )

    def spans(self, parsed: Parsed, ruler: Ruler) -> Iterator[Span]:
        for section in _sections(parsed):
            spans: list[Span] = []
            short = False
            for start, end in self._windows(parsed.text, section.start, section.end, self._size(ruler)):
                if spans and (short or len(parsed.text[start:end].strip()) < self.shortest):
                    start = spans.pop()[0]
                spans.append((start, end))
                short = len(spans) == 1 and len(parsed.text[start:end].strip()) < self.shortest
                if len(spans) > self.max_chunks:
                    raise FileError(f"It gives more than {self.max_chunks} chunks. Raise chunker.max_chunks.")
            yield from spans

    def chunk(self, parsed: Parsed, ruler: Ruler) -> list[Chunk]:
        if not self.keep_line_breaks:
            count = ruler.count
            ruler = replace(ruler, count=lambda text: count(_one_line(text)))
        chunks, numbered = super().chunk(parsed, ruler), []
        first = 0
        for section in _sections(parsed):
            after = first
            while after < len(chunks) and chunks[after].start < section.end:
                after += 1
            parent = Document(parsed.text[section.start : section.end], {**parsed.metadata, **section.metadata}).id
            for index, chunk in enumerate(chunks[first:after]):
                own = {"parent_document_id": parent, "chunk_index": index, "total_chunks": after - first}
                plain = chunk.plain if self.keep_line_breaks else _one_line(chunk.plain)
                numbered.append(replace(chunk, plain=plain, metadata={**chunk.metadata, **own}))
            first = after
        return numbered

    def _size(self, ruler: Ruler) -> int:
        return self.max_tokens or min(_USUAL_SIZE, ruler.room)

    def _windows(self, text: str, start: int, end: int, size: int) -> Iterator[Span]:
        encoding = load_encoding(self.encoding)

        def characters(tokens: list[int]) -> int:
            # A token can end inside a character. That character belongs to the next chunk, whole.
            return len(encoding.decode_bytes(tokens).decode(errors="ignore"))

        reach, covered = size * 6, start
        while start < end:
            # Only a little more than one window is encoded at a time, never all that remains.
            tokens = encode(encoding, text[start : min(start + reach, end)])
            if len(tokens) <= size + 8 and start + reach < end:
                reach *= 2
                continue
            if len(tokens) <= size:
                yield start, end
                return
            full = max(start + characters(tokens[:size]), covered + 1)
            mark = max((text.rfind(mark, covered, full) for mark in self.marks), default=-1)
            covered = mark + 1 if mark - start > self.min_characters else full
            yield start, covered
            reach = (full - start) * 5 // 4 + 64
            if self.overlap:
                kept = encode(encoding, text[start:covered])[: -self.overlap]
                start = start + characters(kept) if characters(kept) else covered
            else:
                start = covered


def _sections(parsed: Parsed) -> tuple[Section, ...]:
    return parsed.sections or (Section(0, len(parsed.text)),)


def _one_line(text: str) -> str:
    return text.replace("\n", " ")
