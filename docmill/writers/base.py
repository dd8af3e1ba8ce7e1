"""What a writer is. The other store is its own record of what it holds, so the two cannot disagree."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any

from docmill.component import Component

Row = dict[str, Any]
"""The fields of a hit, and `file_id`, `fingerprint`, `vector` and `sparse` (None, or `indices` and `values`)."""
Stamp = tuple[str, str]
"""A row's `file_id` and `fingerprint`."""


class Writer(Component):
    """Keeps another store in step with the index. A subclass implements `stored` and `write`."""

    @abstractmethod
    def stored(self) -> Iterable[Stamp] | Mapping[Stamp, int]:
        """The `file_id` and `fingerprint` of every row in the store, or how many rows have each such pair."""

    @abstractmethod
    def write(self, file_ids: list[str], rows: list[Row]) -> None:
        """Deletes every row of these files, then adds `rows`. What a failure leaves half done is written again."""

    def rewrite(self, file_ids: list[str], batches: Iterable[list[Row]]) -> None:
        """Replaces all rows, as the embedder has changed. Two models' vectors must never be searched together."""
        self.write(file_ids, [])
        for rows in batches:
            self.write([], rows)

    def count(self) -> int | None:
        """The store's rows, if they are quick to count. A sync with nothing else to do then notices lost ones."""
        return None
