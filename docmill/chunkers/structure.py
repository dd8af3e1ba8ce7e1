"""The default chunker."""

from collections.abc import Iterator

from pydantic import Field

from docmill.chunkers.base import Chunker
from docmill.chunkers.layout import Span
from docmill.records import Parsed
from docmill.ruler import Ruler


class StructureChunker(Chunker):
    """Cuts at headings, then blocks, then sentences, and counts with the embedder's own tokenizer."""

    max_tokens: int = Field(200, ge=8)
    """Upper bound on a chunk, counting the headings put in front of it. The default shrinks to a shorter window."""

    def spans(self, parsed: Parsed, ruler: Ruler) -> Iterator[Span]:
        # Following the structure is how any span that is too long gets cut, so the whole text is all there is to say.
        yield 0, len(parsed.text)
