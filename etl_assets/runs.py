"""Materialises the assets from this process: one run for each shard that is out of date."""

import time
from collections.abc import Sequence

import dagster as dg

from docmill.stages.pipeline import Pipeline
from docmill.stages.sync import ASSETS
from docmill.store.inventory import Inventory
from docmill.store.manifest import STAGES
from etl_assets import partitions
from etl_assets.build import JOB, build_definitions
from etl_assets.instance import open_instance

EARLY_SECONDS = 30
"""A long sync publishes what it has this often, or less often if that would take over a tenth of its time."""
_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def sync(pipeline: Pipeline, inventory: Inventory, todo: Sequence[str], until: str = ASSETS[-1]) -> None:
    """The first run also takes the inventory, and the last also publishes."""
    assets = ASSETS[: ASSETS.index(until) + 1]
    job = build_definitions(pipeline.project.folder, pipeline).resolve_job_def(JOB)
    with open_instance(pipeline.project) as instance:
        partitions.register(instance, inventory.shards)
        pipeline.progress("shards", 0, len(todo))
        due = time.monotonic() + EARLY_SECONDS
        for number, shard in enumerate(todo or [None], 1):
            selected = {"inventory": number == 1, "search_index": number >= len(todo) or time.monotonic() > due}
            names = [name for name in assets if (shard if name in STAGES else selected[name])]
            spent = pipeline.counts["search_index"]["seconds"]
            result = job.execute_in_process(
                _QUIET,
                instance,
                shard,
                asset_selection=[dg.AssetKey(name) for name in names],
                tags={"docmill/from": "sync"},
            )
            pipeline.run_ids.append(result.run_id)
            if selected["search_index"]:
                spent = pipeline.counts["search_index"]["seconds"] - spent
                due = time.monotonic() + max(EARLY_SECONDS, 10 * spent)
            pipeline.progress("shards", 1, 0)


def trial(pipeline: Pipeline) -> None:
    """Builds another config's Parquet files for `eval`. They are not the project's state, so the UI shows no run."""
    project = pipeline.project
    inventory = Inventory.read(project.store)
    job = build_definitions(project.folder, pipeline).resolve_job_def(JOB)
    with dg.DagsterInstance.ephemeral() as instance:
        partitions.register(instance, inventory.shards)
        for shard in project.unbuilt(inventory):
            job.execute_in_process(_QUIET, instance, shard, asset_selection=[dg.AssetKey(name) for name in STAGES])
