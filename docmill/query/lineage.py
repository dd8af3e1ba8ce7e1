"""One file's or chunk's way through the stages. It answers "why can't I find this?"."""

import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from docmill.errors import DocmillError, FileError
from docmill.project import Project
from docmill.query import find
from docmill.query.status import file_states
from docmill.records import FileStatus, Record
from docmill.sources.listing import ignored
from docmill.stages.changes import content_hash
from docmill.stages.listing import is_under
from docmill.store.choices import Choices
from docmill.store.inventory import Entry, Inventory
from docmill.store.manifest import STAGES, Manifest
from docmill.store.schemas import where

_FACTS = {
    "raw_files": ["size", "modified", "mime_type", "content_hash", "error"],
    "parsed_documents": ["mime_type", "parse_key", "pages", "unread_pages", "problems", "error"],
}
_OF_A_CHUNK = ["id", "position", "start", "end", "place", "text", "embedded_text", "metadata", "error", "vector_key"]


@dataclass(frozen=True)
class Step(Record):
    stage: str
    file: str
    """The Parquet file that holds the rows."""
    rows: int
    fingerprint: str | None
    run_id: str | None
    """The Dagster run that made them."""
    recipe: dict[str, Any]
    """The component, its version and its options."""
    facts: dict[str, Any]


@dataclass(frozen=True)
class Lineage(Record):
    source: str
    state: str
    """As in `status`, or `not_listed`."""
    reason: str = ""
    steps: list[Step] = field(default_factory=list)
    chunks: list[dict[str, Any]] = field(default_factory=list, repr=False)
    """Each with the exact text that was embedded."""


def lineage(project: Project, name: str) -> Lineage:
    store = project.store
    inventory, live = Inventory.read(store), Manifest.read(store)
    source = _source_of_chunk(project, live, name)
    listed = {s: key for key, shard in inventory.shards.items() for s in _sources(project, shard.file)}
    homes = {s: key for key, shard in live.shards.items() for s in _sources(project, shard.files["raw_files"])}
    chunk_id, source = name if source else None, source or find.among(project, name, listed.keys() | homes.keys())
    if source is None:
        return Lineage(find.label(project, name), "not_listed", _why_not_listed(project, name))
    shard = homes.get(source) or listed[source]
    steps, chunks = [], dict[str, dict[str, Any]]()
    for stage in STAGES:
        for file in (file for file in project.current_files(stage) if file.startswith(f"{stage}/{shard}.")):
            with store.parquet(file) as opened:
                wanted = ["source", "path", "fingerprint", "run_id", *_FACTS.get(stage, _OF_A_CHUNK)]
                table = opened.read([column for column in wanted if column in opened.schema_arrow.names])
            rows = where(table, "source", [source]).to_pylist()
            is_live = file in live.all_files()
            steps.append(_step(project, stage, file, rows, live.recipes if is_live else project.recipes))
            for row in () if stage in _FACTS else rows:
                shown = {key: row[key] for key in _OF_A_CHUNK if row.get(key) is not None}
                chunks.setdefault(row["id"], {}).update(shown, metadata=json.loads(row["metadata"]))
    states = (file for file in file_states(project, live, [shard]) if file.source == source)
    status = next(states, FileStatus(source, "out_of_date", "The index was rolled back to before it was added."))
    state, reason = status.state, status.reason
    entries = (e for e in inventory.entries(store, listed[source]) if e.source == source) if source in listed else ()
    if state in ("indexed", "empty") and any(_differs(project, entry, status.content_hash) for entry in entries):
        state, reason = "out_of_date", "It has changed or gone since the last sync. Run: docmill sync"
    return Lineage(source, state, reason, steps, [chunk for key, chunk in chunks.items() if chunk_id in (None, key)])


def _step(project: Project, stage: str, file: str, rows: list[dict[str, Any]], recipes: dict[str, Any]) -> Step:
    first = rows[0] if rows else {}
    facts = {
        key: str(first[key]) if key == "modified" else first[key] for key in _FACTS.get(stage, ()) if first.get(key)
    }
    recipe = recipes[stage]
    if stage == "parsed_documents" and recipe == project.recipes[stage] and first.get("mime_type"):
        with suppress(FileError):
            recipe = {"reader": project.router.reader_for(first["path"], first["mime_type"]).recipe()}
            if vision := project.router.vision_for(first["path"], first["mime_type"]):
                recipe["vision"] = project.router.vision_recipe(vision)
    return Step(stage, project.store.url(file), len(rows), first.get("fingerprint"), first.get("run_id"), recipe, facts)


def _sources(project: Project, file: str) -> list[str]:
    sources: list[str] = project.store.read_table(file, ["source"])[0].to_pylist()
    return sources


def _source_of_chunk(project: Project, live: Manifest, name: str) -> str | None:
    for file in live.files("vector_rows") if re.fullmatch("[0-9a-f]{32}", name) else ():
        for source in where(project.store.read_table(file, ["id", "source"]), "id", [name])["source"].to_pylist():
            return str(source)
    return None


def _differs(project: Project, entry: Entry, indexed: str | None) -> bool:
    """Only local files are looked at: a question about the index should not start a download."""
    sources = [source for source in project.sources() if source.name == entry.source_name and source.is_local]
    return any(content_hash(source, entry.path) != indexed for source in sources)


def _why_not_listed(project: Project, name: str) -> str:
    label = find.label(project, name)
    if purged := [other for other in Choices.read(project.store).purged if is_under(label, other)]:
        return f"{purged[0]} was purged, and is kept out of every sync. `docmill purge --undo` lets it in again."
    for source in project.sources():
        if source.name != "." and not label.startswith(source.name + "/"):
            continue
        path = label.removeprefix(source.name + "/")
        if source.is_local and not os.path.lexists(os.path.join(source.path, path)):
            continue
        if hidden := [part for part in path.split("/") if ignored(part)]:
            return f"{hidden[0]} is hidden, a lock file or a backup, and those are never read."
        if not source.wants(path):
            return f"The `include` or `exclude` patterns of the source {source.name} leave it out."
        if source.is_local and os.path.isdir(os.path.join(source.path, path)):
            return "It is a folder. Name a file in it."
        return "The last sync did not list it. Run: docmill sync"
    if os.path.exists(name):
        return "It is not a file within any source. To add it, name it or its folder to `docmill sync`."
    raise DocmillError(f"No file or chunk is called {name}. `docmill status --all` lists the files.")
