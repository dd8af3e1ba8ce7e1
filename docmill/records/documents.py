"""Bytes on their way to a reader, and text with its metadata."""

import mimetypes
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from os import PathLike
from pathlib import Path
from typing import Any, Self

from docmill.hashing import sha256
from docmill.records.base import Metadata, Record


@dataclass(frozen=True, slots=True)
class ByteStream(Record):
    """A file's content. In a sync, `metadata["path"]` is its path under its source."""

    data: bytes = field(repr=False)
    mime_type: str | None = None
    metadata: Metadata = field(default_factory=dict)

    @classmethod
    def from_file(
        cls, path: str | PathLike[str], mime_type: str | None = None, metadata: Metadata | None = None
    ) -> Self:
        file = Path(path)
        mime_type = mime_type or mimetypes.guess_type(file.name)[0]
        return cls(file.read_bytes(), mime_type, {"path": file.name, **(metadata or {})})

    @classmethod
    def from_string(
        cls, text: str, encoding: str = "utf-8", mime_type: str | None = None, metadata: Metadata | None = None
    ) -> Self:
        return cls(text.encode(encoding), mime_type, metadata or {})

    def to_file(self, path: str | PathLike[str]) -> None:
        Path(path).write_bytes(self.data)

    def to_string(self, encoding: str = "utf-8") -> str:
        return self.data.decode(encoding)


@dataclass(frozen=True, slots=True)
class SparseEmbedding(Record):
    indices: list[int]
    values: list[float]

    def __post_init__(self) -> None:
        if len(self.indices) != len(self.values):
            raise ValueError(f"A sparse embedding has {len(self.indices)} indices but {len(self.values)} values.")


@dataclass(frozen=True, slots=True)
class Document(Record):
    """Text and metadata. Unless given, `id` is the SHA-256 of the text, the metadata and the blob."""

    text: str = ""
    metadata: Metadata = field(default_factory=dict)
    blob: ByteStream | None = None
    score: float | None = None
    embedding: list[float] | None = field(default=None, repr=False)
    sparse_embedding: SparseEmbedding | None = field(default=None, repr=False)
    id: str = ""

    def __post_init__(self) -> None:
        if not self.id:
            plain = Record.to_dict(self)
            object.__setattr__(self, "id", sha256(self.text, plain["metadata"], plain["blob"]))

    def to_dict(self, flatten: bool = False) -> dict[str, Any]:
        """With `flatten`, metadata keys stand beside the fields; those named like a field stay under `metadata`."""
        plain = Record.to_dict(self)
        if not flatten:
            return plain
        metadata = plain["metadata"]
        colliding = {key: value for key, value in metadata.items() if key in plain}
        return {**metadata, **plain, "metadata": colliding}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """Reads both the nested and the flat form."""
        names = {item.name for item in fields(cls)}
        nested = {key: value for key, value in data.items() if key in names}
        flat = {key: value for key, value in data.items() if key not in names}
        return super(Document, cls).from_dict({**nested, "metadata": {**flat, **data.get("metadata", {})}})
