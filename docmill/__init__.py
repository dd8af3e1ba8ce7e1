"""docmill keeps a search index for RAG equal to a folder or bucket of documents."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from docmill.chunkers.base import Chunker
    from docmill.corpus import Corpus
    from docmill.embedders.base import Embedder
    from docmill.enrichers.base import Enricher
    from docmill.errors import DocmillError, FileError
    from docmill.preview import chunk, parse, parse_all
    from docmill.readers.base import Reader
    from docmill.readers.draft import Draft
    from docmill.writers.base import Writer

# Imported on first use: `--help` and each parsing worker import this package too.
_HOMES = {
    "Chunker": "chunkers.base",
    "Corpus": "corpus",
    "DocmillError": "errors",
    "Draft": "readers.draft",
    "Embedder": "embedders.base",
    "Enricher": "enrichers.base",
    "FileError": "errors",
    "Reader": "readers.base",
    "Writer": "writers.base",
    "chunk": "preview",
    "parse": "preview",
    "parse_all": "preview",
}
__all__ = [
    "Chunker",
    "Corpus",
    "DocmillError",
    "Draft",
    "Embedder",
    "Enricher",
    "FileError",
    "Reader",
    "Writer",
    "chunk",
    "parse",
    "parse_all",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'docmill' has no attribute {name!r}")
    return getattr(import_module(f"docmill.{_HOMES[name]}"), name)
