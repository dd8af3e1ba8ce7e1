"""`enriched_chunks`: each chunk with the exact text that is embedded, and the text for keyword search."""

import pyarrow as pa

from docmill.stages.chunk import as_chunk
from docmill.stages.task import Task
from docmill.store.schemas import from_rows, where


def enrich(task: Task) -> pa.Table:
    config = task.pipeline.project.config
    fingerprints = task.fingerprints()
    rows = where(task.rows, "file_id", task.reuse(fingerprints)).to_pylist()
    if rows:
        ruler = config.embedder.ruler()
    for row in rows:
        chunk, formatter = as_chunk(row), config.formatter.for_path(row["path"])
        row["fingerprint"] = fingerprints[row["file_id"]]
        row["embedded_text"] = formatter.embedded(chunk, {}, ruler)
        row["keyword_text"] = formatter.searchable(chunk, {})
    return from_rows(rows, task.schema)
