"""The project's Dagster instance, which the command line and the UI share."""

import json
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import dagster as dg
import sqlalchemy as sql
from sqlalchemy.exc import DBAPIError

from docmill.errors import DocmillError
from docmill.project import Project
from docmill.store.manifest import Manifest
from etl_assets.storage import Events, Runs, Ticks

SETTINGS = """\
# docmill writes this file once; edits are kept.
instance_class:
  module: etl_assets.storage
  class: Instance
telemetry:
  enabled: false
nux:
  enabled: false
concurrency:
  runs:
    # One run uses every core.
    max_concurrent_runs: 1
run_queue:
  dequeue_interval_seconds: 1
python_logs:
  # For the terminal. The UI gets every event all the same.
  python_log_level: WARNING
run_monitoring:
  enabled: true
compute_logs:
  # Capturing a run's output starts two processes for each stream, and would take the progress bars.
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
"""
TICKS_KEPT = 50
ERASED = "Erased by a purge."

# Without its latest materialization a partition would show as missing, and without its latest result a check.
_CURRENT_RUNS = """
    SELECT run_id FROM event_logs WHERE id IN (
        SELECT max(id) FROM event_logs WHERE dagster_event_type = 'ASSET_MATERIALIZATION' GROUP BY asset_key, partition
    ) UNION SELECT run_id FROM asset_check_executions WHERE id IN (
        SELECT max(id) FROM asset_check_executions GROUP BY asset_key, check_name
    )"""
_OLD_RUNS = """
    SELECT run_id FROM (
        SELECT run_id, backfill_id, row_number() OVER (PARTITION BY status ORDER BY id DESC) AS age
        FROM runs WHERE status IN ('SUCCESS', 'FAILURE', 'CANCELED')
    ) WHERE age > :keep AND coalesce(backfill_id, '') NOT IN (
        SELECT key FROM bulk_actions WHERE status IN ('REQUESTED', 'CANCELING', 'FAILING')
    )"""
_OLD_TICKS = """
    DELETE FROM job_ticks WHERE id IN (
        SELECT id FROM (
            SELECT id, row_number() OVER (PARTITION BY selector_id, status ORDER BY id DESC) AS age FROM job_ticks
        ) WHERE age > :keep
    )"""
_COPIES = {"event_logs": "event", "asset_keys": "last_materialization", "asset_check_executions": "evaluation_event"}
"""The columns that hold events."""


def home(project: Project) -> Path:
    if (brought := project.config.dagster.home) is not None:
        if not (folder := project.folder / Path(brought).expanduser()).is_dir():
            raise DocmillError(
                f"docmill.toml: dagster.home: {folder} is no folder. Name the one with your dagster.yaml."
            )
        return folder
    folder = project.home / "dagster"
    if not (folder / "dagster.yaml").exists():
        folder.mkdir(parents=True, exist_ok=True)
        (draft := folder / f"dagster.{os.getpid()}.tmp").write_text(SETTINGS)
        draft.replace(folder / "dagster.yaml")
    return folder


@contextmanager
def open_instance(project: Project) -> Iterator[dg.DagsterInstance]:
    folder = home(project)
    try:
        instance = dg.DagsterInstance.from_config(str(folder))
    except Exception as error:
        raise _unusable(project, folder, getattr(error, "orig", error)) from error
    try:
        yield instance
    except DBAPIError as error:
        raise _unusable(project, folder, error.orig) from error
    finally:
        instance.dispose()


def _unusable(project: Project, folder: Path, reason: object) -> DocmillError:
    advice = "" if project.config.dagster.home else " If it is damaged, delete that folder: only past runs are in it."
    return DocmillError(f"Dagster's instance in {folder} cannot be used: {str(reason).strip().rstrip('.')}.{advice}")


def is_own(project: Project, instance: dg.DagsterInstance) -> bool:
    return isinstance(instance.event_log_storage, Events) and Path(instance.root_directory).resolve() == (
        (project.home / "dagster").resolve()
    )


def prune(project: Project, instance: dg.DagsterInstance) -> None:
    """Drops old runs and ticks, from the project's own instance only."""
    runs, events, ticks = instance.run_storage, instance.event_log_storage, instance.schedule_storage
    if not (
        is_own(project, instance) and isinstance(runs, Runs) and isinstance(events, Events) and isinstance(ticks, Ticks)
    ):
        return
    if (keep := project.config.dagster.keep_runs) is None:
        keep = min(max(4, Manifest.read(project.store).counts()["chunks"] // 200), 100)
    with runs.connect() as connection:
        old = set(connection.scalars(sql.text(_OLD_RUNS), {"keep": keep}))
    with events.index_connection() as connection:
        old.difference_update(connection.scalars(sql.text(_CURRENT_RUNS)))
        for run_id in old:
            # Dagster's own delete leaves these behind.
            connection.execute(sql.text("DELETE FROM asset_check_executions WHERE run_id = :id"), {"id": run_id})
    for run_id in old:
        instance.delete_run(run_id)
    with ticks.connect() as connection:
        connection.execute(sql.text(_OLD_TICKS), {"keep": TICKS_KEPT})


def forget(project: Project, sources: Collection[str]) -> list[str]:
    """Erases what the UI could show of these files. Returns a sentence for each place that may still hold some.

    An error or a warning can quote a file without naming it, so every preview and message goes. Runs and counts stay.
    """
    file = project.home / "dagster" / "databases"
    if sources and file.exists():
        events = Events(file)
        try:
            _erase(events)
        finally:
            events.dispose()
    if sources and (brought := project.config.dagster.home):
        return [
            f"The Dagster instance in {brought} may hold previews. Delete its runs and wipe docmill's assets there."
        ]
    return []


def _erase(events: Events) -> None:
    with events.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        sqlite: Any = connection.connection.driver_connection
        sqlite.create_function("erased", 1, lambda event: json.dumps(json.loads(event, object_hook=_without_text)))
        for table, column in _COPIES.items():
            sqlite.execute(f"UPDATE {table} SET {column} = erased({column}) WHERE {column} IS NOT NULL")
        # The old bytes stay in free pages until a vacuum, and in the log until that is merged and cut.
        sqlite.execute("VACUUM")
        if sqlite.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            raise DocmillError("Dagster's log is in use and still holds previews. Stop `docmill ui` and purge again.")


def _without_text(value: dict[str, Any]) -> dict[str, Any]:
    texts = {"MarkdownMetadataEntryData": "md_str", "SerializableErrorInfo": "message"}
    kind = value.get("__class__", "")
    if kind == "EventLogEntry" and not value["dagster_event"]:
        return value | {"message": "", "user_message": ERASED}
    if kind == "JsonMetadataEntryData":
        return value | {"data": []}
    return value | {texts[kind]: ERASED} if kind in texts else value
