"""The schedule and the sensors. None starts a sync unless the config or a person asks for one."""

from collections.abc import Callable, Mapping
from typing import Any

import dagster as dg

from docmill.config.dagster import Schedule
from docmill.errors import DocmillError
from docmill.project import Project
from docmill.store.inventory import Inventory
from etl_assets import checks, partitions
from etl_assets.dispatch import next_runs
from etl_assets.instance import prune
from etl_assets.names import Names
from etl_assets.syncs import PAUSED, last_reached_budget

NIGHTLY = "0 2 * * *"
ON, OFF = dg.DefaultSensorStatus.RUNNING, dg.DefaultSensorStatus.STOPPED
Tick = Callable[[dg.DagsterInstance, Names, Project], dg.SensorResult]


def build_schedule(names: Names, folder: str, options: Schedule, job: Any) -> dg.ScheduleDefinition:
    def evaluate(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        state = next_runs(context.instance, names, Project(folder))
        return dg.SkipReason(state.reason) if state.busy else dg.RunRequest()

    try:
        return dg.ScheduleDefinition(
            names.of("scheduled_sync"),
            cron_schedule=options.cron or NIGHTLY,
            execution_timezone=options.timezone,
            job=job,
            execution_fn=evaluate,
            default_status=dg.DefaultScheduleStatus.RUNNING if options.cron else dg.DefaultScheduleStatus.STOPPED,
            description="Starts a sync at the times of `schedule.cron`, unless one is under way.",
        )
    except dg.DagsterInvalidDefinitionError:
        raise DocmillError(f'docmill.toml: schedule.cron: {options.cron!r} is no time, as "{NIGHTLY}" is.') from None


def build_sensors(names: Names, folder: str, options: Schedule, jobs: Mapping[str, Any]) -> list[dg.SensorDefinition]:
    def sensor(name: str, tick: Tick, seconds: int, status: Any, *targets: str) -> dg.SensorDefinition:
        def evaluate(context: dg.SensorEvaluationContext) -> dg.SensorResult:
            try:
                return tick(context.instance, names, Project(folder))
            except (DocmillError, OSError) as error:
                return dg.SensorResult(skip_reason=str(error))

        return dg.SensorDefinition(
            names.of(name),
            evaluation_fn=evaluate,
            jobs=[jobs[target] for target in targets] or None,
            minimum_interval_seconds=seconds,
            default_status=status,
            description=tick.__doc__,
        )

    every = options.every_seconds
    return [
        sensor("watch_sources", _watch_sources, every or 60, ON if every else OFF, "sync"),
        sensor("continue_sync", _continue_sync, 5, ON, "build_shard", "publish"),
        sensor("housekeeping", _housekeeping, 60, ON),
    ]


def _watch_sources(instance: dg.DagsterInstance, names: Names, project: Project) -> dg.SensorResult:
    """Starts a sync every `schedule.every_seconds`, unless one is under way."""
    if (state := next_runs(instance, names, project)).busy:
        return dg.SensorResult(skip_reason=state.reason)
    # Each sync has a budget of its own, so one every minute would make it no limit at all.
    if last_reached_budget(instance, names, project):
        return dg.SensorResult(skip_reason="The last sync reached the LLM budget. To resume, sync by hand.")
    return dg.SensorResult([dg.RunRequest()])


def _continue_sync(instance: dg.DagsterInstance, names: Names, project: Project) -> dg.SensorResult:
    """Once an inventory is taken, runs the shards that are out of date, repeats failed runs, and then publishes."""
    state = next_runs(instance, names, project)
    return dg.SensorResult(state.runs) if state.runs else dg.SensorResult(skip_reason=state.reason)


def _housekeeping(instance: dg.DagsterInstance, names: Names, project: Project) -> dg.SensorResult:
    """Keeps partitions and the quick checks true between syncs, and prunes old runs. It launches none."""
    state = next_runs(instance, names, project)
    is_idle = not state.busy or state.reason == PAUSED
    partitions.register(instance, names, Inventory.read(project.store), drop=is_idle)
    if is_idle:
        prune(project, instance)
    return dg.SensorResult(asset_events=checks.changed_verdicts(instance, names, project))
