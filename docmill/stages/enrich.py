"""`enriched_chunks`: each chunk with its enrichers' metadata, the text to embed and the text for keyword search."""

import json
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from docmill.enrichers.base import ERROR, ChunkedFile
from docmill.hashing import digest
from docmill.records import Metadata, Parsed
from docmill.stages.calls import counted_calls
from docmill.stages.chunk import as_chunk
from docmill.stages.task import Task
from docmill.store import parses
from docmill.store.schemas import from_rows, to_json, where, with_columns

Row = dict[str, Any]


def enrich(task: Task) -> pa.Table:
    config = task.pipeline.project.config
    clean = task.fingerprints()
    # A file with failed chunks stays as it is until a retry. Its fingerprint then changes, so later stages follow.
    flawed = {i: digest(clean[i], task.files[i].attempt) for i in clean} if config.enrichers else {}
    todo = where(task.rows, "file_id", task.reuse(clean, also=flawed.values()))
    embeds_metadata = config.formatter.embed_keys or any(rule.embed_keys for rule in config.formatter.rules)
    if todo.num_rows and (config.enrichers or embeds_metadata):
        return from_rows(_enriched(task, todo, clean, flawed), task.schema)
    file_numbers = pc.index_in(todo["file_id"], pa.array(clean, pa.string()))
    return with_columns(
        todo,
        task.schema,
        fingerprint=pa.array(clean.values(), pa.string()).take(file_numbers),
        embedded_text=todo["plain"],
        keyword_text=todo["plain"],
        error=pa.nulls(todo.num_rows),
        replies=pa.nulls(todo.num_rows),
    )


def _enriched(task: Task, todo: pa.Table, clean: dict[str, str], flawed: dict[str, str]) -> Iterator[Row]:
    from docmill.enrichers.run import run

    config = task.pipeline.project.config
    rows = {file_id: list(own) for file_id, own in groupby(todo.to_pylist(), itemgetter("file_id"))}
    files = list(_files(task, rows))
    with counted_calls(task) as client:
        results = run(config.enrichers, files, client, task.advance)
    ruler = config.embedder.ruler()
    for file_id, file, enrichments in zip(rows, files, results, strict=True):
        failed = any(ERROR in enrichment.metadata for enrichment in enrichments)
        for row, chunk, enrichment in zip(rows[file_id], file.chunks, enrichments, strict=True):
            added = enrichment.metadata
            yield {
                **row,
                "fingerprint": (flawed if failed else clean)[file_id],
                "metadata": to_json({**chunk.metadata, **added}),
                "embedded_text": file.formatter.embedded(chunk, added, ruler),
                "keyword_text": file.formatter.searchable(chunk, added),
                "error": added.get(ERROR),
                "replies": enrichment.replies,
            }


def _files(task: Task, rows: dict[str, list[Row]]) -> Iterator[ChunkedFile]:
    documents = task.upstream["parsed_documents"]
    numbers = {file_id: number for number, file_id in enumerate(documents["file_id"].to_pylist())}

    def parsed(own: list[Row]) -> Parsed | None:
        (row,) = documents.slice(numbers[own[0]["file_id"]], 1).to_pylist()
        # When an update cannot be chunked, the last good chunks stay, and are spans of another text.
        is_theirs = row["text"] and all(row["text"][chunk["start"] : chunk["end"]] == chunk["text"] for chunk in own)
        return parses.from_row(row) if is_theirs else None

    failures: dict[str, dict[str, Metadata]] = defaultdict(dict)
    failed = task.previous.filter(task.previous["error"].is_valid())
    for row in failed.select(["file_id", "text", "metadata"]).to_pylist():
        failures[row["file_id"]][row["text"]] = json.loads(row["metadata"])
    for file_id, own in rows.items():
        formatter = task.pipeline.project.config.formatter.for_path(own[0]["path"])
        yield ChunkedFile(
            list(map(as_chunk, own)), formatter, partial(parsed, own), own[0]["source"], failures[file_id]
        )
