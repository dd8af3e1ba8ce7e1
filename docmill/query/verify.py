"""Sources against Parquet against the index. It reads every byte, and trusts no stamp."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow as pa

from docmill.errors import DocmillError
from docmill.project import Project
from docmill.records import Record
from docmill.sources.threads import for_each
from docmill.stages import write
from docmill.stages.changes import content_hash
from docmill.stages.listing import look
from docmill.store import index
from docmill.store.choices import Choices
from docmill.store.files import Store
from docmill.store.inventory import Inventory, id_of
from docmill.store.manifest import STAGES, Manifest

_COMPARED = ["id", "fingerprint", "source", "text", "vector"]


@dataclass(frozen=True)
class Verification(Record):
    files: int
    chunks: int
    sources: list[str]
    """Where the sources differ from the Parquet files."""
    parquet: list[str]
    """Parquet files that are missing or damaged."""
    index: list[str]
    """Where the index, or a writer's store, differs from the Parquet files."""
    repaired: list[str] = field(default_factory=list)
    """What was found before a repair. The other lists are what is left after it."""

    @property
    def faults(self) -> list[str]:
        return [*self.sources, *self.parquet, *self.index]

    @property
    def ok(self) -> bool:
        return not self.faults


def verify(project: Project, clear: bool = False) -> tuple[Verification, set[str]]:
    """Also returns the ids of the files that differ. With `clear`, what is damaged is left for a sync to make anew."""
    store = project.store
    live, inventory = Manifest.read(store), Inventory.read(store)
    if not live.number and not inventory.shards:
        raise DocmillError(f"There is no index in {project.folder} yet. Run: docmill sync FOLDER")
    # The others may come and go, but a damaged one among them would stop a sync or a purge all the same.
    others = (name for stage in STAGES for folder in (stage, f"history/{stage}") for name in store.names(folder))
    names = {*live.all_files(), *(shard.file for shard in inventory.shards.values()), *others}
    damaged = {name: why for name in sorted(names) if name.endswith(".parquet") and (why := _damage(store, name))}
    differing, files = _source_faults(project, [name for name in live.files("raw_files") if name not in damaged])
    unverifiable = any(name in damaged for name in live.files("vector_rows"))
    in_index = [] if unverifiable else index_faults(project)
    in_others = [] if unverifiable else write.differences(project)
    if clear:
        for name in damaged:
            store.remove(name)
        if inventory.shards:
            replace(inventory, seen="").write(store)
        if in_index or unverifiable:
            live.to_rebuild().write(store)
    parquet = [f"{store.url(name)} is {why}." for name, why in damaged.items()]
    found = Verification(files, live.counts()["chunks"], sorted(differing.values()), parquet, in_index + in_others)
    return found, set(differing)


def index_faults(project: Project) -> list[str]:
    """How the live table differs from the Parquet files that it was built from."""
    store = project.store
    live = Manifest.read(store)
    expected = _summed(
        batch for name in live.files("vector_rows") for batch in store.read_table(name, _COMPARED).to_batches()
    )
    if not live.table:
        return ["There is no table, but the Parquet files have rows."] if expected else []
    condition = index.condition(store, live.table)
    if condition == "damaged":
        return ["Files of the LanceDB table are missing or cut short."]
    try:
        table = index.open_table(store, live.table)
        found = _summed(table.search().select(_COMPARED).limit(None).to_batches())
        for text_index in (item for item in table.list_indices() if item.index_type == "FTS"):
            table.search("probe", query_type="fts", fts_columns=text_index.columns).limit(1).to_arrow()
    except Exception as error:
        return [f"The LanceDB table cannot be read: {str(error).splitlines()[0]}"]
    faults = [
        f"{source}: its rows in the index differ from those in Parquet."
        for source in sorted(expected.keys() | found.keys())
        if expected.get(source) != found.get(source)
    ]
    if condition == "ahead":
        faults.append("The LanceDB table has writes that no sync finished. Searches do not see them.")
    return faults


def _summed(batches: Iterable[pa.RecordBatch]) -> dict[str, int]:
    """A checksum of each file's rows that does not depend on their order, so no rows need be held."""
    sums: dict[str, int] = {}
    for batch in batches:
        if batch.num_rows:
            vectors = batch["vector"].flatten().to_numpy().reshape(batch.num_rows, -1)
            columns = [batch[name].to_pylist() for name in ("source", "id", "fingerprint", "text")]
            for source, *rest, vector in zip(*columns, vectors, strict=True):
                sums[source] = sums.get(source, 0) + hash((*rest, vector.tobytes()))
    return sums


def _damage(store: Store, name: str) -> str | None:
    try:
        store.read_table(name)
    except FileNotFoundError:
        return "missing"
    except DocmillError:
        return "damaged"
    return None


def _source_faults(project: Project, raw_files: list[str]) -> tuple[dict[str, str], int]:
    """Messages by file id, and how many files the sources have."""
    found = look(project, Choices.read(project.store))
    listed = {
        id_of(name, file.path): (found.sources[name], file.path)
        for name, listing in found.listings.items()
        for file in listing.files
        if not found.is_purged(found.sources[name].label(file.path))
    }
    count = len(listed)
    faults = {
        name + path: f"{name}/{path} could not be listed: {reason}."
        for name, listing in found.listings.items()
        for path, reason in listing.errors.items()
    }

    def compared(row: dict[str, Any]) -> dict[str, str]:
        if (file := listed.pop(row["file_id"], None)) is None:
            return {row["file_id"]: f"{row['source']} is indexed, but gone from its source."}
        if row["content_hash"] and row["content_hash"] != content_hash(*file):
            return {row["file_id"]: f"{row['source']} has changed since it was indexed, or cannot be opened."}
        return {}

    for name in raw_files:
        rows = project.store.read_table(name, ["file_id", "source", "content_hash", "size"]).to_pylist()
        for fault in for_each(compared, rows, sum(row["size"] for row in rows), found.sources.values()):
            faults |= fault
    faults |= {file_id: f"{source.label(path)} is not indexed." for file_id, (source, path) in listed.items()}
    return faults, count
