"""Runs calls in threads, within a limit, and without reading far ahead of them."""

import threading
from collections.abc import Callable, Iterable, Iterator
from queue import SimpleQueue
from typing import TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")


def concurrently(
    work: Callable[[Job], Result], jobs: Iterable[Job], workers: int, stop: threading.Event
) -> Iterator[tuple[Job, Result]]:
    """Results as they come. An error sets `stop`, and is raised once the jobs under way have ended: they are paid.

    The threads are daemons, unlike those of `concurrent.futures`, so that Ctrl-C does not wait for a stalled server.
    """
    todo: SimpleQueue[tuple[Job] | None] = SimpleQueue()
    done: SimpleQueue[tuple[Job, Result] | None] = SimpleQueue()
    errors: list[BaseException] = []

    def serve() -> None:
        while item := todo.get():
            try:
                done.put(None if stop.is_set() else (item[0], work(item[0])))
            except BaseException as error:
                errors.append(error)
                stop.set()
                done.put(None)

    threads = pending = 0
    try:
        for job in jobs:
            todo.put((job,))
            pending += 1
            if threads < workers:
                threads += 1
                threading.Thread(target=serve, daemon=True).start()
            while pending >= 2 * workers or not done.empty():
                pending -= 1
                if result := done.get():
                    yield result
            if stop.is_set():
                break
        for _ in range(pending):
            if result := done.get():
                yield result
    finally:
        stop.set()
        for _ in range(threads):
            todo.put(None)
    if errors:
        raise errors[0]
