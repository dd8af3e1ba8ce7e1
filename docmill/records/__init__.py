"""Frozen dataclasses that go to and from plain dicts."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from docmill.records.base import Metadata, Record
from docmill.records.chunks import Chunk, Hit
from docmill.records.documents import ByteStream, Document, SparseEmbedding
from docmill.records.parsed import Block, BlockKind, Box, Parsed, Section
from docmill.records.reports import FileStatus, SyncReport

if TYPE_CHECKING:
    from docmill.records.answers import Citation, ExtractedAnswer, GeneratedAnswer
    from docmill.records.images import ImageContent
    from docmill.records.messages import ChatMessage, FileContent, Reasoning, TextContent, ToolCall, ToolResult
    from docmill.records.streaming import StreamingChunk, ToolCallDelta

__all__ = [
    "Block",
    "BlockKind",
    "Box",
    "ByteStream",
    "ChatMessage",
    "Chunk",
    "Citation",
    "Document",
    "ExtractedAnswer",
    "FileContent",
    "FileStatus",
    "GeneratedAnswer",
    "Hit",
    "ImageContent",
    "Metadata",
    "Parsed",
    "Reasoning",
    "Record",
    "Section",
    "SparseEmbedding",
    "StreamingChunk",
    "SyncReport",
    "TextContent",
    "ToolCall",
    "ToolCallDelta",
    "ToolResult",
]


def __getattr__(name: str) -> Any:
    # The records of LLM calls are made on first use, since every command and every parsing worker imports this.
    for module in ("images", "messages", "streaming", "answers") if name in __all__ else ():
        if record := getattr(import_module(f"{__name__}.{module}"), name, None):
            return record
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
