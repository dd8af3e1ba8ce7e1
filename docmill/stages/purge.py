"""Erases files from all that is stored. This is the one place where a Parquet file is ever rewritten."""

from dataclasses import dataclass, field, replace
from typing import Any

from docmill.project import Project
from docmill.records import Record
from docmill.stages.account import account, summary
from docmill.stages.inventory import revised
from docmill.stages.listing import is_under
from docmill.stages.publish import prepare, switch
from docmill.stages.sync import REPORT
from docmill.store import history, replies
from docmill.store.choices import Choices
from docmill.store.files import Store
from docmill.store.inventory import Inventory
from docmill.store.manifest import STAGES, Manifest
from docmill.store.schemas import where


@dataclass(frozen=True)
class Purge(Record):
    erased: list[str]
    """The files, with the names that the history knew them by."""
    chunks: int
    """Rows taken out of the index."""
    copies: list[str]
    """Other files with the same content. They are still indexed."""
    warnings: list[str] = field(default_factory=list)
    """Places that may still hold some of the text."""


def known_sources(project: Project) -> set[str]:
    """Every file that the state knows of, also from the history alone."""
    return {source for _, source, _ in _versions(project.store)}


def purge(project: Project, name: str) -> Purge:
    """`name` is a file or a folder as hits spell it. The caller holds the lock. Doing it twice is harmless."""
    store = project.store
    choices, live, inventory = Choices.read(store), Manifest.read(store), Inventory.read(store)
    replace(choices, purged=sorted({*choices.purged, name})).write(store)

    before = {shard: inventory.entries(store, shard) for shard in inventory.shards}
    after = {shard: [e for e in entries if not is_under(e.source, name)] for shard, entries in before.items()}
    remaining = {entry.file_id for entries in after.values() for entry in entries}
    remaining.update(i for file in live.files("raw_files") for i in store.read_table(file, ["file_id"])[0].to_pylist())
    erased, copies = _to_erase(store, name, remaining)
    revision = revised(replace(inventory, seen=""), before, after)
    revision.save(project)

    # Deleted rows stay in LanceDB's files and in its full-text index, so only a new table is free of them.
    if live.number:
        (live := live.to_rebuild()).write(store)
    # `raw_files` goes last: it is how a purge that was interrupted finds the files again.
    for stage in reversed(STAGES):
        store.remove(f"cache/{stage}")
        for file in (*store.names(stage), *store.names(f"history/{stage}")):
            _rewrite(store, file, erased)
    replies.collect(store, thorough=True)
    store.remove(REPORT)
    for manifest in history.kept(store):
        shards = {key: replace(shard, failures={}) for key, shard in manifest.shards.items()}
        history.record(store, replace(manifest, shards=shards))
    history.sweep(store, "inventory", {shard.file for shard in revision.inventory.shards.values()})
    if not live.number:
        return Purge(sorted(erased.values()), 0, copies)

    shards = {key: summary(store, s.files, account(store, s.files)) for key, s in live.shards.items()}
    files = {key: shard.files for key, shard in shards.items()}
    manifest, _ = prepare(store, replace(live, shards=shards), replace(live, cause="purge", run_id=None), files)
    switch(store, live, manifest)
    if manifest.complete:
        history.record(store, manifest)
    return Purge(sorted(erased.values()), live.counts()["chunks"] - manifest.counts()["chunks"], copies)


def _versions(store: Store) -> set[tuple[str, str, str | None]]:
    """The id, name and content hash of every version of every file."""
    versions: set[tuple[str, str, str | None]] = set()
    for stage in ("raw_files", "parsed_documents"):
        for file in (*store.names(stage), *store.names(f"history/{stage}")):
            if file.endswith(".parquet"):
                columns = store.read_table(file, ["file_id", "source", "content_hash"]).to_pydict()
                versions.update(zip(columns["file_id"], columns["source"], columns["content_hash"], strict=True))
    return versions


def _to_erase(store: Store, name: str, remaining: set[str]) -> tuple[dict[str, str], list[str]]:
    """The history may hold the same file under the names that it had before it was renamed."""
    versions = _versions(store)
    erased = {file_id: source for file_id, source, _ in versions if is_under(source, name)}
    while True:
        hashes = {content for file_id, _, content in versions if content and file_id in erased}
        alike = {
            file_id: source for file_id, source, content in versions if content in hashes and file_id not in erased
        }
        former = {file_id: source for file_id, source in alike.items() if file_id not in remaining}
        if not former:
            return erased, sorted(alike.values())
        erased |= former


def _rewrite(store: Store, file: str, erased: dict[str, str]) -> None:
    if not file.endswith(".parquet"):
        # A draft that a crash left behind may hold the text too.
        store.remove(file)
        return
    notes = store.read_notes(file)
    cleaned = _without(notes, erased)
    if cleaned != notes or where(store.read_table(file, ["file_id"]), "file_id", erased).num_rows:
        store.write_table(file, where(store.read_table(file), "file_id", erased, keep=False), cleaned)


def _without(notes: dict[str, Any], erased: dict[str, str]) -> dict[str, Any]:
    """A reason for a failure can quote the file."""
    if "notes" in notes:
        return {**notes, "notes": _without(notes["notes"], erased)}
    return {**notes, "errors": {file_id: why for file_id, why in notes["errors"].items() if file_id not in erased}}
