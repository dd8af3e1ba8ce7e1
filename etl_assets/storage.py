"""Dagster's own SQLite storages, on connections that stay open.

As shipped they make an engine for every query and a database for every run, which is most of a small sync's time
and of a small project's disk. `dagster.yaml` names `Instance`, so the UI and the daemon use these too.
"""

import json
import os
import shutil
import tempfile
from collections.abc import Mapping
from contextlib import AbstractContextManager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import dagster as dg
import sqlalchemy as sql
from dagster._core.instance.ref import InstanceRef
from dagster._core.storage.event_log import ConsolidatedSqliteEventLogStorage, SqlPollingEventWatcher
from dagster._core.storage.legacy_storage import CompositeStorage
from dagster._core.storage.runs import SqliteRunStorage
from dagster._core.storage.schedules import SqliteScheduleStorage
from dagster._serdes import ConfigurableClassData

Transaction = AbstractContextManager[sql.Connection]


def _engine(file: Path) -> sql.Engine:
    engine = sql.create_engine(sql.URL.create("sqlite", database=str(file)), connect_args={"timeout": 30})
    # A power cut may then cost the last events, but never the database, and no commit waits for the disk.
    sql.event.listen(engine, "connect", lambda connection, _: connection.execute("PRAGMA synchronous=NORMAL"))
    return engine


class _Pooled:
    engine: sql.Engine

    def connect(self) -> Transaction:
        return self.engine.begin()

    def dispose(self) -> None:
        self.engine.dispose()


class Runs(_Pooled, SqliteRunStorage):  # type: ignore[misc]
    def __init__(self, folder: Path) -> None:
        self.engine = _engine(folder / "runs.db")
        super().__init__(str(self.engine.url))


class Ticks(_Pooled, SqliteScheduleStorage):  # type: ignore[misc]
    def __init__(self, folder: Path) -> None:
        self.engine = _engine(folder / "schedules.db")
        super().__init__(str(self.engine.url))


class Events(ConsolidatedSqliteEventLogStorage):
    def __init__(self, folder: Path) -> None:
        self.engine = _engine(folder / "event_log.db")
        # The base class watches the database file, which changes only when its log is merged into it.
        self._watcher = SqlPollingEventWatcher(self)
        super().__init__(str(folder))

    def run_connection(self, run_id: str | None) -> Transaction:
        return self.engine.begin()

    def index_connection(self) -> Transaction:
        return self.engine.begin()

    @cached_property
    def _tables(self) -> list[str]:
        return sql.inspect(self.engine).get_table_names()

    def has_table(self, table_name: str) -> bool:
        return table_name in self._tables

    def watch(self, run_id: str, cursor: str | None, callback: Any) -> None:
        self._watcher.watch_run(run_id, cursor, callback)

    def end_watch(self, run_id: str, handler: Any) -> None:
        self._watcher.unwatch_run(run_id, handler)

    def dispose(self) -> None:
        self._watcher.close()
        self.engine.dispose()


class Storage(CompositeStorage):
    @classmethod
    def config_type(cls) -> Any:
        return {"base_dir": str}

    @classmethod
    def from_config_value(cls, inst_data: ConfigurableClassData | None, config_value: Mapping[str, Any]) -> "Storage":
        folder = Path(config_value["base_dir"], "databases")
        if not folder.exists():
            _create(folder)
        return cls(Runs(folder), Events(folder), Ticks(folder), inst_data)


def _create(folder: Path) -> None:
    """In a draft, so that a process that is killed, or that races another, leaves no database half made."""
    draft = folder.with_name(f"{folder.name}.{os.urandom(4).hex()}.tmp")
    try:
        # Dagster puts the path into a URL as it is, so a project's name with `?` or `%20` must not be in it.
        with tempfile.TemporaryDirectory() as plain:
            SqliteRunStorage.from_local(plain)
            SqliteScheduleStorage.from_local(plain)
            ConsolidatedSqliteEventLogStorage(plain)
            shutil.copytree(plain, draft)
        with suppress(OSError):
            draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


class Instance(dg.DagsterInstance):
    """Places the storages by the instance's folder, so that `dagster.yaml` holds no path and a project can move."""

    def dispose(self) -> None:
        super().dispose()
        if self.schedule_storage:
            self.schedule_storage.dispose()

    @classmethod
    def config_schema(cls) -> dict[str, Any]:
        return {}

    @staticmethod
    def config_defaults(base_dir: str) -> Mapping[str, ConfigurableClassData | None]:
        storage = ConfigurableClassData(
            __name__, Storage.__name__, json.dumps({"base_dir": base_dir}, ensure_ascii=False)
        )
        return {**InstanceRef.config_defaults(base_dir), "storage": storage}
