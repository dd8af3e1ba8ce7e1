"""State in a bucket, and runs on Celery workers that share no disk. Every server is real, and on loopback."""

import json
import os
import shutil
import signal
import sys
from contextlib import ExitStack, suppress
from importlib.util import find_spec

import dagster as dg
import pytest
from dagster_tests.daemons import free_port, listens, running, until
from faulty import notes, table, texts, write
from postgres import postgres

from docmill import Corpus, DocmillError

# It notes which machine embeds, and the first to do so stays in that step until it is killed.
WATCHED = """
import os
import time
from pathlib import Path

from docmill.embedders import BUILT_IN


class Embedder(BUILT_IN["onnx"]):
    def embed(self, texts):
        if machine := os.environ.get("MACHINE"):
            marks = Path(os.environ["MARKS"])
            try:
                (marks / "stalled").symlink_to(machine)
                time.sleep(600)
            except FileExistsError:
                (marks / machine).touch()
        return super().embed(texts)
"""


def needs(*programs):
    if missing := [name for name in programs if not (shutil.which(name) or find_spec(name))]:
        pytest.skip(f"Not installed: {', '.join(missing)}. `make test-all` installs them.")


@pytest.fixture(scope="module")
def bucket(tmp_path_factory):
    """SeaweedFS with the bucket `company`, and the variables that lead there. Yields a file system."""
    needs("weed", "s3fs")
    import s3fs

    folder, port = tmp_path_factory.mktemp("seaweed"), free_port()
    user = {"name": "test", "credentials": [{"accessKey": "test", "secretKey": "hunter2"}], "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [user]}))
    command = ["weed", "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"]
    command += ["-master.volumeSizeLimitMB=64", "-volume.max=50", "-volume.preStopSeconds=0", "-volume.minFreeSpace=0"]
    command += ["-s3", "-s3.config=s3.json", f"-s3.port={port}", "-s3.port.iceberg=0"]
    command += [f"-{part}.port={free_port()}" for part in ("master", "volume", "filer")]
    command += [f"-{part}.port.grpc={free_port()}" for part in ("master", "volume", "filer", "s3")]
    variables = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "hunter2",
        "AWS_DEFAULT_REGION": "us-east-1",
    }
    with running(command, folder, folder / "weed.log") as server, pytest.MonkeyPatch.context() as patch:
        for name, value in variables.items():
            patch.setenv(name, value)
        until(lambda: listens(port))
        s3fs.S3FileSystem.clear_instance_cache()
        files = s3fs.S3FileSystem(use_listings_cache=False)
        files.mkdir("company")
        yield files
        server.kill()
        s3fs.S3FileSystem.clear_instance_cache()


@pytest.mark.slow
def test_state_in_a_bucket_gives_the_same_index_and_any_machine_can_go_on(bucket, corpus, docs, tmp_path):
    def machine(name):
        return Corpus(tmp_path / name, storage={"url": "s3://company/alone"}, sources=[{"path": str(docs)}])

    write(docs, notes(4))
    assert machine("first").sync().added == 4
    assert not machine("second").sync().run_ids
    (docs / "note-0.md").unlink()
    write(docs, {"note-1.md": "Ferries leave at nine."})

    report = machine("second").sync()

    assert (report.changed, report.removed, report.embedded) == (1, 1, 1)
    corpus.sync(docs)
    assert table(machine("first")) == table(corpus)
    assert machine("first").search("ferry")[0].source == "docs/note-1.md"
    assert machine("first").dataset("chunks").count_rows() == 3
    assert len(bucket.ls("company/alone/vector_rows")) == 1
    assert not list((tmp_path / "first").rglob("*.parquet"))


@pytest.mark.slow
def test_a_bucket_that_refuses_is_an_error_and_not_an_empty_state(bucket, project, docs, cli):
    write(project, {"docs/a.md": "Text.", "docmill.toml": '[storage]\nurl = "s3://company/refused"'})

    result = cli("sync", "docs", env=os.environ | {"AWS_SECRET_ACCESS_KEY": "wrong"})

    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "AWS_*" in result.stderr


@pytest.mark.parametrize("url", ["s3://key:hunter2@company/state", "ftp://127.0.0.1/state", "s3://"])
def test_a_storage_url_that_is_no_plain_bucket_is_refused_without_being_repeated(project, url):
    with pytest.raises(DocmillError, match=r"storage\.url must be") as refusal:
        Corpus(project, storage={"url": url}).status()
    assert "hunter2" not in str(refusal.value)


@pytest.mark.slow
def test_two_workers_share_a_sync_and_finish_it_when_one_is_killed(bucket, examples, tmp_path, monkeypatch):
    needs("redis-server", "dagster_celery", "dagster_postgres")
    for name, text in notes(8, "company/documents/").items():
        bucket.pipe_file(name, text.encode())
    settings = """
        sources = [{ path = "s3://company/documents" }]
        storage = { url = "s3://company/docmill" }
        embedder = { use = "watched:Embedder" }
        sync = { shard_files = 2, workers = 1 }
        schedule = { every_seconds = 3600 }
        dagster = { lost_seconds = 20 }
    """
    for name in ("daemon", "one", "two"):
        shutil.copytree(examples.parent / "cluster", tmp_path / name)
        write(tmp_path / name, {"docmill.toml": settings, "watched.py": WATCHED})
    shutil.copy(examples.parents[1] / "workspace.yaml", tmp_path / "daemon")
    (marks := tmp_path / "marks").mkdir()

    with ExitStack() as servers:

        def start(name, *command):
            folder = tmp_path / name
            variables = {"DAGSTER_HOME": folder, "DOCMILL_PROJECT": folder, "MACHINE": name, "MARKS": marks}
            return servers.enter_context(running(command, folder, tmp_path / f"{name}.log", **variables))

        def worker(name):
            return start(
                name, sys.executable, "-m", "celery", "-A", "dagster_celery.app", "worker", "--pool=solo", "-n", name
            )

        port = free_port()
        start(".", "redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "")
        monkeypatch.setenv("DOCMILL_REDIS_URL", f"redis://127.0.0.1:{port}/0")
        monkeypatch.setenv("DOCMILL_POSTGRES_URL", servers.enter_context(postgres()).replace(":", "+psycopg2:", 1))
        instance = servers.enter_context(dg.DagsterInstance.from_config(str(tmp_path / "daemon")))
        workers = {name: worker(name) for name in ("one", "two")}
        start("daemon", os.path.join(os.path.dirname(sys.executable), "dagster-daemon"), "run")

        victim = until(lambda: (marks / "stalled").is_symlink() and os.readlink(marks / "stalled"))
        (survivor,) = workers.keys() - {victim}
        until((marks / survivor).exists)
        with suppress(ProcessLookupError):
            os.killpg(workers[victim].pid, signal.SIGKILL)

        spread = Corpus(tmp_path / "daemon")
        report = until(lambda: spread.status().last_sync)
        until(lambda: all(run.is_finished for run in instance.get_runs()))
        runs = instance.get_runs()
        events = str([instance.all_logs(run.run_id) for run in runs]) + str(runs)
        checks = [
            instance.get_latest_asset_check_evaluation_record(dg.AssetCheckKey(dg.AssetKey("search_index"), name))
            for name in ("index_equals_parquet", "valid_vectors", "freshness")
        ]

    (lost,) = [run for run in runs if not run.is_success]
    built = [run.tags["dagster/partition"] for run in runs if run.job_name == "build_shard" and run.is_success]
    assert sorted(built) == [f"shard-0000{number}" for number in range(4)]
    # The stages that the killed worker had finished were kept, so each file was parsed once and embedded once.
    assert lost.job_name == "build_shard"
    assert (report.added, report.parsed, report.embedded, report.stopped_at) == (8, 8, 8, None)
    assert all(check.evaluation.passed for check in checks)
    assert "hunter2" not in events
    alone = Corpus(tmp_path / "alone", sources=[{"path": "s3://company/documents"}])
    alone.sync()
    assert table(spread) == table(alone)
    assert len(texts(spread)) == 8
