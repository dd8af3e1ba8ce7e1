"""`docmill.toml`: every table, and how the file is loaded."""

import sys
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, ValidationError

from docmill import chunkers, embedders, enrichers, readers, writers
from docmill.chunkers.base import Chunker
from docmill.component import Options
from docmill.config.components import chosen
from docmill.config.dagster import Dagster, Schedule
from docmill.config.search import Eval, Search
from docmill.config.sync import Storage, Sync
from docmill.embedders.base import Embedder
from docmill.enrichers.base import Enricher
from docmill.errors import DocmillError
from docmill.formatter import Formatter
from docmill.llm.options import LLM
from docmill.readers.base import Limits, Reader
from docmill.sources import Source
from docmill.writers.base import Writer

FILE = "docmill.toml"

AnyReader = Annotated[Reader, chosen(Reader, readers.BUILT_IN)]
AnyChunker = Annotated[Chunker, chosen(Chunker, chunkers.BUILT_IN, "structure")]
AnyEmbedder = Annotated[Embedder, chosen(Embedder, embedders.BUILT_IN, "onnx")]
AnyEnricher = Annotated[Enricher, chosen(Enricher, enrichers.BUILT_IN)]
AnyWriter = Annotated[Writer, chosen(Writer, writers.BUILT_IN)]


class Config(Options):
    sources: tuple[Source, ...] = ()
    readers: tuple[AnyReader, ...] = ()
    limits: Limits = Field(default_factory=Limits)
    chunker: AnyChunker = Field(default_factory=chunkers.BUILT_IN["structure"])
    formatter: Formatter = Field(default_factory=Formatter)
    embedder: AnyEmbedder = Field(default_factory=embedders.BUILT_IN["onnx"])
    llm: LLM | None = None
    enrichers: tuple[AnyEnricher, ...] = ()
    writers: tuple[AnyWriter, ...] = ()
    search: Search = Field(default_factory=Search)
    eval: Eval = Field(default_factory=Eval)
    schedule: Schedule = Field(default_factory=Schedule)
    dagster: Dagster = Field(default_factory=Dagster)
    sync: Sync = Field(default_factory=Sync)
    storage: Storage = Field(default_factory=Storage)


def load(file: Path, overrides: Mapping[str, Any] | None = None) -> Config:
    """A missing file is an empty one. `overrides` replace whole tables, with dicts or components."""
    try:
        tables = tomllib.loads(file.read_text(encoding="utf-8-sig")) if file.exists() else {}
    except (ValueError, OSError) as error:
        raise DocmillError(f"{file.name}: {error}") from None
    return validated({**tables, **(overrides or {})}, file.parent, file.name)


def validated(tables: Mapping[str, Any], folder: Path, origin: str) -> Config:
    # Plug-ins may lie in the project folder. It comes last, so that a user's `email.py` shadows nothing.
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    try:
        return Config.model_validate(tables, context={"folder": folder})
    except ValidationError as invalid:
        error = invalid.errors()[0]
        where = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in error["loc"]).lstrip(".")
        message = error["msg"].removeprefix("Value error, ")
        raise DocmillError(f"{origin}: {where}: {message}{'' if message.endswith(('.', '?')) else '.'}") from None
