"""The account of every file."""

from collections import Counter
from collections.abc import Container
from dataclasses import dataclass, field, replace

from docmill.project import Project
from docmill.records import FileStatus, Record, SyncReport
from docmill.stages.account import account
from docmill.stages.sync import REPORT
from docmill.store.choices import Choices
from docmill.store.inventory import Inventory
from docmill.store.manifest import STAGES, Manifest

HELD = "It is gone from its source, and stays searchable until: docmill sync --confirm-deletes"
UNLISTED = "Its source could not be listed in full, so it stays searchable. The last sync's warnings say what to do."
WAITING = "It was listed, but the sync stopped before it reached the index. The next one resumes."


@dataclass(frozen=True)
class Status(Record):
    counts: dict[str, int]
    """Files in each state."""
    chunks: int
    sources: list[str]
    files: list[FileStatus] = field(repr=False)
    parquet: dict[str, list[str]] = field(repr=False)
    """Each stage's current files. Its folder may also hold others."""
    table: str | None = None
    table_version: int | None = None
    embedder: str | None = None
    paused: bool = False
    last_sync: SyncReport | None = None


def status(project: Project) -> Status:
    store = project.store
    manifest, choices, report = Manifest.read(store), Choices.read(store), store.read_json(REPORT)
    files = file_states(project, manifest)
    table = manifest.table
    return Status(
        counts=dict(Counter(file.state for file in files)),
        chunks=manifest.counts()["chunks"],
        sources=[source.name for source in project.sources(choices)],
        files=files,
        parquet={stage: [store.url(name) for name in project.current_files(stage)] for stage in STAGES},
        table=store.url(f"index/{table.name}.lance") if table else None,
        table_version=table.version if table else None,
        embedder=manifest.model or None,
        paused=choices.paused,
        last_sync=report and SyncReport.from_dict(report),
    )


def file_states(project: Project, manifest: Manifest, only: Container[str] | None = None) -> list[FileStatus]:
    """What the index holds, corrected by what the last listing found. `only` names the shards to look at."""
    store = project.store
    inventory = Inventory.read(store)
    published = [shard.files for key, shard in manifest.shards.items() if only is None or key in only]
    files = {file.file_id: file for names in published for file in account(store, names)}
    listed = [] if Choices.read(store).paused else [key for key in inventory.shards if only is None or key in only]
    for shard in listed:
        live = manifest.shards[shard].files["raw_files"] if shard in manifest.shards else None
        behind = live != project.files(inventory, shard)["raw_files"]
        if not behind and not inventory.held:
            continue
        versions = set(store.read_table(live, ["version"])[0].to_pylist()) if live else set()
        for entry in inventory.entries(store, shard):
            file = files.get(entry.file_id, FileStatus(entry.source, "out_of_date", file_id=entry.file_id))
            if entry.held:
                files[entry.file_id] = replace(file, state="held", reason=UNLISTED if inventory.warnings else HELD)
            elif entry.version not in versions:
                files[entry.file_id] = replace(file, state="out_of_date", reason=WAITING)
    return sorted(files.values(), key=lambda file: file.source)
