"""Erases files from all that is stored. This is the one place where a Parquet file is ever rewritten."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from docmill.project import Project
from docmill.records import Record
from docmill.stages.account import account, summary
from docmill.stages.inventory import revised
from docmill.stages.listing import is_under
from docmill.stages.publish import prepare, switch
from docmill.stages.sync import REPORT
from docmill.store import history, index, replies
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


class Version(NamedTuple):
    modified: int
    file_id: str
    source: str
    size: int
    content_hash: str | None


def known_sources(project: Project) -> set[str]:
    """Every file that the state knows of, also from the history alone."""
    return {version.source for version in _versions(project.store)}


def purge(project: Project, names: Sequence[str]) -> Purge:
    """`names` are files or folders as hits spell them. The caller holds the lock. Doing it twice is harmless."""

    def name_of(source: str) -> str | None:
        return next((name for name in names if is_under(source, name)), None)

    store = project.store
    choices, live, inventory = Choices.read(store), Manifest.read(store), Inventory.read(store)
    before = {shard: inventory.entries(store, shard) for shard in inventory.shards}
    after = {shard: [entry for entry in entries if not name_of(entry.source)] for shard, entries in before.items()}
    remaining = {entry.file_id for entries in after.values() for entry in entries}
    remaining.update(i for file in live.files("raw_files") for i in store.read_table(file, ["file_id"])[0].to_pylist())
    versions = _versions(store)
    newest = {version.file_id: version for version in versions}
    named = {file_id for file_id, version in newest.items() if name_of(version.source)}
    ids, alike = _to_erase(versions, named, remaining)
    erased, copies = {i: newest[i].source for i in ids}, sorted(newest[i].source for i in alike)

    still_indexed = {None, *(newest[file_id].content_hash for file_id in alike)}
    content = [
        {"name": name_of(version.source), "size": version.size, "hash": version.content_hash}
        for version in map(newest.__getitem__, sorted(named))
        if version.size and version.content_hash not in still_indexed
    ]
    purged = sorted({*choices.purged, *names})
    replace(choices, purged=purged, purged_content=[*choices.purged_content, *content]).write(store)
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
        index.drop_all_but(store, [])
        return Purge(sorted(erased.values()), 0, copies)

    shards = {key: summary(store, s.files, account(store, s.files)) for key, s in live.shards.items()}
    files = {key: shard.files for key, shard in shards.items()}
    manifest, _ = prepare(store, replace(live, shards=shards), replace(live, cause="purge", run_id=None), files)
    switch(store, live, manifest)
    if manifest.complete:
        history.record(store, manifest)
    return Purge(sorted(erased.values()), live.counts()["chunks"] - manifest.counts()["chunks"], copies)


def _versions(store: Store) -> list[Version]:
    """Every stored version of every file, oldest first."""
    versions: set[Version] = set()
    for file in (*store.names("raw_files"), *store.names("history/raw_files")):
        if file.endswith(".parquet"):
            table = store.read_table(file, Version._fields)
            columns = (table["modified"].cast("int64"), *table.columns[1:])
            versions.update(map(Version, *(column.to_pylist() for column in columns)))
    return sorted(versions, key=lambda version: version.modified)


def _to_erase(versions: list[Version], named: set[str], remaining: set[str]) -> tuple[set[str], set[str]]:
    """The ids of the files to erase, and of their copies.

    The history also holds a file under the names that it had before. Such a name is gone from the sources, and its
    last content is one that the file has had.
    """
    last = {version.file_id: version.content_hash for version in versions}
    erased = set(named)
    while True:
        hashes = {v.content_hash for v in versions if v.file_id in erased and v.content_hash and v.size}
        alike = {file_id for file_id, content in last.items() if content in hashes} - erased
        if alike <= remaining:
            return erased, alike
        erased |= alike - remaining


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
