"""One stage's work on one shard, and the rule by which every stage skips the files that have not changed."""

import io
from collections import Counter
from collections.abc import Collection, Mapping
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, BinaryIO

import pyarrow as pa

from docmill.hashing import digest
from docmill.stages.pipeline import Pipeline
from docmill.store.inventory import Entry
from docmill.store.schemas import SCHEMAS, where

UNOPENED = "Could not be opened"


@dataclass
class Task:
    pipeline: Pipeline
    stage: str
    entries: list[Entry]
    rows: pa.Table
    """The output of the stage before."""
    upstream: dict[str, pa.Table]
    """By stage: that output, and for the enrichers the parsed documents too."""
    previous: pa.Table
    """This stage's live output."""
    previous_recipe: dict[str, Any]
    kept: pa.Table
    """The rows of `previous` that still hold. A stage returns only its new rows."""
    counts: Counter[str] = field(default_factory=Counter)
    errors: dict[str, str] = field(default_factory=dict)
    """Reasons by file id, for the files that fail in this stage."""
    notes: dict[str, Any] = field(default_factory=dict)
    """Saved in the footer of the stage's file."""

    @property
    def schema(self) -> pa.Schema:
        return SCHEMAS[self.stage]

    @cached_property
    def files(self) -> dict[str, Entry]:
        return {entry.file_id: entry for entry in self.entries}

    @cached_property
    def limits(self) -> str:
        return digest(self.pipeline.project.config.limits.effective())

    def open(self, entry: Entry) -> BinaryIO:
        if entry.source_name not in self.pipeline.sources:
            raise FileNotFoundError("its source is no longer in the config")
        source, downloads = self.pipeline.sources[entry.source_name], self.pipeline.downloads
        if source.is_local:
            return source.open(entry.path)
        if entry not in downloads:
            downloads[entry] = source.open(entry.path).read()
        return io.BytesIO(downloads[entry])

    def fingerprints(self) -> dict[str, str]:
        """By file id: the hash of the file's input and this stage's recipe."""
        version = self.pipeline.project.versions[self.stage]
        inputs = dict(zip(self.rows["file_id"].to_pylist(), self.rows["fingerprint"].to_pylist(), strict=True))
        return {file_id: digest(upstream, version) for file_id, upstream in inputs.items()}

    def reuse(self, fingerprints: Mapping[str, str], also: Collection[str] = ()) -> list[str]:
        """Keeps the live rows that have one of these fingerprints. Returns the ids of the files that are left to do."""
        self.kept = where(self.previous, "fingerprint", [*fingerprints.values(), *also])
        done = set(self.kept["file_id"].unique().to_pylist())
        todo = [file_id for file_id in fingerprints if file_id not in done]
        self.counts.update(files_reused=len(done), files_done=len(todo))
        return todo

    def advance(self, done: int = 0, more: int = 0) -> None:
        if self.pipeline.stopping:
            raise CancelledError
        self.pipeline.progress(self.stage, done, more)


def unopened(error: OSError) -> str:
    return f"{UNOPENED}: {error.strerror or error}. It is tried again once it can be."
