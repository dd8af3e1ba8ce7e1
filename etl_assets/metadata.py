"""What the Dagster UI shows of a stage: its columns, its counts, a preview and the files that failed."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import dagster as dg

from docmill.stages.shard import Output
from docmill.store.files import Store
from docmill.store.schemas import SCHEMAS, where

PREVIEW_ROWS = 5
PREVIEW_CHARACTERS = 160
FAILURES_SHOWN = 50
_PREVIEWS = {
    "raw_files": ["source", "mime_type", "size"],
    "parsed_documents": ["source", "pages", "text"],
    "chunks": ["source", "place", "text"],
    "enriched_chunks": ["source", "embedded_text"],
    "vector_rows": ["source", "place", "vector"],
}


def column_schema(stage: str) -> dg.TableSchema:
    return dg.TableSchema(
        [
            dg.TableColumn(field.name, str(field.type), field.metadata[b"description"].decode())
            for field in SCHEMAS[stage]
        ]
    )


def of_output(store: Store, stage: str, output: Output) -> dict[str, Any]:
    with store.parquet(output.file) as file:
        first = next(file.iter_batches(PREVIEW_ROWS, columns=_PREVIEWS[stage]), None)
    counts = dict(output.notes["counts"])
    shown: dict[str, Any] = {
        "dagster/partition_row_count": counts["rows"],
        **counts,
        "file": dg.MetadataValue.path(store.url(output.file)),
        "preview": markdown_table(_PREVIEWS[stage], (row.values() for row in first.to_pylist()) if first else ()),
    }
    if errors := output.notes["errors"]:
        failed = where(store.read_table(output.file, ["file_id", "source"]), "file_id", errors).to_pydict()
        names = dict(zip(failed["file_id"], failed["source"], strict=True))
        rows = [(names.get(file_id, file_id), reason) for file_id, reason in errors.items()]
        shown["failures"] = markdown_table(["source", "reason"], rows[:FAILURES_SHOWN])
    return shown


def markdown_table(header: Sequence[str], rows: Iterable[Iterable[object]]) -> dg.MarkdownMetadataValue:
    lines = [header, ["---"] * len(header), *([_as_text(cell) for cell in row] for row in rows)]
    return dg.MetadataValue.md("\n".join(f"| {' | '.join(line)} |" for line in lines))


def _as_text(value: object) -> str:
    """A document's own markup must show as text, and never load an image or make a link."""
    if isinstance(value, list):
        value = f"{', '.join(f'{number:.3f}' for number in value[:4])}, … ({len(value)})"
    text = " ".join(("" if value is None else str(value))[: PREVIEW_CHARACTERS * 2].split())
    text = text if len(text) <= PREVIEW_CHARACTERS else text[:PREVIEW_CHARACTERS] + "…"
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", text)
