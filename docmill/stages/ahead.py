"""Reads and chunks each shard on a side thread, while Dagster starts or the shard before it is embedded.

The work is the same as a step's, only begun early. The step waits for it, and reports its result or its error.
"""

import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial
from itertools import pairwise
from queue import SimpleQueue
from threading import Thread
from typing import Any, Self

from docmill.stages import shard
from docmill.stages.pipeline import Pipeline
from docmill.store.lance import library
from docmill.store.manifest import STAGES

_FREE = STAGES[:3]
"""The stages that call no model, so that nothing is paid for ahead of a run that may never come."""
_GRACE_SECONDS = 2
"""How long an interrupted sync waits for a stage that is stuck, as in a plug-in or on a share that is gone."""


class Ahead:
    def __init__(self, pipeline: Pipeline, shards: Sequence[str], stages: Sequence[str]) -> None:
        """The inventory is saved, and `stages` will be asked for in order, shard by shard."""
        self.run_ids = {key: str(uuid.uuid4()) for key in shards}
        """Rows name the run that they are made for, so its id is chosen here."""
        self._pipeline, self._next = pipeline, dict(pairwise(shards))
        self._stages = [] if pipeline.project.router.visions else [stage for stage in _FREE if stage in stages]
        self._jobs: SimpleQueue[tuple[Future[Any], Callable[[], object]] | None] = SimpleQueue()
        # Not an executor's thread, which Python would wait for at exit.
        self._thread = Thread(target=self._work, name="docmill-ahead", daemon=True)
        self._begun: dict[tuple[str, str], Future[shard.Output | None]] = {}

    def __enter__(self) -> Self:
        self._pipeline.ahead = self
        self._thread.start()
        self._begin(next(iter(self.run_ids), None))
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._jobs.put(None)
        if self._begun:
            self._pipeline.stopping = True
            self._pipeline.release_workers()
        self._thread.join(_GRACE_SECONDS if kind is KeyboardInterrupt else None)
        self._pipeline.ahead, self._pipeline.stopping = None, self._thread.is_alive()

    def output(self, stage: str, key: str) -> shard.Output | None:
        if (stage, key) not in self._begun:
            return self._run(stage, key)
        output = self._begun[stage, key].result()
        del self._begun[stage, key]
        if stage == self._stages[-1]:
            self._begin(self._next.get(key))
        return output

    def import_lancedb(self) -> None:
        """Spares the other cores the wait at the end. Only once the model is loaded: two threads' imports clash."""
        self._submit(library)

    def _begin(self, key: str | None) -> None:
        if key:
            self._begun = {(stage, key): self._submit(partial(self._run, stage, key)) for stage in self._stages}

    def _submit(self, job: Callable[[], object]) -> Future[Any]:
        future: Future[Any] = Future()
        self._jobs.put((future, job))
        return future

    def _work(self) -> None:
        for future, job in iter(self._jobs.get, None):
            if self._pipeline.stopping:
                return
            try:
                future.set_result(job())
            except BaseException as error:
                future.set_exception(error)

    def _run(self, stage: str, key: str) -> shard.Output | None:
        return shard.run(self._pipeline, stage, key, self.run_ids[key])
