"""Decides which runs a sync needs next. It lists no source, so it fits in a sensor's minute at any size."""

import time
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import dagster as dg
from dagster._core.execution.backfill import BulkActionsFilter, BulkActionStatus

from docmill.hashing import digest
from docmill.project import Project
from docmill.store.choices import Choices
from docmill.store.inventory import Inventory
from etl_assets.names import EARLY, FROM_COMMAND, SYNC, Names
from etl_assets.syncs import OUT_OF_DATE, PAUSED, RECIPES, Sync, notes

EARLY_SECONDS = 30
"""A long sync publishes what it has this often, or less often if that would take over a tenth of its time."""
RUNS_A_TICK = 50
Status = dg.DagsterRunStatus
_UNFINISHED = [status for status in Status if status not in (Status.SUCCESS, Status.FAILURE, Status.CANCELED)]
_PUBLISH = "publish"


class Next(NamedTuple):
    reason: str
    runs: Sequence[dg.RunRequest] = ()
    busy: bool = True
    """Whether a new sync has to wait."""


def next_runs(instance: dg.DagsterInstance, names: Names, project: Project) -> Next:
    active, sync = _active(instance, names, project), Sync.unfinished(instance, names, project)
    if Choices.read(project.store).paused:
        return Next(PAUSED)
    for record in active:
        if not sync or record.dagster_run.tags.get(SYNC) != sync.start.run_id:
            return Next(f"Waiting for run {record.dagster_run.run_id}.")
    going = BulkActionsFilter(statuses=[BulkActionStatus.REQUESTED, BulkActionStatus.CANCELING])
    for backfill in instance.get_backfills(going):
        if names.keys.intersection(backfill.asset_selection or ()) or backfill.job_name == names.of("build_shard"):
            return Next(f"Waiting for backfill {backfill.backfill_id}.")
    if not sync:
        return Next("No sync is under way.", busy=False)
    if notes(sync.start)[RECIPES] != digest(project.versions):
        changed = "The config has changed since the inventory, so the rest is left to the next sync."
        return Next(f"{changed} If docmill or a plug-in was upgraded, reload the definitions first.", busy=False)
    records = instance.get_run_records(dg.RunsFilter(tags={SYNC: sync.start.run_id}), ascending=True)
    if _was_cancelled(sync, records):
        return Next("The last sync was cancelled. The next one resumes.", busy=False)
    return _continued(sync, project, records)


def fail_lost(instance: dg.DagsterInstance, records: Sequence[dg.RunRecord], why: str) -> None:
    for record in records:
        instance.report_run_failed(record.dagster_run, f"{why} Work that was done is kept.")


def abandoned_by_commands(instance: dg.DagsterInstance) -> Sequence[dg.RunRecord]:
    """Right only for whoever holds the project's lock, as every living `docmill sync` does."""
    records = instance.get_run_records(dg.RunsFilter(statuses=_UNFINISHED))
    return [record for record in records if FROM_COMMAND in record.dagster_run.tags]


def _active(instance: dg.DagsterInstance, names: Names, project: Project) -> list[dg.RunRecord]:
    """The corpus's unfinished runs. Dagster never learns that a run's process was killed, so those are failed here."""
    active, lost, limit = list[dg.RunRecord](), list[dg.RunRecord](), project.config.dagster.lost_seconds
    for record in instance.get_run_records(dg.RunsFilter(statuses=_UNFINISHED)):
        run, assets = record.dagster_run, names.assets_in(record.dagster_run)
        # Only docmill's steps give signs of life.
        beats = assets <= names.keys and (run.status == Status.STARTED or FROM_COMMAND in run.tags)
        if assets & names.keys:
            is_lost = beats and time.time() - record.update_timestamp.timestamp() > limit
            (lost if is_lost else active).append(record)
    fail_lost(instance, lost, f"The run gave no sign of life for {limit} seconds.")
    return active


def _was_cancelled(sync: Sync, records: Sequence[dg.RunRecord]) -> bool:
    first = sync.instance.get_run_by_id(sync.start.run_id)
    if not first or any(run.status == Status.CANCELED for run in (first, *(r.dagster_run for r in records))):
        return True
    backfill = sync.instance.get_backfill(first.tags["dagster/backfill"]) if "dagster/backfill" in first.tags else None
    return backfill is not None and backfill.status == BulkActionStatus.CANCELED


def _continued(sync: Sync, project: Project, records: Sequence[dg.RunRecord]) -> Next:
    names, most = sync.names, 1 + project.config.dagster.retries
    tries: dict[str, list[dg.RunRecord]] = defaultdict(list)
    for record in records:
        tags = record.dagster_run.tags
        tries[EARLY if EARLY in tags else tags.get("dagster/partition", _PUBLISH)].append(record)
    running = {key for key, runs in tries.items() if not all(run.dagster_run.is_finished for run in runs)}

    def request(job: str, key: str, tags: dict[str, str]) -> dg.RunRequest:
        # Dagster remembers a run key for ever, so it names the sync and the attempt, and never a state of the files.
        run_key = f"{sync.start.run_id}/{key}/{len(tries[key])}"
        shard, tags = key if job == "build_shard" else None, {SYNC: sync.start.run_id, **tags}
        return dg.RunRequest(run_key, job_name=names.of(job), partition_key=shard, tags=tags)

    unbuilt = project.unbuilt(Inventory.read(project.store))
    left_alone = running | {event.partition_key for event in sync.budget_stops()}
    todo = [shard for shard in unbuilt if shard not in left_alone and len(tries[shard]) < most]
    if not (todo or running):
        if len(tries[_PUBLISH]) >= most or any(run.dagster_run.is_success for run in tries[_PUBLISH]):
            return Next("The last sync could not finish. The next one resumes.", busy=False)
        return Next("Publishing.", [request("publish", _PUBLISH, {})])
    runs = [request("build_shard", shard, {}) for shard in todo[:RUNS_A_TICK]]
    is_worth_it = 1 < len(unbuilt) < notes(sync.start)[OUT_OF_DATE] and running.isdisjoint((EARLY, _PUBLISH))
    if is_worth_it and _is_time_to_publish(sync, records, tries[EARLY]):
        early = request("publish", EARLY, {EARLY: "true", "dagster/priority": "1"})
        runs.append(early.with_replaced_attrs(asset_selection=[names.key("search_index")], asset_check_keys=[]))
    return Next(f"Shards left to build: {len(unbuilt)}.", runs)


def _is_time_to_publish(sync: Sync, records: Sequence[dg.RunRecord], earlier: Sequence[dg.RunRecord]) -> bool:
    last, spent = sync.start.timestamp, 0.0
    if earlier:
        last = earlier[-1].end_time or last
        spent = last - (earlier[-1].start_time or last)
    is_news = any(record.dagster_run.is_success and (record.end_time or 0) > last for record in records)
    return is_news and time.time() > last + max(EARLY_SECONDS, 10 * spent)
