"""Components that cut a parsed text into passages."""

from docmill.chunkers.base import Chunker
from docmill.chunkers.structure import StructureChunker
from docmill.chunkers.tokens import TokenChunker

BUILT_IN: dict[str, type[Chunker]] = {"structure": StructureChunker, "tokens": TokenChunker}
