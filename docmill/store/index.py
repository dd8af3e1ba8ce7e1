"""The LanceDB table that is searched. It is only ever a copy of `vector_rows`."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import chain
from typing import TYPE_CHECKING, Any, Literal

from docmill.hashing import digest
from docmill.store.files import Store
from docmill.store.lance import library
from docmill.store.manifest import Table

if TYPE_CHECKING:
    import pyarrow as pa

VERSION = 1
"""Of the table's columns and indexes. A new one rebuilds the table from Parquet."""
FOLDER = "index"
UNINDEXED_ROWS = 500
"""Rows outside the indexes are scanned by every query. Past this many, or this many fragments, they are indexed."""
FRAGMENTS = 32
LARGE = 30_000
"""From this many rows on, a scan of the vectors takes several times the rest of a search, and they get an index."""
GROWTH = 4
"""The vector index is trained again when the table has grown this many times over."""
BLOAT = 1.5
"""A table that takes this many times its fresh size is built anew. Old versions are what takes the room."""
_BATCH = 8192


def layout(recipes: Mapping[str, Any]) -> str:
    """Rows of another chunker, enricher or embedder are never mixed with the live ones: they get a new table."""
    return digest(VERSION, [recipes.get(stage) for stage in ("chunks", "enriched_chunks", "vector_rows")])


def condition(store: Store, table: Table) -> Literal["whole", "ahead", "damaged"]:
    """Told without importing LanceDB. "ahead" has writes that no manifest names, from a crash or a stranger."""
    files = store.sizes(_folder(table.name))
    # LanceDB rewrites its hint of the latest version in place.
    if any(files.get(name) != size for name, size in table.files.items() if "hint" not in name):
        return "damaged"
    return "whole" if files == table.files else "ahead"


def open_table(store: Store, table: Table) -> Any:
    """The version that the manifest names, whatever was written since."""
    return _connect(store).open_table(table.name, version=table.version)


def build(store: Store, layout: str, parts: Iterable["pa.Table"]) -> Table | None:
    """A new table beside the live one; None if there are no rows, as then the vectors' size is unknown."""
    batches = _batches(parts)
    if (first := next(batches, None)) is None:
        return None
    name = f"chunks_{os.urandom(6).hex()}"
    lance = _connect(store).create_table(name, _reader(first, batches))
    _index_text(lance)
    _index_vectors(lance)
    files = store.sizes(_folder(name))
    rows = lance.count_rows()
    return Table(name, lance.version, layout, files, rows, sum(files.values()) / rows)


def update(store: Store, table: Table, stale_files: Sequence[str], parts: Iterable["pa.Table"]) -> Table:
    """Replaces files' rows. Searchers stay on `table`'s version until a manifest names the new one."""
    lance = _connect(store).open_table(table.name)
    if lance.version != table.version:
        lance.restore(table.version)
    if stale_files:
        lance.delete(library().expr.col("file_id").isin(stale_files))
    batches = _batches(parts)
    if (first := next(batches, None)) is not None:
        lance.add(_reader(first, batches))
    _index_vectors(lance)
    _maintain(lance, table.version)
    return replace(table, version=lance.version, rows=lance.count_rows(), files=store.sizes(_folder(table.name)))


def is_bloated(table: Table) -> bool:
    return sum(table.files.values()) > BLOAT * table.fresh_bytes_per_row * table.rows


def drop_all_but(store: Store, tables: Iterable[Table | None]) -> None:
    """A searcher that was reading a dropped table reads the manifest again and repeats its query."""
    keep = {_folder(table.name) for table in tables if table}
    for name in store.names(FOLDER):
        if name.endswith(".lance") and name not in keep:
            store.remove(name)


def _folder(name: str) -> str:
    return f"{FOLDER}/{name}.lance"


def _connect(store: Store) -> Any:
    return library().connect(store.url(FOLDER))


def _reader(first: "pa.RecordBatch", rest: Iterator["pa.RecordBatch"]) -> "pa.RecordBatchReader":
    import pyarrow as pa

    return pa.RecordBatchReader.from_batches(first.schema, chain([first], rest))


def _batches(parts: Iterable["pa.Table"]) -> Iterator["pa.RecordBatch"]:
    from docmill.store.columns import indexed

    for part in parts:
        for first in range(0, part.num_rows, _BATCH):
            yield from indexed(part.slice(first, _BATCH)).combine_chunks().to_batches()


def _index_text(lance: Any) -> None:
    from lancedb.index import FTS, BTree

    # Stop words stay for the sake of phrases, and long words for that of hashes.
    words: dict[str, Any] = {"base_tokenizer": "whitespace", "remove_stop_words": False, "max_token_length": None}
    lance.create_index("terms", config=FTS(with_position=True, **words))
    lance.create_index("name_terms", config=FTS(**words))
    # For searches within a file and for its deletion, which would otherwise read every row.
    lance.create_index("file_id", config=BTree())


def _index_vectors(lance: Any) -> None:
    from lancedb.index import IvfSq

    if (rows := lance.count_rows()) < LARGE:
        return
    # The index's name holds the number of rows that it was trained on.
    old = next((index.name for index in lance.list_indices() if index.columns == ["vector"]), None)
    if old and rows < GROWTH * int(old.removeprefix("vectors_")):
        return
    if old:
        lance.drop_index(old)
    lance.create_index("vector", config=IvfSq(distance_type="dot"), name=f"vectors_{rows}")


def _maintain(lance: Any, published: int) -> None:
    unindexed = max(lance.index_stats(index.name).num_unindexed_rows for index in lance.list_indices())
    if unindexed <= UNINDEXED_ROWS and lance.stats()["fragment_stats"]["num_fragments"] <= FRAGMENTS:
        return
    # The published version must outlive this call, which takes its cut-off only when it has compacted.
    born = next(version["timestamp"] for version in lance.list_versions() if version["version"] == published)
    lance.optimize(cleanup_older_than=datetime.now() - born + timedelta(hours=6))
