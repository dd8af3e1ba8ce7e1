"""Which files there are and which shard holds each, as of the last listing."""

import os
from dataclasses import asdict, dataclass, field
from typing import NamedTuple

from docmill.hashing import digest
from docmill.store.files import Store

NAME = "inventory.json"


def id_of(source_name: str, path: str) -> str:
    """A file's identity. `path` is exactly as the source spells it."""
    return digest(source_name, path)


class Entry(NamedTuple):
    source_name: str
    path: str
    """Exactly as the source spells it, so it may hold bytes that are not UTF-8."""
    source: str
    size: int
    modified_ns: int
    stamp: str
    skipped: str
    metadata: str
    version: str
    """New whenever the file has to be looked at again."""
    attempt: str = ""
    """New whenever the user asks for a failure to be tried again."""
    recheck: str = ""
    """Its hash, while the stamp is too fresh to trust."""
    held: bool = False
    """It is gone from the listing, but its delete is not confirmed."""

    @property
    def file_id(self) -> str:
        return id_of(self.source_name, self.path)


@dataclass(frozen=True)
class ShardListing:
    file: str
    edition: str
    """New whenever one of its files is added, removed or gets a new version. It names the stages' files."""
    count: int


@dataclass(frozen=True)
class Inventory:
    shards: dict[str, ShardListing] = field(default_factory=dict)
    seen: str = ""
    """Hash of the listing, if the same listing would need no closer look."""
    held: dict[str, int] = field(default_factory=dict)
    """Deletes that wait for confirmation, by source."""
    warnings: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, store: Store) -> "Inventory":
        data = store.read_json(NAME) or {"shards": {}}
        return cls(**{**data, "shards": {key: ShardListing(**shard) for key, shard in data["shards"].items()}})

    def write(self, store: Store) -> None:
        store.write_json(NAME, asdict(self))

    def entries(self, store: Store, shard: str) -> list[Entry]:
        columns = store.read_table(self.shards[shard].file).to_pydict()
        columns["path"] = map(os.fsdecode, columns["path"])
        return list(map(Entry, *(columns[name] for name in Entry._fields)))


def write_entries(store: Store, name: str, entries: list[Entry]) -> None:
    import pyarrow as pa

    types = {"path": pa.binary(), "size": pa.int64(), "modified_ns": pa.int64(), "held": pa.bool_()}
    columns = dict(zip(Entry._fields, map(list, zip(*entries, strict=True)), strict=True))
    columns["path"] = list(map(os.fsencode, columns["path"]))
    store.write_table(name, pa.table(columns, pa.schema({name: types.get(name, pa.string()) for name in columns})))
