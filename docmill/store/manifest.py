"""The one file that says what is live: the table, its version, its query model and the Parquet behind it."""

from collections import Counter
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Final

from docmill.store.files import Store

STAGES: Final = ("raw_files", "parsed_documents", "chunks", "enriched_chunks", "vector_rows")
"""The stages that are partitioned by shard and stored as Parquet."""


@dataclass(frozen=True)
class Shard:
    files: dict[str, str]
    """Each stage's Parquet file."""
    counts: dict[str, int]
    """Files in each state, `chunks`, `unread_pages` and `unenriched` chunks."""
    failures: dict[str, str]
    """The first few failed files with their reasons, for a summary that reads no Parquet."""


@dataclass(frozen=True)
class Table:
    name: str
    version: int
    layout: str
    """Fingerprint of all that makes rows comparable. Another one needs another table."""
    files: dict[str, int]
    """Sizes of its files, by which a sync sees that it is whole without opening it."""
    rows: int
    fresh_bytes_per_row: float


@dataclass(frozen=True)
class Manifest:
    number: int = 0
    time: str = ""
    run_id: str | None = None
    cause: str = "sync"
    table: Table | None = None
    """None while there has never been a chunk."""
    embedder: dict[str, Any] = field(default_factory=dict)
    """As in the config. Queries are embedded with this one, whatever the config says now."""
    recipes: dict[str, Any] = field(default_factory=dict)
    shards: dict[str, Shard] = field(default_factory=dict)
    changes: dict[str, int] = field(default_factory=dict)
    """Files added, changed and removed since the last entry of the history."""
    complete: bool = False
    """False for early results, published while a sync was still going on."""

    @classmethod
    def read(cls, store: Store, name: str = "manifest.json") -> "Manifest":
        """An empty one where nothing was published yet."""
        data = store.read_json(name)
        if data is None:
            return cls()
        shards = {key: Shard(**shard) for key, shard in data["shards"].items()}
        return cls(**{**data, "shards": shards, "table": data["table"] and Table(**data["table"])})

    def write(self, store: Store, name: str = "manifest.json") -> None:
        store.write_json(name, asdict(self))

    @property
    def model(self) -> str:
        return str(self.embedder.get("model") or self.embedder.get("use") or "")

    def to_rebuild(self) -> "Manifest":
        """The same state, but the next publish builds its table anew. Searchers go on using the old one till then."""
        return replace(self, table=self.table and replace(self.table, layout=""))

    def files(self, stage: str) -> list[str]:
        return [shard.files[stage] for shard in self.shards.values()]

    def all_files(self) -> set[str]:
        return {name for shard in self.shards.values() for name in shard.files.values()}

    def counts(self) -> Counter[str]:
        return sum((Counter(shard.counts) for shard in self.shards.values()), Counter())
