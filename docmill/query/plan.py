"""What a sync would do, and why. It changes nothing."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from docmill.errors import FileError
from docmill.project import Project
from docmill.readers.formats import detect
from docmill.records import Record
from docmill.stages.changes import content_hash
from docmill.stages.estimate import Estimate, estimate
from docmill.stages.inventory import survey
from docmill.stages.listing import Request
from docmill.stages.pipeline import Pipeline
from docmill.store import index
from docmill.store.choices import Choices
from docmill.store.inventory import Entry
from docmill.store.manifest import STAGES, Manifest


@dataclass(frozen=True)
class FileChange(Record):
    source: str
    action: Literal["add", "change", "remove", "hold"]
    why: str


@dataclass(frozen=True)
class Plan(Record):
    added: int
    changed: int
    removed: int
    held: int
    files: list[FileChange] = field(repr=False)
    stages: dict[str, list[str]]
    """The stages that would run, each with the reasons."""
    estimate: Estimate
    warnings: list[str]


def plan(project: Project, choices: Choices, request: Request) -> Plan:
    store = project.store
    found, live = survey(project, choices, request), Manifest.read(store)
    inventory = found.inventory
    redone = {stage: list(_differences(live.recipes[stage], project.recipes[stage])) for stage in live.recipes}
    options_changed, unbuilt = any(redone.values()), set(project.unbuilt(inventory))
    files: list[FileChange] = []
    work: dict[str, list[Entry]] = {}
    with Pipeline(project, dry=True) as pipeline:
        pipeline.sources = {source.name: source for source in project.sources(choices)}
        for shard in sorted(inventory.shards.keys() | live.shards.keys()):
            published = live.shards[shard].files if shard in live.shards else {}
            listed = shard in inventory.shards
            same = listed and published == project.files(inventory, shard)
            lost = [stage for stage, name in published.items() if shard in unbuilt and not store.exists(name)]
            for stage in lost:
                redone[stage].append(f"{published[stage]} is missing")
            if same and not (inventory.held or lost):
                continue
            entries = found.entries.get(shard) or (inventory.entries(store, shard) if listed else [])
            rows = store.read_table(published["raw_files"]).to_pylist() if published and "raw_files" not in lost else []
            known = {row["file_id"]: row for row in rows}
            work[shard] = []
            for entry in entries:
                row = known.pop(entry.file_id, None)
                if change := _change(pipeline, entry, row, found.renamed):
                    files.append(change)
                if lost or options_changed or not row or row["version"] != entry.version:
                    work[shard].append(entry)
            new_names = {old: new for new, old in found.renamed.items()} if known else {}
            for name in (row["source"] for row in known.values() if not row["skipped"]):
                why = f"renamed to {new_names[name]}" if name in new_names else "gone from its source"
                files.append(FileChange(name, "remove", why))
        if any(work.values()):
            project.check()
        cost = estimate(pipeline, work)
    added, changed, removed, held = (
        sum(f.action == kind for f in files) for kind in ("add", "change", "remove", "hold")
    )
    stages = _stages(project, live, redone, files_changed=bool(added + changed + removed))
    return Plan(
        added, changed, removed, held, files, stages, cost, [*inventory.warnings, *dict.fromkeys(pipeline.warnings)]
    )


def _change(pipeline: Pipeline, entry: Entry, row: dict[str, Any] | None, renamed: dict[str, str]) -> FileChange | None:
    if entry.held:
        return FileChange(entry.source, "hold", "gone from its source, but the delete needs --confirm-deletes")
    if entry.skipped or (row and row["version"] == entry.version):
        return None
    if row is None:
        if _is_unsupported(pipeline, entry):
            return None
        return FileChange(
            entry.source, "add", f"renamed from {renamed[entry.source]}" if entry.source in renamed else "new"
        )
    if row["content_hash"] != (entry.recheck or content_hash(pipeline.sources[entry.source_name], entry.path)):
        return FileChange(entry.source, "change", "its content changed" if row["content_hash"] else "it is tried again")
    if row["source_metadata"] != entry.metadata:
        return FileChange(entry.source, "change", "its source's metadata changed")
    return FileChange(entry.source, "change", "it is tried again") if entry.attempt == entry.version else None


def _is_unsupported(pipeline: Pipeline, entry: Entry) -> bool:
    """A remote file is not fetched only to tell its format."""
    source = pipeline.sources[entry.source_name]
    try:
        if source.is_local:
            with source.open(entry.path) as file:
                pipeline.project.router.reader_for(entry.path, detect(entry.path, file))
    except (FileError, OSError) as error:
        return isinstance(error, FileError)
    return False


def _stages(
    project: Project, live: Manifest, redone: dict[str, list[str]], files_changed: bool
) -> dict[str, list[str]]:
    stages: dict[str, list[str]] = {}
    inherited = ["files changed"] if files_changed else []
    for stage in (*STAGES, "search_index"):
        if reasons := [*redone.get(stage, ()), *inherited]:
            stages[stage] = reasons
        if redone.get(stage):
            inherited = [f"{stage} runs again"]
    if not stages and live.table:
        if live.table.layout != index.layout(project.recipes):
            stages["search_index"] = ["the table is rebuilt from Parquet, after an upgrade of docmill or a repair"]
        elif index.condition(project.store, live.table) != "whole":
            stages["search_index"] = ["the table was damaged or written to, and is restored from Parquet"]
    return stages


def _differences(old: Any, new: Any, path: tuple[str, ...] = ()) -> Iterator[str]:
    """Two recipes' differences, in the user's terms."""
    if old == new:
        return
    if isinstance(old, list) and isinstance(new, list) and any(isinstance(item, dict) for item in old + new):
        old, new = ({str(number): item for number, item in enumerate(items)} for items in (old, new))
    name = ".".join(part for part in path if part != "options")
    if isinstance(old, dict) and isinstance(new, dict) and old.get("component") == new.get("component"):
        for key in {**old, **new}:
            yield from _differences(old.get(key), new.get(key), (*path, key))
    elif path[-2:-1] == ("libraries",):
        yield f"an upgrade of {path[-1]}, from {old} to {new}"
    elif path[-1] == "version" and "options" not in path:
        yield f"an upgrade of docmill or of a plug-in: {name} was {old} and is {new}"
    else:
        old, new = (value.get("component", value) if isinstance(value, dict) else value for value in (old, new))
        yield f"{name} was {'not set' if old is None else old} and is {'not set' if new is None else new}"
