"""What the Dagster UI shows of a stage: its counts, a preview and the files that failed.

Whatever quotes a document is Markdown or JSON, since those are what a purge erases.
"""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import dagster as dg

from docmill.project import Project
from docmill.stages.shard import Output
from docmill.store.schemas import where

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
_SPENDERS = ("parsed_documents", "enriched_chunks")


def of_output(project: Project, stage: str, output: Output) -> dict[str, Any]:
    store, counts = project.store, dict(output.notes["counts"])
    if not output.is_new:
        # The plots show what each run did and spent, and this one found the file there.
        reused = counts.get("files_done", 0) + counts.get("files_reused", 0)
        counts = dict.fromkeys(counts, 0) | {name: counts[name] for name in ("rows", "files_failed")}
        counts["files_reused"] = reused
    if project.config.llm and stage in _SPENDERS:
        counts = dict.fromkeys(("calls", "prompt_tokens", "completion_tokens", "cost"), 0) | counts
    shown: dict[str, Any] = {"dagster/partition_row_count": counts["rows"], **counts, "file": output.file}
    if errors := output.notes["errors"]:
        failed = where(store.read_table(output.file, ["file_id", "source"]), "file_id", errors).to_pydict()
        names = dict(zip(failed["file_id"], failed["source"], strict=True))
        shown["failures"] = failures((names.get(file_id, file_id), reason) for file_id, reason in errors.items())
    if project.config.dagster.previews:
        with store.parquet(output.file) as file:
            first = next(file.iter_batches(PREVIEW_ROWS, columns=_PREVIEWS[stage]), None)
        shown["preview"] = markdown_table(_PREVIEWS[stage], (r.values() for r in first.to_pylist()) if first else ())
    return shown


def failures(reasons: Iterable[tuple[str, object]]) -> dg.MarkdownMetadataValue:
    return markdown_table(["source", "reason"], list(reasons)[:FAILURES_SHOWN], 500)


def markdown_table(
    header: Sequence[str], rows: Iterable[Iterable[object]], width: int = PREVIEW_CHARACTERS
) -> dg.MarkdownMetadataValue:
    lines = [header, ["---"] * len(header), *([_as_text(cell, width) for cell in row] for row in rows)]
    return dg.MetadataValue.md("\n".join(f"| {' | '.join(line)} |" for line in lines))


def _as_text(value: object, width: int) -> str:
    """A document's own markup must show as text, and never load an image or hide a link."""
    if isinstance(value, list):
        value = f"{', '.join(f'{number:.3f}' for number in value[:4])}, … ({len(value)})"
    text = " ".join(("" if value is None else str(value))[: width * 2].split())
    text = text if len(text) <= width else text[:width] + "…"
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", text)
