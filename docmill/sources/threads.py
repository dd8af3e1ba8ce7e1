"""Reads many files at once, where that helps."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from docmill.sources.source import Source

File = TypeVar("File")
Result = TypeVar("Result")

THREADS = 8
SMALL_BYTES = 2**16


def for_each(
    read: Callable[[File], Result], files: Sequence[File], total_bytes: int, sources: Iterable[Source]
) -> Iterator[Result]:
    """In order. Threads hide the network and spread the hashing, but only slow down small files on this machine."""
    if total_bytes <= SMALL_BYTES * len(files) and all(source.is_local for source in sources):
        yield from map(read, files)
    else:
        with ThreadPoolExecutor(THREADS) as threads:
            yield from threads.map(read, files)
