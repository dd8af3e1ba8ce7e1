"""`search_index`: the one writer of LanceDB and of the manifest."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import pyarrow as pa

from docmill import embedders
from docmill.config.components import as_table
from docmill.errors import DocmillError
from docmill.project import Project
from docmill.stages.account import account, differences, summary
from docmill.stages.pipeline import Pipeline
from docmill.store import history, index, replies
from docmill.store.choices import Choices
from docmill.store.files import Store
from docmill.store.inventory import Inventory
from docmill.store.manifest import Manifest, Table
from docmill.store.schemas import where

ShardFiles = dict[str, dict[str, str]]
Gate = Callable[[Project, Manifest], str | None]
"""Given the manifest of a table of another chunker, enricher or embedder, says why it must not go live."""


def publish(pipeline: Pipeline, run_id: str | None = None, gate: Gate | None = None) -> Manifest:
    """Makes the shards that are built searchable, and returns what is live then."""
    project, store = pipeline.project, pipeline.project.store
    with project.locked():
        live, inventory = Manifest.read(store), Inventory.read(store)
        if Choices.read(store).paused or project.is_settled(inventory, live):
            return live
        pending = set(project.unbuilt(inventory))
        ready = {shard: project.files(inventory, shard) for shard in inventory.shards if shard not in pending}
        waiting = {shard: live.shards[shard].files for shard in pending if shard in live.shards}
        if pending and not (ready and _can_mix(project, live, ready, waiting)):
            return live
        embedder = as_table(project.config.embedder, embedders.BUILT_IN)
        draft = Manifest(run_id=run_id, embedder=embedder, recipes=project.recipes, complete=not pending)
        pipeline.progress("search_index", 0, 1)
        with pipeline.counted("search_index") as counts:
            published, changes = prepare(store, live, draft, ready | waiting)
            replaces = live.table and index.layout(live.recipes) != index.layout(project.recipes)
            if gate and replaces and (refusal := gate(project, published)):
                pipeline.warnings.append(refusal)
                index.drop_all_but(store, [live.table])
                return live
            switch(store, live, published)
            counts.update(changes)
        if published.complete:
            tidy(project, published, inventory)
        pipeline.progress("search_index", 1, 0)
        return published


def prepare(store: Store, live: Manifest, draft: Manifest, files: ShardFiles) -> tuple[Manifest, Counter[str]]:
    """Writes the table for `files`, unseen by searchers. Returns its manifest, and counts of the files it changes."""
    shards, changes = {}, Counter[str]()
    for key in sorted(files.keys() | live.shards.keys()):
        if key in live.shards and live.shards[key].files == files.get(key):
            shards[key] = live.shards[key]
            continue
        old = []
        with suppress(FileNotFoundError):
            old = account(store, live.shards[key].files) if key in live.shards else []
        new = account(store, files[key]) if key in files else []
        changes += differences(old, new)
        if key in files:
            shards[key] = summary(store, files[key], new)
    manifest = replace(draft, shards=shards)
    if live.complete and manifest.cause == "sync" and not +changes and _has_same_rows(store, live, manifest):
        # A touched file or a mended table is no new state to go back to.
        manifest = replace(live, shards=shards, embedder=manifest.embedder)
    else:
        # Early results and the state that they lead to are one entry of the history.
        continued = live.number and not live.complete
        number = live.number if continued else max(live.number, history.last_number(store)) + 1
        earlier = live.changes if continued else {}
        now = datetime.now(UTC).isoformat(timespec="seconds")
        manifest = replace(manifest, number=number, time=now, changes=dict(changes + Counter(earlier)))
    return replace(manifest, table=_table(store, live, manifest)), changes


def switch(store: Store, live: Manifest, manifest: Manifest) -> None:
    """The one step that makes a prepared table live."""
    if live.complete:
        history.record(store, live)
    manifest.write(store)
    index.drop_all_but(store, [manifest.table])


def tidy(project: Project, live: Manifest, inventory: Inventory) -> None:
    """Only after a complete sync is it known which files and cached results are of no more use."""
    store = project.store
    history.collect(store, live, project.config.sync.history)
    replies.collect(store)
    history.sweep(store, "inventory", {shard.file for shard in inventory.shards.values()})
    # Last, as it is how the next sync knows that all of this was done.
    history.record(store, live)


def _has_same_rows(store: Store, live: Manifest, new: Manifest) -> bool:
    def rows(manifest: Manifest, other: Manifest) -> list[dict[str, Any]]:
        names = set(manifest.files("vector_rows")) - set(other.files("vector_rows"))
        return [_fingerprints(store, name) for name in sorted(names)]

    with suppress(FileNotFoundError):
        return new.complete and new.recipes == live.recipes and rows(live, new) == rows(new, live)
    return False


def _can_mix(project: Project, live: Manifest, ready: ShardFiles, waiting: ShardFiles) -> bool:
    """Whether new shards can go live while others are still as they were."""
    if live.shards and index.layout(live.recipes) != index.layout(project.recipes):
        return False
    store = project.store
    changed = [files for shard, files in ready.items() if shard not in live.shards or live.shards[shard].files != files]
    if not all(store.exists(name) for files in waiting.values() for name in files.values()):
        return False
    # A file that was deleted and came back has a new shard. It must leave the old one in the same commit.
    arriving = {file_id for files in changed for file_id in _fingerprints(store, files["raw_files"])}
    return all(arriving.isdisjoint(_fingerprints(store, files["raw_files"])) for files in waiting.values())


def _table(store: Store, live: Manifest, new: Manifest) -> Table | None:
    layout, rows = index.layout(new.recipes), new.counts()["chunks"]
    if live.table and live.table.layout == layout and index.condition(store, live.table) != "damaged":
        # Whatever is wrong with the table or with an old file, the new Parquet files can replace it.
        with suppress(Exception):
            table = _updated(store, live.table, live, new)
            if table.rows == rows and not index.is_bloated(table):
                return table
    try:
        return index.build(store, layout, map(store.read_table, new.files("vector_rows")))
    except (OSError, RuntimeError) as error:
        index.drop_all_but(store, [live.table])
        raise DocmillError(f"Cannot write the index in {store.location}: {error}. The next sync resumes.") from error


def _updated(store: Store, table: Table, live: Manifest, new: Manifest) -> Table:
    def by_file(manifest: Manifest, names: set[str]) -> dict[str, dict[str, str]]:
        return {name: _fingerprints(store, name) for name in manifest.files("vector_rows") if name not in names}

    arriving = by_file(new, set(live.files("vector_rows")))
    old = {item for files in by_file(live, set(new.files("vector_rows"))).values() for item in files.items()}
    stale = old - {item for files in arriving.values() for item in files.items()}

    def fresh() -> Iterator[pa.Table]:
        for name, files in arriving.items():
            if file_ids := [item[0] for item in files.items() if item not in old]:
                yield where(store.read_table(name), "file_id", file_ids)

    return index.update(store, table, sorted(file_id for file_id, _ in stale), fresh())


def _fingerprints(store: Store, name: str) -> dict[str, Any]:
    columns = store.read_table(name, ["file_id", "fingerprint"]).to_pydict()
    return dict(zip(columns["file_id"], columns["fingerprint"], strict=True))
