"""Runs one stage on one shard. It only adds files, so it needs no lock and can run on any machine."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import pyarrow as pa

from docmill.stages.chunk import chunk
from docmill.stages.embed import embed
from docmill.stages.enrich import enrich
from docmill.stages.parse import parse
from docmill.stages.pipeline import Pipeline
from docmill.stages.raw import record
from docmill.stages.task import Task
from docmill.store.inventory import Entry, Inventory
from docmill.store.manifest import STAGES, Manifest
from docmill.store.schemas import SCHEMAS, with_columns

WORK: dict[str, Callable[[Task], pa.Table]] = dict(zip(STAGES, (record, parse, chunk, enrich, embed), strict=True))
INPUTS = {stage: STAGES[:number][-1:] for number, stage in enumerate(STAGES)}
INPUTS["enriched_chunks"] = ("parsed_documents", "chunks")


class Output(NamedTuple):
    file: str
    notes: dict[str, Any]
    """`counts`, `errors` by file id, and the `run_id` that wrote the file."""
    is_new: bool


def run(pipeline: Pipeline, stage: str, shard: str, run_id: str | None = None) -> Output | None:
    """None for a shard that the inventory does not have."""
    store = pipeline.project.store
    inventory = Inventory.read(store)
    if shard not in inventory.shards:
        return None
    files = pipeline.project.files(inventory, shard)
    is_new = not store.exists(files[stage])
    if is_new:
        # The inventory or the config may have changed since the step before, or that step was not selected.
        missing = [earlier for earlier in STAGES[: STAGES.index(stage)] if not store.exists(files[earlier])]
        entries = inventory.entries(store, shard)
        for each in (*missing, stage):
            _write(pipeline, each, shard, entries, files, run_id)
    return Output(files[stage], store.read_notes(files[stage]), is_new)


def prepare(pipeline: Pipeline, stage: str, shard: str, entries: list[Entry], upstream: dict[str, pa.Table]) -> Task:
    store = pipeline.project.store
    live = Manifest.read(store)
    previous = empty = SCHEMAS[stage].empty_table()
    if shard in live.shards:
        with suppress(FileNotFoundError):
            previous = store.read_table(live.shards[shard].files[stage]).cast(empty.schema)
    rows = upstream[INPUTS[stage][-1]] if INPUTS[stage] else empty
    return Task(pipeline, stage, entries, rows, upstream, previous, live.recipes.get(stage, {}), empty)


def complete(task: Task, run_id: str | None = None) -> pa.Table:
    """All of the shard's rows: those that are kept, and the new ones."""
    new = WORK[task.stage](task)
    new = with_columns(new, task.schema, run_id=pa.repeat(pa.scalar(run_id, pa.string()), new.num_rows))
    # The sort is stable, so a file's chunks stay in order.
    return pa.concat_tables([task.kept, new]).sort_by("source")


def _write(
    pipeline: Pipeline, stage: str, shard: str, entries: list[Entry], files: dict[str, str], run_id: str | None
) -> None:
    store, cache = pipeline.project.store, pipeline.caches.get(stage)
    try:
        with pipeline.counted(stage) as counts:
            task = prepare(
                pipeline, stage, shard, entries, {name: store.read_table(files[name]) for name in INPUTS[stage]}
            )
            task.counts = counts
            table = complete(task, run_id)
            counts.update(rows=table.num_rows, files_failed=len(task.errors))
        store.write_table(
            files[stage], table, {**task.notes, "counts": counts, "errors": task.errors, "run_id": run_id}
        )
    except BaseException:
        if cache:
            cache.save()
        raise
    if cache:
        cache.settle()
