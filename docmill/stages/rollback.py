"""Publishes an earlier state of the index again. It reads only Parquet: no source and no model."""

from dataclasses import dataclass, replace

from docmill.errors import DocmillError
from docmill.project import Project
from docmill.records import Record
from docmill.store import history
from docmill.store.choices import Choices
from docmill.store.manifest import Manifest


@dataclass(frozen=True)
class State(Record):
    """One entry of the history."""

    number: int
    time: str
    cause: str
    added: int
    changed: int
    removed: int
    chunks: int
    embedder: str
    live: bool


def states(project: Project) -> list[State]:
    """Oldest first."""
    live = Manifest.read(project.store)
    manifests = {manifest.number: manifest for manifest in (*history.kept(project.store), live) if manifest.number}
    return [_described(manifest, manifest is live) for manifest in manifests.values()]


def roll_back(project: Project, number: int | None = None) -> State:
    """Without a number, to the state before the live one. The caller holds the lock."""
    from docmill.stages.publish import prepare, switch

    store = project.store
    live = Manifest.read(store)
    earlier = {manifest.number: manifest for manifest in history.kept(store) if manifest.number != live.number}
    if not earlier:
        raise DocmillError("There is no earlier state to go back to.")
    if number is not None and number not in earlier:
        raise DocmillError(
            f"State {number} is not an earlier one that is kept. There are: {', '.join(map(str, earlier))}."
        )
    target = earlier[max(earlier) if number is None else number]
    history.restore(store, target)
    draft = replace(target, cause=f"rollback to {target.number}", run_id=None)
    manifest, _ = prepare(store, live, draft, {key: shard.files for key, shard in target.shards.items()})
    replace(Choices.read(store), paused=True).write(store)
    switch(store, live, manifest)
    history.record(store, manifest)
    return _described(manifest, live=True)


def mend(project: Project) -> None:
    """Restores the table of a state that was rolled back to, where a sync would leave that state."""
    from docmill.stages.publish import prepare, switch

    live = Manifest.read(project.store)
    files = {key: shard.files for key, shard in live.shards.items()}
    switch(project.store, live, prepare(project.store, live, replace(live, cause="sync"), files)[0])


def _described(manifest: Manifest, live: bool) -> State:
    added, changed, removed = (manifest.changes.get(kind, 0) for kind in ("added", "changed", "removed"))
    chunks = manifest.counts()["chunks"]
    return State(manifest.number, manifest.time, manifest.cause, added, changed, removed, chunks, manifest.model, live)
