"""Reads files in processes that can be killed, so that a crash, a hang or a memory blow-up costs one file."""

import pickle
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Self

from docmill.cores import usable_cores
from docmill.errors import DocmillError, FileError
from docmill.readers.backlog import Backlog, Job, Task
from docmill.readers.process import WorkerProcess
from docmill.records import ByteStream, Parsed

if TYPE_CHECKING:
    from docmill.readers.router import Router

# How far the pool reads ahead of its caller, for each worker.
_AHEAD_FILES = 256
_AHEAD_BYTES = 16 * 2**20
_CHECK_SECONDS = 0.05


class Pool:
    """Workers start when there is work for them, and stay until `close`. Each has a thread here that feeds it."""

    def __init__(self, router: "Router", workers: int | None = None) -> None:
        self.router = router
        self.workers = workers or usable_cores()
        self._backlog = Backlog()
        self._pickled_router = b""
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._error: Exception | None = None
        self._feeders: list[threading.Thread] = []
        self._processes: set[WorkerProcess] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self, count: int) -> None:
        """Has that many workers start, at most `workers`, without waiting for them."""
        with self._lock:
            while len(self._feeders) < min(count, self.workers) and not self._closed.is_set():
                if not self._feeders:
                    self._pickled_router = _pickled(self.router)
                    threading.Thread(target=self._watch, name="docmill-limits", daemon=True).start()
                self._feeders.append(threading.Thread(target=self._feed, name="docmill-parse", daemon=True))
                self._feeders[-1].start()

    def read(self, streams: Iterable[ByteStream]) -> Iterator[tuple[ByteStream, Parsed | FileError]]:
        """Yields each stream with its result, in any order. `streams` is pulled lazily, in the caller's thread."""
        outcomes: SimpleQueue[tuple[Job, bytes | Exception]] = SimpleQueue()
        jobs: set[Job] = set()
        size = 0
        waiting = iter(streams)
        try:
            while True:
                while len(jobs) < self.workers or (
                    len(jobs) < self.workers * _AHEAD_FILES and size < self.workers * _AHEAD_BYTES
                ):
                    if (stream := next(waiting, None)) is None:
                        break
                    jobs.add(job := Job(stream, outcomes))
                    size += len(stream.data)
                    self._backlog.add(job)
                    self.start(self._backlog.unanswered)
                if not jobs:
                    return
                job, outcome = self._next(outcomes)
                jobs.remove(job)
                size -= len(job.stream.data)
                if not isinstance(outcome, bytes | FileError):
                    raise outcome
                yield job.stream, pickle.loads(outcome) if isinstance(outcome, bytes) else outcome
        finally:
            for job in jobs:
                job.over = True

    def close(self) -> None:
        """Ends the workers at once, whatever they are doing."""
        with self._lock:
            self._closed.set()
            self._backlog.close()
            for process in self._processes:
                process.kill()
        for feeder in self._feeders:
            feeder.join()

    def _next(self, outcomes: SimpleQueue[tuple[Job, bytes | Exception]]) -> tuple[Job, bytes | Exception]:
        while not self._closed.is_set():
            if self._error:
                raise self._error
            # On Windows a wait with no timeout would not notice Ctrl-C.
            with suppress(Empty):
                return outcomes.get(timeout=0.2)
        raise DocmillError("The parsing processes were closed before every file was read.")

    def _watch(self) -> None:
        last = time.monotonic()
        while not self._closed.wait(_CHECK_SECONDS):
            # A long gap means that this process was suspended, which is not the file's fault.
            now = time.monotonic()
            elapsed, last = min(now - last, 1), now
            for process in self._processes.copy():
                process.check(elapsed)

    def _feed(self) -> None:
        """Keeps one worker at work, and replaces one that dies when there is more to do."""
        try:
            retry = self._use_process([])
            while batch := retry or self._backlog.take(self.workers):
                retry = self._use_process(batch)
        except Exception as error:  # No file's fault, such as a worker that cannot start.
            self._error = error

    def _use_process(self, batch: list[Task]) -> list[Task]:
        """Runs tasks in a new process until it ends. Returns the one to try again, if any."""
        with self._lock:
            if self._closed.is_set():
                return []
            self._processes.add(process := WorkerProcess(self.router.limits))
        try:
            process.greet(self._pickled_router)
            task = self._run(process, batch)
        finally:
            with self._lock:
                self._processes.remove(process)
            process.close()
        if task is None:
            return []
        # An earlier file may have leaked the memory or done the damage: only a fresh process proves a file guilty.
        if process.answered and process.passed != "seconds" and not task.job.over:
            return [task]
        self._backlog.settle(task, FileError(process.cause()))
        return []

    def _run(self, process: WorkerProcess, batch: list[Task]) -> Task | None:
        """Returns the task that the process ended on, or None when the pool is closed."""
        held: Job | None = None
        while batch := batch or self._backlog.take(self.workers):
            message = []
            for task in batch:
                stream = task.job.stream
                file = None if task.job is held else (stream.data, stream.mime_type, stream.metadata)
                message.append((task.step, file, task.argument))
            process.send(message)
            for index, task in enumerate(batch):
                reply = process.receive()
                if reply is None:
                    self._backlog.give_back(batch[index + 1 :])
                    return task
                if reply[0] == "later":
                    self._backlog.give_back(batch[index:])
                    break
                held = task.job
                self._backlog.settle(task, reply)
                if reply[0] == "parts":
                    self.start(self._backlog.unanswered)
            batch = []
        return None


def _pickled(router: "Router") -> bytes:
    # cloudpickle carries a class that was defined in a script or a notebook, which a worker could not import.
    import cloudpickle

    try:
        pickled: bytes = cloudpickle.dumps(router)
    except Exception as error:
        raise DocmillError(
            f"The readers cannot be sent to a parsing process: {error}\n"
            "Define each reader in a module, and open its files and connections inside `read`."
        ) from error
    return pickled
