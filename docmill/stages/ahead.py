"""Reads and chunks each shard on a side thread, while Dagster starts or the shard before it is embedded.

The work is the same as a step's, only begun early. The step waits for it, and reports its result or its error.
"""

import uuid
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import pairwise
from typing import Self

from docmill.stages import shard
from docmill.stages.pipeline import Pipeline
from docmill.store.lance import library
from docmill.store.manifest import STAGES

_FREE = STAGES[:3]
"""The stages that call no model, so that nothing is paid for ahead of a run that may never come."""


class Ahead:
    def __init__(self, pipeline: Pipeline, shards: Sequence[str], stages: Sequence[str]) -> None:
        """The inventory is saved, and `stages` will be asked for in order, shard by shard."""
        self.run_ids = {key: str(uuid.uuid4()) for key in shards}
        """Rows name the run that they are made for, so its id is chosen here."""
        self._pipeline, self._next = pipeline, dict(pairwise(shards))
        self._stages = [] if pipeline.project.router.visions else [stage for stage in _FREE if stage in stages]
        self._thread = ThreadPoolExecutor(1, "docmill-ahead")
        self._begun: dict[tuple[str, str], Future[shard.Output | None]] = {}

    def __enter__(self) -> Self:
        self._pipeline.ahead = self
        self._begin(next(iter(self.run_ids), None))
        return self

    def __exit__(self, *_: object) -> None:
        if self._begun:
            self._pipeline.stopping = True
            self._pipeline.release_workers()
        self._thread.shutdown(cancel_futures=True)
        self._pipeline.ahead, self._pipeline.stopping = None, False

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
        self._thread.submit(library)

    def _begin(self, key: str | None) -> None:
        if key:
            self._begun = {(stage, key): self._thread.submit(self._run, stage, key) for stage in self._stages}

    def _run(self, stage: str, key: str) -> shard.Output | None:
        return shard.run(self._pipeline, stage, key, self.run_ids[key])
