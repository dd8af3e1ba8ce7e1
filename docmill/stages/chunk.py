"""`chunks`: passages that fit the embedder, each pointing back to its place in the source."""

import json
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from docmill.errors import DocmillError, FileError
from docmill.hashing import digest
from docmill.readers.router import located
from docmill.records import Chunk
from docmill.stages.task import Task
from docmill.store import parses
from docmill.store.schemas import from_rows, to_json, where

BATCH = 64
"""Parsed files that are turned into Python objects at once."""


def chunk(task: Task) -> pa.Table:
    config = task.pipeline.project.config
    fingerprints = task.fingerprints()
    todo = where(task.rows, "file_id", task.reuse(fingerprints))
    todo = todo.filter(todo["text"].is_valid())
    task.counts["files_done"] = todo.num_rows
    if not todo.num_rows:
        return task.schema.empty_table()
    ruler = config.embedder.ruler()
    config.chunker.check(ruler)
    task.advance(more=todo.num_rows)
    rows: list[dict[str, Any]] = []
    for batch in todo.to_batches(BATCH):
        for file in batch.to_pylist():
            try:
                chunks = config.chunker.chunk(parses.from_row(file), ruler)
                rows += list(_rows(file, chunks, fingerprints[file["file_id"]]))
            except DocmillError:
                raise
            except Exception as error:
                reason = error if isinstance(error, FileError) else f"{type(error).__name__}: {error}"
                task.errors[file["file_id"]] = f"Could not be chunked: {reason}"
            task.advance(1)
    # The last good chunks stay, unless they were cut for another tokenizer and so may not fit.
    if task.previous_recipe.get("tokenizer") == task.pipeline.project.recipes[task.stage]["tokenizer"]:
        for row in where(task.previous, "file_id", task.errors).to_pylist():
            metadata = to_json({**json.loads(row["metadata"]), "out_of_date": True})
            rows.append({**row, "metadata": metadata, "fingerprint": digest(fingerprints[row["file_id"]], "failed")})
    return from_rows(rows, task.schema)


def as_chunk(row: dict[str, Any]) -> Chunk:
    """A row of `chunks` as the record that components take."""
    span = (row["text"], row["start"], row["end"], row["plain"], tuple(row["headings"]))
    return Chunk(*span, row["page"], row["page_end"], row["place"], json.loads(row["metadata"]))


def _rows(file: dict[str, Any], chunks: list[Chunk], fingerprint: str) -> Iterator[dict[str, Any]]:
    shared = {name: file[name] for name in ("file_id", "source", "path", "mime_type")}
    added = located(json.loads(file["source_metadata"]), file["source"])
    if file["error"]:
        added["out_of_date"] = True
    for position, chunk in enumerate(chunks):
        yield {
            **shared,
            "id": digest(file["file_id"], position),
            "fingerprint": fingerprint,
            "position": position,
            "text": chunk.text,
            "start": chunk.start,
            "end": chunk.end,
            "page": chunk.page,
            "page_end": chunk.page_end,
            "headings": chunk.headings,
            "place": chunk.place,
            "metadata": to_json({**chunk.metadata, **added}),
            "plain": chunk.plain,
        }
