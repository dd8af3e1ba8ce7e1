"""The tasks that wait for a parsing process, and what each answer leads to."""

import threading
from collections import deque
from dataclasses import dataclass, field
from queue import SimpleQueue
from typing import Any

from docmill.errors import DocmillError, FileError
from docmill.readers.worker import Reply, Step
from docmill.records import ByteStream

_BATCH_FILES = 64
_BATCH_BYTES = 2**18


@dataclass(eq=False, slots=True)
class Job:
    """One file on its way through the pool. Its outcome is a pickled `Parsed`, or an error."""

    stream: ByteStream
    outcomes: "SimpleQueue[tuple[Job, bytes | Exception]]"
    results: dict[int, bytes] = field(default_factory=dict)
    parts: int = 0
    over: bool = False

    def end(self, outcome: bytes | Exception) -> None:
        if not self.over:
            self.over = True
            self.outcomes.put((self, outcome))


@dataclass(slots=True)
class Task:
    job: Job
    step: Step = "read"
    argument: Any = None
    index: int = 0


class Backlog:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._files: deque[Task] = deque()
        # Files that are begun come first, in order: few are then open at once, and a worker seldom changes file.
        self._begun: deque[Task] = deque()
        self._closed = False
        self.unanswered = 0
        """Tasks that wait or run: the number of workers that there is work for."""

    def add(self, job: Job) -> None:
        with self._changed:
            self._files.append(Task(job))
            self.unanswered += 1
            self._changed.notify()

    def take(self, workers: int) -> list[Task]:
        """Waits for one task or a fair share of small files. Empty once the backlog is closed."""
        batch: list[Task] = []
        with self._changed:
            while not batch and not self._closed:
                queue = self._begun or self._files
                most = 1 if self._begun else min(_BATCH_FILES, 1 + len(queue) // (2 * workers))
                size = 0
                while queue and len(batch) < most:
                    size += len(queue[0].job.stream.data)
                    if batch and size > _BATCH_BYTES:
                        break
                    if (task := queue.popleft()).job.over:
                        self.unanswered -= 1
                    else:
                        batch.append(task)
                if not (batch or self._begun or self._files):
                    self._changed.wait()
        return batch

    def give_back(self, files: list[Task]) -> None:
        with self._changed:
            self._files.extendleft(reversed(files))
            self._changed.notify(len(files))

    def settle(self, task: Task, reply: Reply | Exception) -> None:
        """Ends the task's file, or queues its next steps."""
        job = task.job
        following: list[Task] = []
        with self._changed:
            match reply:
                case "parsed", parsed:
                    job.end(parsed)
                case "parts", parts:
                    job.parts = len(parts)
                    following = [Task(job, "part", part, index) for index, part in enumerate(parts)]
                case "part", result:
                    job.results[task.index] = result
                    if len(job.results) == job.parts:
                        following = [Task(job, "join", [job.results.pop(index) for index in range(job.parts)])]
                case "failed", (reason, skipped):
                    job.end(FileError(reason, skipped))
                case "fatal", message:
                    job.end(DocmillError(message))
                case Exception():
                    job.end(reply)
            self.unanswered += len(following) - 1
            if following:
                self._begun.extend(following)
                self._changed.notify(len(following))

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
