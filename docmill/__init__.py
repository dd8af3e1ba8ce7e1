"""docmill keeps a search index for RAG equal to a folder or bucket of documents."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from docmill.chunkers.base import Chunker
    from docmill.corpus import Corpus
    from docmill.embedders.base import Embedder
    from docmill.enrichers.base import Enricher, LLMEnricher
    from docmill.enrichers.run import enrich
    from docmill.errors import DocmillError, FileError
    from docmill.llm.options import LLM
    from docmill.preview import chunk, parse, parse_all
    from docmill.readers.base import Reader
    from docmill.readers.draft import Draft
    from docmill.readers.vision.pictures import image
    from docmill.writers.base import Writer

# onnxruntime reads this once, when it loads, and reports its use otherwise.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

# Imported on first use: `--help` and each parsing worker import this package too.
_HOMES = {
    "Chunker": "chunkers.base",
    "Corpus": "corpus",
    "DocmillError": "errors",
    "Draft": "readers.draft",
    "Embedder": "embedders.base",
    "Enricher": "enrichers.base",
    "FileError": "errors",
    "LLM": "llm.options",
    "LLMEnricher": "enrichers.base",
    "Reader": "readers.base",
    "Writer": "writers.base",
    "chunk": "preview",
    "enrich": "enrichers.run",
    "image": "readers.vision.pictures",
    "parse": "preview",
    "parse_all": "preview",
}
__all__ = [
    "LLM",
    "Chunker",
    "Corpus",
    "DocmillError",
    "Draft",
    "Embedder",
    "Enricher",
    "FileError",
    "LLMEnricher",
    "Reader",
    "Writer",
    "chunk",
    "enrich",
    "image",
    "parse",
    "parse_all",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'docmill' has no attribute {name!r}")
    return getattr(import_module(f"docmill.{_HOMES[name]}"), name)
