"""What a chunker is: it proposes spans, and this class makes of them chunks that fit the embedder."""

from abc import abstractmethod
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import pairwise

from pydantic import Field

from docmill.chunkers.cutting import cut
from docmill.chunkers.layout import Layout, Span
from docmill.component import Component
from docmill.errors import DocmillError
from docmill.records import Chunk, Parsed, Section
from docmill.ruler import Ruler

_FEWEST_TOKENS = 8


class Chunker(Component):
    """Cuts a parsed text into passages. A subclass implements `spans`; callers use `chunk`."""

    max_tokens: int | None = Field(None, ge=_FEWEST_TOKENS)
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
            inner = borders[bisect_right(borders, start) : bisect_right(borders, end - 1)]
            for span in pairwise((start, *inner, end)):
                for at, to, plain in self._fitted(layout, *span):
                    metadata = {**parsed.metadata, **sections[bisect_right(starts, at)].metadata}
                    chunks.append(_located(layout, at, to, plain, metadata))
        return chunks

    def _fitted(
        self, layout: Layout, start: int, end: int, tokens: int | None = None
    ) -> Iterator[tuple[int, int, str]]:
        """The span with its embedded text, cut for as long as that is too long. `tokens` is its pieces' sum."""
        shown = layout.text[start:end]
        start, end = end - len(shown.lstrip()), start + len(shown.rstrip())
        if start >= end:
            return
        # A span of nothing but markup still needs a vector, and no server embeds an empty text.
        body = layout.plain(start, end)
        plain = layout.lead(layout.block_at(start), start).text + body
        if not body:
            yield start, end, plain.strip() or layout.ruler.clip(shown.strip()[: layout.limit], layout.limit)
        elif (tokens is not None and layout.ruler.additive) or layout.weigh(plain) <= layout.limit:
            yield start, end, plain
        elif end - start == 1:
            yield start, end, body
        else:
            # Pieces can count for more once joined. Each time that they do, they get less room.
            spare = 0 if tokens is None else max(layout.limit - tokens + 1, layout.weigh(plain) - tokens)
            parts = list(cut(layout, start, end, spare))
            if len(parts) == 1:
                parts = [(start, (start + end) // 2, None), ((start + end) // 2, end, None)]
            for at, to, count in parts:
                yield from self._fitted(layout, at, to, count)


def _located(layout: Layout, start: int, end: int, plain: str, metadata: dict[str, object]) -> Chunk:
    first, last = layout.block_at(start), layout.block_at(end - 1)
    page, page_end = layout.blocks[first].page, layout.blocks[last].page
    while first < last and layout.blocks[first].kind == "heading":
        first += 1
    block = layout.blocks[first]
    pages = "" if page is None else f"page {page}" if page_end in (page, None) else f"pages {page}-{page_end}"
    # A slide's number is its page too, and would only be said twice.
    parts = [block.place] if block.place.endswith(f" {page}") else [block.place, pages]
    place = ", ".join(filter(None, parts)) or " > ".join(block.headings)
    return Chunk(layout.text[start:end], start, end, plain, block.headings, page, page_end or page, place, metadata)
