import shutil
import signal
import subprocess
import sys

import dagster as dg
import pytest
from faulty import notes, stored_bytes, write

from docmill import Corpus, DocmillError
from docmill.stages import shard
from etl_assets.instance import forget, open_instance

STALLED = """
import sys, time
from docmill.cli import main
from docmill.stages import shard
from docmill.stages.ahead import Ahead

def stalling(pipeline, stage, *more, run=shard.run):
    time.sleep(100 if stage == sys.argv[1] else 0)
    return run(pipeline, stage, *more)

def awaited(ahead, stage, key, output=Ahead.output):
    if stage == sys.argv[1]:
        print(flush=True)
    return output(ahead, stage, key)

shard.run, Ahead.output = stalling, awaited
main(["sync"])
"""


def test_old_runs_are_pruned_but_not_a_partitions_latest(corpus, docs, configure, instance):
    configure("[dagster]\nkeep_runs = 1")
    write(docs, notes(3))
    untouched, _ = corpus.sync().run_ids
    edits = []
    for number in range(3):
        write(docs, {"note-2.md": f"Edit {number}."})
        edits += corpus.sync().run_ids

    assert {run.run_id for run in instance.get_runs()} == {untouched, *edits[-2:]}
    assert not instance.all_logs(edits[0])
    assert instance.get_materialized_partitions(dg.AssetKey("chunks")) == {"shard-00000", "shard-00001"}


def test_an_instance_that_the_user_brought_gets_the_runs_and_is_never_pruned(corpus, project, docs, configure):
    configure('[dagster]\nhome = "ours"\nkeep_runs = 0')
    write(docs, notes(1))
    with pytest.raises(DocmillError, match=r"dagster\.home"):
        corpus.sync()
    write(project, {"ours/dagster.yaml": "telemetry: {enabled: false}"})

    for _ in range(3):
        corpus.sync(until="inventory")

    with dg.DagsterInstance.from_config(str(project / "ours")) as instance:
        assert len(instance.get_runs()) == 3
    assert "may hold previews" in forget(corpus.project, ["docs/note-0.md"])[0]


def test_forgetting_leaves_no_text_in_the_bytes_of_an_open_instance(corpus, docs, instance, monkeypatch):
    def quoting(pipeline, *_):
        raise DocmillError(f"The server refused: {(docs / 'secret.md').read_text()}")

    write(docs, {"secret.md": "The password is zanzibar."})
    corpus.sync()
    write(docs, {"secret.md": "It is still zanzibar."})
    monkeypatch.setattr(shard, "run", quoting)
    with pytest.raises(DocmillError):
        corpus.sync()
    folder = corpus.project.home / "dagster"
    assert any(b"zanzibar" in data for _, data in stored_bytes(folder))

    assert forget(corpus.project, ["docs/secret.md"]) == []

    assert not [path for path, data in stored_bytes(folder) if b"zanzibar" in data]
    assert all(instance.all_logs(run.run_id) for run in instance.get_runs())
    shown = instance.get_latest_materialization_event(dg.AssetKey("vector_rows")).asset_materialization.metadata
    assert (shown["rows"].value, shown["preview"].value) == (1, "Erased by a purge.")


def test_the_instance_moves_with_its_project(corpus, project, docs, configure, tmp_path):
    write(docs, notes(1))
    corpus.sync(until="inventory")

    moved = shutil.move(project, tmp_path / "100% élsewhere?")

    with open_instance(Corpus(moved).project) as instance:
        assert len(instance.get_runs()) == 1
    assert not project.exists()


@pytest.mark.parametrize("name", ["dagster.yaml", "databases/runs.db", "databases/event_log.db"])
def test_a_damaged_instance_is_named_and_costs_only_its_history(corpus, docs, configure, capfd, name):
    write(docs, notes(1))
    with open_instance(corpus.project):
        folder = corpus.project.home / "dagster"
    (folder / name).write_text("[not what it was" * 100)

    with pytest.raises(DocmillError, match="delete that folder"):
        corpus.sync(until="inventory")
    assert capfd.readouterr().err == ""
    shutil.rmtree(folder)
    assert corpus.sync(until="inventory").run_ids


def test_a_sync_leaves_the_programs_own_signal_handler_in_place(corpus, docs, configure):
    write(docs, notes(1))
    before = signal.signal(signal.SIGTERM, handler := lambda *_: None)

    corpus.sync(until="inventory")

    assert signal.signal(signal.SIGTERM, before) is handler


@pytest.mark.slow
@pytest.mark.parametrize(("how", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130), (signal.SIGTERM, 130)])
@pytest.mark.parametrize("stage", ["chunks", "vector_rows"], ids=["on the side thread", "in a step"])
def test_a_sync_that_is_stopped_leaves_no_run_in_progress(corpus, project, docs, instance, stage, how, status):
    write(docs, notes(1))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", STALLED, stage], cwd=project, **pipes) as command:
        command.stdout.readline()
        command.send_signal(how)
        assert "Traceback" not in command.communicate(timeout=60)[1]
    assert command.returncode == status

    assert corpus.sync().added == 1
    assert [run.is_finished for run in instance.get_runs()] == [True, True]
