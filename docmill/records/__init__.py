"""Frozen dataclasses that go to and from plain dicts."""

from docmill.records.answers import Citation, ExtractedAnswer, GeneratedAnswer
from docmill.records.base import Metadata, Record
from docmill.records.chunks import Chunk, Hit
from docmill.records.documents import ByteStream, Document, SparseEmbedding
from docmill.records.images import ImageContent
from docmill.records.messages import ChatMessage, FileContent, Reasoning, TextContent, ToolCall, ToolResult
from docmill.records.parsed import Block, BlockKind, Box, Parsed, Section
from docmill.records.reports import FileStatus, SyncReport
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
