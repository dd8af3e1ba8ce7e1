"""A sync that is spread over runs. It starts when `inventory` finds work, and ends when the index is published.

Its state is read from Dagster's events, so there is no cursor that could disagree with them.
"""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import dagster as dg

from docmill.project import Project
from docmill.stages import sync as stages
from docmill.stages.pipeline import Pipeline
from docmill.store.inventory import Inventory
from docmill.store.manifest import STAGES
from etl_assets.names import EARLY, FROM_COMMAND, SYNC, WRITERS, Names

PAUSED = "Syncs wait since the last rollback. To resume them, materialise inventory by hand or run: docmill sync"

# The metadata by which the runs of a sync tell each other where it stands.
GOES_ON = "sync_goes_on"
OUT_OF_DATE = "shards_out_of_date"
RECIPES = "recipes"
STOPPED_AT = "budget_reached_in"
WARNINGS = "warnings"
CHANGES = ("added", "changed", "removed", "seconds")


@dataclass(frozen=True)
class Sync:
    instance: dg.DagsterInstance
    names: Names
    start: dg.EventLogRecord
    """The materialisation of `inventory`."""

    @classmethod
    def unfinished(cls, instance: dg.DagsterInstance, names: Names, project: Project) -> "Sync | None":
        last = WRITERS if project.config.writers else "search_index"
        start, end = (_latest(instance, names.key(asset)) for asset in ("inventory", last))
        if not (start and notes(start).get(GOES_ON)):
            return None
        if end and end.storage_id > start.storage_id and not notes(end).get(GOES_ON):
            return None
        return cls(instance, names, start)

    def events(self, asset: str, observed: bool = False) -> Iterator[dg.EventLogRecord]:
        """An asset's materialisations, or its observations, since the start."""
        fetch = self.instance.fetch_observations if observed else self.instance.fetch_materializations
        since, cursor = dg.AssetRecordsFilter(self.names.key(asset), after_storage_id=self.start.storage_id), None
        while True:
            page = fetch(since, 500, cursor, ascending=True)
            yield from page.records
            if not page.has_more:
                return
            cursor = page.cursor

    def budget_stops(self) -> list[dg.EventLogRecord]:
        return [event for stage in STAGES for event in self.events(stage, True) if STOPPED_AT in notes(event)]


def notes(record: dg.EventLogRecord) -> dict[str, Any]:
    event = record.asset_materialization or record.asset_observation
    return {name: entry.value for name, entry in event.metadata.items()} if event else {}


def budget_share(context: dg.AssetExecutionContext, project: Project, names: Names) -> float:
    """Runs cannot see each other's spending, so each shard that may need the LLM gets an equal part."""
    if sync := Sync.unfinished(context.instance, names, project):
        return 1 / max(1, int(notes(sync.start)[OUT_OF_DATE]))
    return 1 / max(1, len(Inventory.read(project.store).shards)) if "dagster/backfill" in context.run.tags else 1.0


def last_reached_budget(instance: dg.DagsterInstance, names: Names, project: Project) -> bool:
    report = project.store.read_json(stages.REPORT)
    if not (report and report["stopped_at"]):
        return False
    started = datetime.fromisoformat(report["started"]).timestamp()
    found = (instance.fetch_observations(names.key(stage), 1).records for stage in STAGES)
    return any(STOPPED_AT in notes(event) and event.timestamp >= started for events in found for event in events)


def conclude(
    context: dg.AssetExecutionContext, pipeline: Pipeline, names: Names, asset: str, shown: Mapping[str, Any]
) -> bool:
    """Leaves the report that `docmill sync` would. Returns whether the sensor has more to do.

    `shown` is the metadata that `asset` is about to record.
    """
    project, tags = pipeline.project, context.run.tags
    if FROM_COMMAND in tags or EARLY in tags:
        return EARLY in tags
    inventory = Inventory.read(project.store)
    stopped_at = next((stage for stage in STAGES if project.unbuilt(inventory, stage)), None)
    if sync := Sync.unfinished(context.instance, names, project):
        stages.report(_totals(sync, pipeline, asset, shown, context.run.run_id), sync.start.timestamp, stopped_at)
    elif any(pipeline.counts.values()):
        pipeline.run_ids = [context.run.run_id]
        stages.report(pipeline, time.time() - sum(counts["seconds"] for counts in pipeline.counts.values()), stopped_at)
    # The sensor publishes last of all, when any shard that is left has failed for good or is out of budget.
    return bool(sync and stopped_at) and SYNC not in tags


def _totals(sync: Sync, pipeline: Pipeline, current: str, shown: Mapping[str, Any], run_id: str) -> Pipeline:
    """As if one process had done all of the sync's runs."""
    done = [(a, notes(event), event.run_id) for a in (*STAGES, "search_index") for event in sync.events(a)]
    done += [("", notes(event), event.run_id) for event in sync.budget_stops()]
    done.append((current, dict(shown) | {WARNINGS: pipeline.warnings}, run_id))
    total = Pipeline(pipeline.project)
    for asset, values, _ in done:
        counts = {k: v for k, v in values.items() if type(v) in (int, float) and not k.startswith("dagster/")}
        if asset == "search_index":
            counts = {name: counts.get(name, 0) for name in CHANGES}
        if counts:
            total.counts["writers" if asset == WRITERS else asset].update(counts)
    total.warnings = list(dict.fromkeys(warning for _, values, _ in done for warning in values.get(WARNINGS, ())))
    total.run_ids = list(dict.fromkeys([sync.start.run_id, *(run for _, _, run in done)]))
    return total


def _latest(instance: dg.DagsterInstance, key: dg.AssetKey) -> dg.EventLogRecord | None:
    return next(iter(instance.fetch_materializations(key, 1).records), None)
