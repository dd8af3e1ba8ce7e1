import json
import time
from dataclasses import replace

import dagster as dg
import pytest
from dagster_tests.daemons import Played
from faulty import notes, table, texts, write

from docmill import Corpus, DocmillError
from docmill.errors import BudgetReached
from docmill.stages import shard
from docmill.stages.sync import ASSETS
from docmill.store.choices import Choices
from etl_assets import build_definitions, dispatch
from etl_resources.pipeline import heartbeat


@pytest.fixture
def fail(monkeypatch):
    """Makes a stage raise each of the errors in turn on one shard. Returns the budget shares that it was given."""

    def script(stage, key, *errors):
        run, left, shares = shard.run, list(errors), []

        def scripted(pipeline, *arguments):
            if arguments[:2] == (stage, key):
                shares.append(pipeline.budget_share)
                if left:
                    raise left.pop(0)
            return run(pipeline, *arguments)

        monkeypatch.setattr(shard, "run", scripted)
        return shares

    return script


def start(daemon, job="build_shard", **tags):
    """A run that has started, in no process."""
    definition = daemon.defs.resolve_job_def(job)
    return daemon.instance.create_run_for_job(definition, status=dg.DagsterRunStatus.STARTED, tags=tags)


def test_materializing_everything_on_a_new_project_ends_as_the_command_does(daemon, corpus, docs, tmp_path):
    write(docs, notes(3))
    daemon.tick("housekeeping")

    daemon.materialize(ASSETS, *daemon.instance.get_dynamic_partitions("shards"))

    assert daemon.finish() == [("shard-00001", True), ("publish", True)]
    other = Corpus(tmp_path / "other")
    expected, report = other.sync(docs), corpus.status().last_sync
    assert table(corpus) == table(other)
    for name in ("added", "unchanged", "parsed", "embedded", "chunks", "stopped_at"):
        assert getattr(report, name) == getattr(expected, name)
    assert not corpus.sync().run_ids


def test_a_file_that_comes_and_goes_is_picked_up_each_time_in_its_shard_alone(daemon, corpus, docs):
    write(docs, notes(3))
    corpus.sync()

    for _ in range(2):
        write(docs, {"visitor.md": "Here today."})
        assert daemon.sync() == [("shard-00001", True), ("publish", True)]
        assert "docs/visitor.md" in texts(corpus)
        (docs / "visitor.md").unlink()
        daemon.sync()
        assert "docs/visitor.md" not in texts(corpus)

    assert corpus.status().last_sync.removed == 1
    assert daemon.sync() == []
    assert corpus.status().last_sync.unchanged == 3


def test_a_failed_shard_is_retried_and_then_left_to_the_next_sync(daemon, corpus, docs, configure, fail):
    configure("[dagster]\nretries = 1")
    write(docs, notes(3))
    fail("raw_files", "shard-00001", *[OSError("The disk is away.")] * 3)

    assert daemon.sync() == [("shard-00000", True), ("shard-00001", False), ("shard-00001", False), ("publish", True)]
    assert len(texts(corpus)) == 2
    assert corpus.status().last_sync.stopped_at == "raw_files"

    assert daemon.sync() == [("shard-00001", False), ("shard-00001", True), ("publish", True)]
    assert len(texts(corpus)) == 3


def test_runs_divide_the_budget_and_one_that_reaches_its_part_is_not_retried(daemon, corpus, docs, configure, fail):
    configure('[llm]\nbase_url = "http://127.0.0.1:9/v1"\nmodel = "never-called"')
    write(docs, notes(3))
    shares = fail("enriched_chunks", "shard-00001", *[BudgetReached("The budget is spent.")] * 2)

    assert daemon.sync() == [("shard-00000", True), ("shard-00001", True), ("publish", True)]
    assert shares == [0.5]
    for report in (corpus.status().last_sync, corpus.sync()):
        assert (report.stopped_at, report.warnings, report.chunks) == ("enriched_chunks", ["The budget is spent."], 2)
    assert "budget" in daemon.tick("watch_sources").skip_message
    assert daemon.tick_schedule().run_requests


def test_a_long_sync_publishes_early_and_is_not_started_twice(daemon, corpus, docs, monkeypatch):
    monkeypatch.setattr(dispatch, "EARLY_SECONDS", 0)
    write(docs, notes(5))
    daemon.run("sync")
    first, *others = daemon.tick().run_requests
    daemon.run("build_shard", first.partition_key, first.tags)
    for request in others:
        start(daemon, **request.tags)

    assert daemon.tick_schedule().skip_message == "Shards left to build: 2."
    assert not daemon.tick("watch_sources").run_requests
    assert daemon.finish() == [("publish", True)]
    assert len(texts(corpus)) == 2


def test_nothing_runs_unless_somebody_asks(daemon, corpus, docs, configure):
    write(docs, notes(1))
    corpus.sync(until="raw_files")
    assert not daemon.tick().run_requests
    assert daemon.defs.resolve_schedule_def("scheduled_sync").default_status == dg.DefaultScheduleStatus.STOPPED
    assert daemon.defs.resolve_sensor_def("watch_sources").default_status == dg.DefaultSensorStatus.STOPPED

    daemon.run("sync")
    configure("[chunker]\nmax_tokens = 50")
    assert "config has changed" in daemon.tick().skip_message


def test_a_cancelled_sync_stays_cancelled(daemon, docs):
    write(docs, notes(3))
    daemon.run("sync")

    daemon.instance.report_run_canceled(start(daemon, **daemon.tick().run_requests[0].tags))

    assert "cancelled" in daemon.tick().skip_message
    assert daemon.tick_schedule().run_requests


def test_after_a_rollback_only_a_person_resumes_syncing(daemon, corpus, docs):
    write(docs, notes(1))
    store = corpus.project.store
    replace(Choices.read(store), paused=True).write(store)

    for tick in (daemon.tick_schedule(), daemon.tick("watch_sources"), daemon.tick()):
        assert "rollback" in tick.skip_message
    assert not daemon.run("sync", tags={"dagster/schedule_name": "queued"}).get_asset_materialization_events()
    assert corpus.status().paused

    daemon.run("sync")
    assert daemon.tick().run_requests


@pytest.mark.slow
def test_a_run_whose_process_died_is_failed_and_one_that_lives_is_not(daemon, corpus, configure):
    configure("[dagster]\nlost_seconds = 5")
    dead, alive = start(daemon), start(daemon)
    assert "Waiting for run" in daemon.tick_schedule().skip_message
    with heartbeat(daemon.instance, alive.run_id, corpus.project):
        time.sleep(6)
        daemon.tick()

    assert daemon.instance.get_run_by_id(dead.run_id).is_failure
    assert not daemon.instance.get_run_by_id(alive.run_id).is_finished


def test_the_schedule_takes_its_times_from_the_config(project, instance, configure):
    configure('[schedule]\ncron = "30 4 * * 1"\ntimezone = "Asia/Taipei"\nevery_seconds = 600')
    daemon = Played(project, instance)
    schedule, sensor = (
        daemon.defs.resolve_schedule_def("scheduled_sync"),
        daemon.defs.resolve_sensor_def("watch_sources"),
    )

    assert (schedule.cron_schedule, schedule.execution_timezone) == ("30 4 * * 1", "Asia/Taipei")
    assert schedule.default_status == dg.DefaultScheduleStatus.RUNNING
    assert (sensor.minimum_interval_seconds, sensor.default_status) == (600, dg.DefaultSensorStatus.RUNNING)
    assert daemon.tick_schedule().run_requests


@pytest.mark.parametrize("line", ['cron = "nightly"', 'cron = "0 25 * * *"', 'timezone = "Berlin"'])
def test_a_bad_schedule_is_refused_in_one_line(corpus, configure, line):
    configure(f"[schedule]\n{line}")
    with pytest.raises(DocmillError, match=rf"^docmill.toml: schedule.{line.split()[0]}: "):
        corpus.ui(0)


@pytest.mark.parametrize("config", ["", "[chunker]\nmax_token = 1"])
def test_the_definitions_load_with_no_config_or_a_bad_one(project, config):
    (project / "docmill.toml").write_text(config)
    defs = build_definitions(project)

    dg.Definitions.validate_loadable(defs)
    assert {key.to_user_string() for key in defs.resolve_asset_graph().get_all_asset_keys()} == set(ASSETS)
    assert not (project / ".docmill").exists()


WRITER = """
import json
from pathlib import Path

from docmill import DocmillError
from docmill.writers.base import Writer

FILE = Path(__file__).with_name("rows.json")


class ToFile(Writer):
    def stored(self):
        return map(tuple, json.loads(FILE.read_text())) if FILE.exists() else []

    def write(self, file_ids, rows):
        if not FILE.exists():
            FILE.write_text("[]")
            raise DocmillError("The store is waking up.")
        kept = [stamp for stamp in self.stored() if stamp[0] not in file_ids]
        FILE.write_text(json.dumps(kept + [(row["file_id"], row["fingerprint"]) for row in rows]))
"""


@pytest.mark.slow
def test_other_stores_follow_the_index_from_the_daemon_and_from_the_command(project, corpus, docs, configure, instance):
    write(project, {"file_writer.py": WRITER})
    configure('[[writers]]\nuse = "file_writer:ToFile"')
    write(docs, notes(2))

    assert Played(project, instance).sync() == [("shard-00000", True), ("publish", False), ("publish", True)]
    report = corpus.status().last_sync
    assert (report.added, report.stages["writers"]["written"]) == (2, 2)

    (docs / "note-0.md").unlink()
    corpus.sync()
    assert len(json.loads((project / "rows.json").read_text())) == 1
