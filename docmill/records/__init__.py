"""Frozen dataclasses that go to and from plain dicts."""

from docmill.records.base import Metadata, Record
from docmill.records.chunks import Chunk, Hit
from docmill.records.documents import ByteStream, Document, SparseEmbedding
from docmill.records.parsed import Block, BlockKind, Box, Parsed, Section
from docmill.records.reports import FileStatus, SyncReport

__all__ = [
    "Block",
    "BlockKind",
    "Box",
    "ByteStream",
    "Chunk",
    "Document",
    "FileStatus",
    "Hit",
    "Metadata",
    "Parsed",
    "Record",
    "Section",
    "SparseEmbedding",
    "SyncReport",
]
