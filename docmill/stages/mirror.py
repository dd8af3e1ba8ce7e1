"""The difference between one other store and the live `vector_rows`, and the writes that remove it."""

import json
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from docmill.errors import DocmillError
from docmill.hashing import digest
from docmill.store.files import Store
from docmill.store.manifest import Manifest
from docmill.store.schemas import where
from docmill.writers.base import Row, Stamp, Writer

BATCH = 1000
"""Rows in one write, unless a file has more: a file is never split, so that a store can swap it in one step."""
_COLUMNS = ["id", "source", "text", "start", "end", "page", "page_end", "headings", "place", "metadata"]
_COLUMNS += ["file_id", "fingerprint", "vector", "sparse"]


class Mirror:
    def __init__(self, store: Store, live: Manifest, writer: Writer, owner: str) -> None:
        self._store, self._writer = store, writer
        # A stored fingerprint says which project wrote the row, with which model, and from what.
        self._prefix = f"{owner}.{digest(live.recipes.get('vector_rows', {}).get('embedder'))[:8]}."
        self._suffix = f".{writer.fingerprint()[:8]}"
        stored = Counter(writer.stored())
        if not all(str(fingerprint).startswith(f"{owner}.") for _, fingerprint in stored):
            raise DocmillError(
                "Its store holds rows that this project did not write, and is left as it is. "
                "Name another table, or empty this one if its rows are from a state folder that you deleted."
            )
        self._other_model = not all(fingerprint.startswith(self._prefix) for _, fingerprint in stored)
        wanted = Counter[Stamp]()
        self._files: dict[str, set[str]] = {}
        for name in live.files("vector_rows"):
            stamps = store.read_table(name, ["file_id", "fingerprint"]).to_pydict()
            wanted.update(zip(stamps["file_id"], map(self._stamped, stamps["fingerprint"]), strict=True))
            self._files[name] = set(stamps["file_id"])
        self.stale = {file_id for (file_id, _), _ in stored.items() ^ wanted.items()}
        """The files whose rows are missing, out of date, half written or no longer wanted."""
        self._gone = sorted(self.stale.difference(*self._files.values()))

    def update(self, counts: Counter[str]) -> None:
        if self._other_model:
            self._writer.rewrite(sorted(self.stale), self._batches(counts))
        else:
            # First, so that a purge does not wait behind a long backlog.
            for first in range(0, len(self._gone), BATCH):
                self._writer.write(self._gone[first : first + BATCH], [])
            for rows in self._batches(counts):
                self._writer.write(sorted({row["file_id"] for row in rows}), rows)
        counts["deleted"] += len(self._gone)

    def _stamped(self, fingerprint: str) -> str:
        return self._prefix + fingerprint + self._suffix

    def _batches(self, counts: Counter[str]) -> Iterator[list[Row]]:
        batch: list[Row] = []
        for _, file in groupby(self._rows(), itemgetter("file_id")):
            rows = list(file)
            if batch and len(batch) + len(rows) > BATCH:
                yield batch
                batch = []
            batch += rows
            counts["written"] += len(rows)
        if batch:
            yield batch

    def _rows(self) -> Iterator[Row]:
        for name, file_ids in self._files.items():
            if todo := file_ids & self.stale:
                for part in where(self._store.read_table(name, _COLUMNS), "file_id", todo).to_batches(BATCH):
                    for row in part.to_pylist():
                        fingerprint = self._stamped(row["fingerprint"])
                        yield {**row, "fingerprint": fingerprint, "metadata": json.loads(row["metadata"])}
