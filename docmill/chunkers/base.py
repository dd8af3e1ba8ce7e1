"""What a chunker is: it proposes spans, and this class makes of them chunks that fit the embedder."""

from abc import abstractmethod
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import pairwise

from pydantic import Field

from docmill.chunkers.cutting import Fitted, fit
from docmill.chunkers.layout import Layout, Span
from docmill.component import Component
from docmill.errors import DocmillError
from docmill.records import Chunk, Metadata, Parsed, Section
from docmill.ruler import Ruler

_FEWEST_TOKENS = 8


class Chunker(Component):
    """Cuts a parsed text into passages. A subclass implements `spans`; callers use `chunk`."""

    max_tokens: int | None = Field(default=None, ge=_FEWEST_TOKENS)
    """Upper bound on a chunk, counting the headings put in front of it. By default what the embedder reads."""

    @abstractmethod
    def spans(self, parsed: Parsed, ruler: Ruler) -> Iterable[Span]:
        """Start and end offsets in `parsed.text`. One that is too long, or crosses documents, is cut again."""

    def limit(self, ruler: Ruler) -> int:
        """The most tokens, as the embedder counts them, that a chunk may have."""
        return min(self.max_tokens or ruler.room, ruler.room)

    def check(self, ruler: Ruler) -> None:
        """Refuses options that cannot fit the embedder. A default size shrinks to fit."""
        if ruler.room < _FEWEST_TOKENS:
            raise DocmillError(
                f"{ruler.name} reads {ruler.window} tokens, and its prefix and special tokens take {ruler.reserved}.\n"
                "Shorten embedder.passage_prefix, or raise embedder.window."
            )
        if self.max_tokens != type(self).model_fields["max_tokens"].default and (self.max_tokens or 0) > ruler.window:
            raise DocmillError(
                f"chunker.max_tokens is {self.max_tokens}, but {ruler.name} reads only {ruler.window}.\n"
                "Lower it, or choose an embedder with a longer window."
            )

    def chunk(self, parsed: Parsed, ruler: Ruler) -> list[Chunk]:
        if not parsed.text.strip():
            return []
        layout = Layout(parsed, ruler, self.limit(ruler))
        sections = parsed.sections or (Section(0, len(parsed.text)),)
        starts = [section.start for section in sections[1:]]
        # A chunk has one place, so it stays within a slide, a sheet or an archive's member as within a document.
        borders = sorted({*starts, *(b.start for a, b in pairwise(parsed.blocks) if a.place != b.place)})
        chunks = []
        for start, end in self.spans(parsed, ruler):
            if not 0 <= start <= end <= len(parsed.text):
                raise DocmillError(
                    f"The chunker {type(self).__name__} gave the span ({start}, {end}) "
                    f"for a text of {len(parsed.text)} characters. Correct its `spans` method."
                )
            inner = borders[bisect_right(borders, start) : bisect_right(borders, end - 1)] if borders else ()
            for span in pairwise((start, *inner, end)):
                for at, to, plain in self._fitted(layout, *span):
                    metadata = {**parsed.metadata, **sections[bisect_right(starts, at)].metadata}
                    chunks.append(_located(layout, at, to, plain, metadata))
        return chunks

    def _fitted(self, layout: Layout, start: int, end: int) -> Iterator[Fitted]:
        return fit(layout, start, end)


def _located(layout: Layout, start: int, end: int, plain: str, metadata: Metadata) -> Chunk:
    first, last = layout.block_at(start), layout.block_at(end - 1)
    page, page_end = layout.blocks[first].page, layout.blocks[last].page
    while first < last and layout.blocks[first].kind == "heading":
        first += 1
    block = layout.blocks[first]
    place = block.place
    # A slide's number is its page too, and would only be said twice.
    if page is not None and not place.endswith(f" {page}"):
        pages = f"page {page}" if page_end in (page, None) else f"pages {page}-{page_end}"
        place = f"{place}, {pages}" if place else pages
    place = place or " > ".join(block.headings)
    return Chunk(layout.text[start:end], start, end, plain, block.headings, page, page_end or page, place, metadata)
