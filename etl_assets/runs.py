"""Materialises the assets from this process: one run for each shard that is out of date."""

import signal
import time
import uuid
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress

import dagster as dg
from dagster._core.errors import DagsterExecutionInterruptedError

from docmill.errors import BudgetReached
from docmill.stages.pipeline import Pipeline
from docmill.stages.sync import ASSETS
from docmill.store.inventory import Inventory
from docmill.store.manifest import STAGES
from etl_assets import checks, dispatch, partitions, syncs
from etl_assets.assets import build_assets
from etl_assets.instance import is_own, open_instance, prune
from etl_assets.names import FROM_COMMAND, WRITERS, Names
from etl_resources import ParquetIOManager
from etl_resources.pipeline import heartbeat

NAMES = Names()
_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
# Inside a running event loop, as in a notebook, Dagster drops this coroutine on purpose.
warnings.filterwarnings("ignore", "coroutine 'BaseEventLoop.shutdown_asyncgens' was never awaited")


def sync(pipeline: Pipeline, inventory: Inventory, todo: Mapping[str, str], until: str = ASSETS[-1]) -> None:
    """`todo` has each shard's run id. The first run also takes the inventory, and the last also publishes.

    The caller holds the project's lock.
    """
    project, assets = pipeline.project, ASSETS[: ASSETS.index(until) + 1]
    if until == ASSETS[-1] and project.config.writers:
        assets += (WRITERS,)
    job = _job(pipeline)
    with open_instance(project) as instance:
        if is_own(project, instance):
            dispatch.fail_lost(instance, dispatch.abandoned_by_commands(instance), "Its `docmill sync` was killed.")
        prune(project, instance)
        partitions.register(instance, NAMES, inventory, drop=True)
        pipeline.progress("shards", 0, len(todo))
        due = time.monotonic() + dispatch.EARLY_SECONDS
        for number, (shard, run_id) in enumerate(todo.items() or [(None, str(uuid.uuid4()))], 1):
            is_last = number >= len(todo)
            selected = dict.fromkeys(STAGES, shard is not None)
            selected |= {"inventory": number == 1, "search_index": is_last or time.monotonic() > due, WRITERS: is_last}
            spent = pipeline.counts["search_index"]["seconds"]
            pipeline.run_ids.append(run_id)
            _run(job, instance, pipeline, run_id, shard, (asset for asset in assets if selected[asset]))
            if selected["search_index"]:
                spent = pipeline.counts["search_index"]["seconds"] - spent
                due = time.monotonic() + max(dispatch.EARLY_SECONDS, 10 * spent)
            pipeline.progress("shards", 1, 0)


def trial(pipeline: Pipeline) -> None:
    """Builds another config's Parquet files for `eval`. They are not the project's state, so the UI shows no run."""
    project, job = pipeline.project, _job(pipeline)
    inventory = Inventory.read(project.store)
    with dg.DagsterInstance.ephemeral() as instance:
        partitions.register(instance, NAMES, inventory)
        for shard in project.unbuilt(inventory):
            _run(job, instance, pipeline, str(uuid.uuid4()), shard, STAGES)


def _job(pipeline: Pipeline) -> dg.JobDefinition:
    """The daemon's assets, sharing this process's workers and counts, with only the checks that read no rows."""
    project = pipeline.project
    return dg.Definitions(
        assets=build_assets(NAMES, project.versions, bool(project.config.writers)),
        asset_checks=[checks.build_checks(NAMES, "quick_checks", checks.QUICK)],
        jobs=[dg.define_asset_job("sync")],
        resources={"pipeline": pipeline, "parquet": ParquetIOManager(folder=str(project.folder))},
    ).resolve_job_def("sync")


def _run(
    job: dg.JobDefinition,
    instance: dg.DagsterInstance,
    pipeline: Pipeline,
    run_id: str,
    shard: str | None,
    assets: Iterable[str],
) -> None:
    keys, tags = [NAMES.key(asset) for asset in assets], {FROM_COMMAND: "sync"}
    with heartbeat(instance, run_id, pipeline.project), _usual_signals():
        result = job.execute_in_process(_QUIET, instance, shard, asset_selection=keys, tags=tags, run_id=run_id)
    for event in result.get_asset_observation_events():
        notes = event.asset_observation_data.asset_observation.metadata
        stop = BudgetReached(*notes[syncs.WARNINGS].value)  # type: ignore[misc]
        stop.stage = str(notes[syncs.STOPPED_AT].value)
        raise stop


@contextmanager
def _usual_signals() -> Iterator[None]:
    """Dagster raises its own error for Ctrl-C, and leaves the handler of SIGINT in the place of SIGTERM's."""
    handler = signal.getsignal(signal.SIGTERM)
    try:
        yield
    except DagsterExecutionInterruptedError:
        raise KeyboardInterrupt from None
    finally:
        # Outside the main thread no handler can be set, and Dagster has set none.
        with suppress(ValueError, TypeError):
            signal.signal(signal.SIGTERM, handler)
