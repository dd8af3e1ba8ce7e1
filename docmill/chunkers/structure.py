"""The default chunker."""

from collections.abc import Iterator

from pydantic import Field

from docmill.chunkers import gaps
from docmill.chunkers.base import Chunker
from docmill.chunkers.cutting import Fitted, fit
from docmill.chunkers.layout import Layout, Span
from docmill.records import Parsed
from docmill.ruler import Ruler


class StructureChunker(Chunker):
    """Cuts at headings, then blocks, then sentences, and counts with the embedder's own tokenizer."""

    max_tokens: int = Field(default=200, ge=8)
    """Upper bound on a chunk, counting the headings put in front of it. The default shrinks to a shorter window."""

    def spans(self, parsed: Parsed, ruler: Ruler) -> Iterator[Span]:
        # Following the structure is how any span that is too long gets cut, so the whole text is all there is to say.
        yield 0, len(parsed.text)

    def _fitted(self, layout: Layout, start: int, end: int) -> Iterator[Fitted]:
        before, overlap = None, layout.limit // 5
        for fitted in fit(layout, start, end, margin=overlap):
            # Chinese and Japanese take a token a character, so their paragraphs are cut far more often than English
            # ones, and an answer more often lies across a cut. They are known by the cut having no white space.
            if before and before[1] == fitted[0]:
                yield _reaching_back(layout, max(before[0], fitted[0] - overlap), fitted)
            else:
                yield fitted
            before = fitted


def _reaching_back(layout: Layout, earliest: int, fitted: Fitted) -> Fitted:
    """The chunk with the last sentence of the one before it, or else the last clauses, as far as it has room."""
    start, end, _ = fitted
    earliest = max(earliest, layout.blocks[layout.block_at(start)].start)
    sentences, clauses = (gaps.within(layout.masked, earliest, start, gap) for gap in (gaps.SENTENCE, gaps.CLAUSE))
    for at in sentences + clauses:
        if plain := layout.if_fitting(at, end):
            return at, end, plain
    return fitted
