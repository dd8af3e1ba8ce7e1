"""The real daemon and the real UI."""

import shutil
import sys
from pathlib import Path

import pytest
from dagster_tests.daemons import free_port, graphql, listens, running, ui, until
from faulty import notes, table, texts, write

from docmill import Corpus
from docmill.stages.sync import ASSETS

pytestmark = pytest.mark.slow

FAILS_ONCE = """
from pathlib import Path

from docmill import DocmillError
from docmill.embedders import BUILT_IN


class Embedder(BUILT_IN["onnx"]):
    def embed(self, texts):
        if not (mark := Path(__file__).with_name("failed")).exists():
            mark.touch()
            raise DocmillError("The model server is down.")
        return super().embed(texts)
"""
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]


def is_idle(instance):
    return all(run.is_finished for run in instance.get_runs())


def test_the_daemon_syncs_on_schedule_retries_and_follows_a_file_that_comes_and_goes(
    project, corpus, docs, configure, instance
):
    def settings(schedule):
        configure(f'[embedder]\nuse = "fails_once:Embedder"\n[dagster]\nkeep_runs = 99\n[schedule]\n{schedule}')

    def indexed():
        return {file.source for file in corpus.status().files if file.state == "indexed"}

    write(project, {"fails_once.py": FAILS_ONCE, "email.py": "raise SystemExit('shadowed')"})
    write(docs, notes(3))
    settings('cron = "* * * * *"')
    with ui(project):
        until(lambda: len(indexed()) == 3)
        assert "dagster/schedule_name" in instance.get_runs()[-1].tags
        assert [run.job_name for run in instance.get_runs() if run.is_failure] == ["build_shard"]

        settings("every_seconds = 5")
        visitor = docs / "visitor.md"
        for is_there in (True, False, True):
            visitor.write_text("Here today.") if is_there else visitor.unlink()
            until(lambda: len(texts(corpus)) == 3 + visitor.exists())

    built = [
        run.tags["dagster/partition"] for run in instance.get_runs() if run.job_name == "build_shard" and run.is_success
    ]
    assert sorted(built) == ["shard-00000", *["shard-00001"] * 4]


def test_a_person_syncs_a_new_project_from_the_lineage_graph(project, corpus, docs, configure, instance, tmp_path):
    from playwright.sync_api import expect, sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on PATH")
    write(docs, notes(3))
    expect.set_options(timeout=120_000)
    with ui(project) as port, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=OFFLINE).new_page()
        page.set_default_timeout(120_000)
        page.route(lambda url: not url.startswith("http://127.0.0.1"), lambda route: route.abort())

        def materialize_all():
            page.goto(f"http://127.0.0.1:{port}/asset-groups")
            for asset in ASSETS:
                expect(page.get_by_text(asset, exact=True).first).to_be_visible()
            page.get_by_role("button", name="Materialize all").click()
            page.get_by_role("dialog").get_by_role("button", name="All", exact=True).click()
            page.get_by_role("dialog").get_by_role("button", name="Launch").click()
            expect(page.get_by_role("dialog")).to_be_hidden()

        materialize_all()
        (run,) = until(instance.get_runs)
        page.goto(f"http://127.0.0.1:{port}/runs/{run.run_id}")
        expect(page.get_by_text("Success", exact=True).first).to_be_visible()
        until(lambda: len(texts(corpus)) == 3 and is_idle(instance))

        # With two partitions the same button starts a backfill, whose inventory finds a third.
        write(docs, {"note-0.md": "Edited.", **notes(2, "more/")})
        materialize_all()
        until(lambda: len(texts(corpus)) == 5 and is_idle(instance))
        assert [backfill.status.value for backfill in instance.get_backfills()] == ["COMPLETED_SUCCESS"]

        def staleness():
            index = 'index: assetNodeOrError(assetKey: {path: ["search_index"]}) { ... on AssetNode { staleStatus } }'
            chunks = """chunks: assetNodeOrError(assetKey: {path: ["chunks"]}) {
                ... on AssetNode { staleStatus(partition: "shard-00000") } }"""
            return {node.get("staleStatus") for node in graphql(port, f"{{ {index} {chunks} }}").values()}

        assert staleness() == {"FRESH"}
        configure("[chunker]\nmax_tokens = 50")
        until(lambda: staleness() == {"STALE"})

    assert not listens(port)
    other = Corpus(tmp_path / "other")
    other.sync(docs)
    assert table(corpus) == table(other)
    assert (project.parent / "ui.log").read_text().count("\n") == 1


def test_dagster_dev_loads_the_workspace_for_a_project_with_nothing_in_it(project, tmp_path):
    root, port = Path(__file__).parents[2], free_port()
    for name in ("workspace.yaml", "dagster.yaml"):
        shutil.copy(root / name, tmp_path)
    command = [sys.executable, "-m", "dagster", "dev", "--host", "127.0.0.1", "--port", port]
    with running(command, tmp_path, tmp_path / "dev.log", DOCMILL_PROJECT=project, DAGSTER_HOME=tmp_path):
        until(lambda: listens(port))
        nodes = graphql(port, "{ assetNodes { assetKey { path } } }")["assetNodes"]

    assert {node["assetKey"]["path"][0] for node in nodes} == set(ASSETS)
