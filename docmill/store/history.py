"""Earlier states of the index, and the collection of files that none of them needs.

A replaced Parquet file is kept as its difference from the file that replaced it, so history costs what changed
and not a copy of each shard.
"""

import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from docmill.errors import DocmillError
from docmill.store.files import Store
from docmill.store.manifest import STAGES, Manifest

if TYPE_CHECKING:
    import pyarrow as pa

FOLDER = "history/manifests"
DRAFT_SECONDS = 3600
"""A younger draft may belong to a run that is still writing it."""


def kept(store: Store) -> list[Manifest]:
    """Oldest first."""
    return [Manifest.read(store, name) for name in store.names(FOLDER) if name.endswith(".json")]


def last_number(store: Store) -> int:
    return max((int(name[len(FOLDER) + 1 : -5]) for name in store.names(FOLDER) if name.endswith(".json")), default=0)


def is_recorded(store: Store, manifest: Manifest) -> bool:
    return store.exists(_entry(manifest))


def record(store: Store, manifest: Manifest) -> None:
    # The table is left out: going back applies the Parquet files to whichever table is then live.
    replace(manifest, table=None).write(store, _entry(manifest))


def restore(store: Store, manifest: Manifest) -> None:
    """Brings back every file that `manifest` names."""
    for name in sorted(manifest.all_files()):
        if not store.exists(name):
            store.write_table(name, *_rebuilt(store, name))


def collect(store: Store, live: Manifest, keep: int, spare: Iterable[str] = ()) -> None:
    """Leaves the live files, `spare`, and enough to restore the `keep` states before the live one."""
    earlier = [manifest for manifest in kept(store) if manifest.number < live.number]
    for manifest in earlier[: max(0, len(earlier) - keep)]:
        store.remove(_entry(manifest))
    earlier = earlier[max(0, len(earlier) - keep) :]
    whole = live.all_files() | set(spare)
    for stage in STAGES:
        shard_of = {shard.files[stage]: key for manifest in earlier for key, shard in manifest.shards.items()}
        # First, so that no difference is ever taken against a file that is itself kept as a difference from it.
        sweep(store, f"history/{stage}", {f"history/{name}" for name in shard_of if name not in whole})
        present, staying = set(store.names(stage)), whole | set(shard_of)
        doomed = present - staying
        for name in sorted(shard_of.keys() - whole):
            # A damaged file costs that earlier state, not this sync.
            with suppress(DocmillError, FileNotFoundError):
                if name in present or (doomed and store.read_notes(f"history/{name}")["base"] in doomed):
                    base = live.shards.get(shard_of[name])
                    _thin(store, name, base.files[stage] if base else None)
                    store.remove(name)
        sweep(store, stage, staying)
        sweep(store, f"cache/{stage}", set())


def sweep(store: Store, folder: str, keep: set[str]) -> None:
    for name in store.names(folder):
        if name not in keep and not _is_fresh_draft(store, name):
            store.remove(name)


def _is_fresh_draft(store: Store, name: str) -> bool:
    with suppress(FileNotFoundError):
        return name.endswith(".tmp") and time.time() - (store.root / name).stat().st_mtime < DRAFT_SECONDS
    return False


def _entry(manifest: Manifest) -> str:
    return f"{FOLDER}/{manifest.number:08}.json"


def _thin(store: Store, name: str, base: str | None) -> None:
    from docmill.store.schemas import where

    table, notes = _rebuilt(store, name)
    old = set(table["fingerprint"].unique().to_pylist())
    new = set(store.read_table(base, ["fingerprint"])[0].unique().to_pylist()) if base else set()
    difference = where(table, "fingerprint", old - new)
    store.write_table(f"history/{name}", difference, {"base": base, "drop": sorted(new - old), "notes": notes})


def _rebuilt(store: Store, name: str) -> tuple["pa.Table", dict[str, Any]]:
    import pyarrow as pa

    from docmill.store.schemas import where

    if store.exists(name):
        return store.read_table(name), store.read_notes(name)
    chain: list[tuple[str, dict[str, Any]]] = []
    base: str | None = name
    while base and not store.exists(base):
        if not store.exists(f"history/{base}"):
            raise DocmillError(f"That state cannot be restored: {store.url(base)} is gone.")
        chain.append((f"history/{base}", store.read_notes(f"history/{base}")))
        base = chain[-1][1]["base"]
    tables = [store.read_table(base)] if base else []
    for difference, notes in reversed(chain):
        tables = [*(where(t, "fingerprint", notes["drop"], keep=False) for t in tables), store.read_table(difference)]
    return pa.concat_tables(tables).sort_by("source"), chain[0][1]["notes"]
