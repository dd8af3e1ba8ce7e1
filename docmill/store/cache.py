"""Finds work that was already paid for, by its key, whichever file or shard it was done for.

A stage's own files are its cache, so nothing is stored twice. Work that is not in one of them yet is saved to
`cache/<stage>/` every few seconds, which is all that an interruption can lose.
"""

import os
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from docmill.errors import DocmillError
from docmill.store.files import ROW_GROUP, Store
from docmill.store.schemas import where, with_columns

SAVE_SECONDS = 2.0


class Cache:
    def __init__(self, store: Store, stage: str, schema: pa.Schema, read_only: bool = False) -> None:
        """The first column of `schema` is the key."""
        self.schema = schema
        self._store, self._stage, self._read_only = store, stage, read_only
        self._key = schema.names[0]
        self._keys: dict[str, tuple[Any, Any]] = {}
        self._unsaved: list[pa.Table] = []
        self._saved: list[str] = []
        self._saved_at = time.monotonic()

    def find(self, keys: Collection[str], likely: pa.Table) -> pa.Table:
        """One row for each key that is known. `likely` is looked at first, as it often has them all."""
        missing = set(keys)
        found = [self.schema.empty_table()]
        for table in self._candidates(missing, likely):
            table = where(table, self._key, missing)
            rows = {key: row for row, key in enumerate(table[self._key].to_pylist())}
            found.append(with_columns(table.take(pa.array(rows.values(), pa.int64())), self.schema))
            missing.difference_update(rows)
        return pa.concat_tables(found)

    def add(self, rows: pa.Table) -> None:
        self._unsaved.append(rows)
        if self.is_due:
            self.save()

    @property
    def is_due(self) -> bool:
        return time.monotonic() - self._saved_at > SAVE_SECONDS

    def save(self) -> None:
        if self._unsaved and not self._read_only:
            name = f"cache/{self._stage}/{os.urandom(8).hex()}.parquet"
            self._store.write_table(name, pa.concat_tables(self._unsaved))
            self._saved.append(name)
        self._unsaved.clear()
        self._saved_at = time.monotonic()

    def settle(self) -> None:
        """Forgets what was added, once a stage's file holds it."""
        self._unsaved.clear()
        while self._saved:
            self._store.remove(self._saved.pop())

    def _candidates(self, missing: set[str], likely: pa.Table) -> Iterator[pa.Table]:
        yield likely.select(self.schema.names)
        if not missing:
            return
        folders = (f"cache/{self._stage}", self._stage, f"history/{self._stage}")
        names = [name for folder in folders for name in self._store.names(folder) if name.endswith(".parquet")]
        self._keys = {name: self._keys[name] for name in names if name in self._keys}
        wanted = _hashes(())
        for name in names:
            if not missing:
                return
            if len(wanted) != len(missing):
                wanted = np.sort(_hashes(missing))
            # A file that was collected meanwhile, or is damaged, is only a miss.
            with suppress(FileNotFoundError, DocmillError):
                if groups := self._groups_with(name, wanted):
                    with self._store.parquet(name) as file:
                        yield file.read_row_groups(groups, self.schema.names)

    def _groups_with(self, name: str, wanted: Any) -> list[int]:
        # Files never change, so their keys are read once and kept as twelve bytes each.
        if name not in self._keys:
            hashes = _hashes(self._store.read_table(name, [self._key])[self._key].to_pylist())
            order = np.argsort(hashes).astype(np.uint32)
            self._keys[name] = hashes[order], order
        hashes, order = self._keys[name]
        if not len(hashes):
            return []
        at = np.searchsorted(hashes, wanted).clip(max=len(hashes) - 1)
        return sorted(set((order[at[hashes[at] == wanted]] // ROW_GROUP).tolist()))


def _hashes(keys: Collection[str]) -> Any:
    return np.fromiter(map(hash, keys), np.int64, len(keys))
