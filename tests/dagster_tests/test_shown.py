"""What the UI has to show: metadata, versions and checks."""

import json
from types import SimpleNamespace

import dagster as dg
import pyarrow as pa
import pytest
from dagster_tests.daemons import Played
from faulty import notes, write

from docmill import Corpus
from docmill.stages.sync import REPORT
from docmill.store import index
from docmill.store.manifest import STAGES, Manifest
from docmill.store.schemas import SCHEMAS, with_columns
from etl_assets import build_definitions, checks
from etl_assets.instance import open_instance

MARKUP = "A pixel `![x](http://127.0.0.1:9/x.png)` and a | bar."


@pytest.fixture(scope="module")
def synced(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shown")
    write(folder / "docs", {**notes(2), "markup.txt": MARKUP, "broken.pdf": "%PDF-1.4 cut off"})
    corpus = Corpus(folder)
    corpus.sync(folder / "docs")
    with open_instance(corpus.project) as instance:
        yield SimpleNamespace(corpus=corpus, instance=instance, daemon=Played(folder, instance))


def shown(instance, asset):
    metadata = instance.get_latest_materialization_event(dg.AssetKey(asset)).asset_materialization.metadata
    return {name: entry.value for name, entry in metadata.items()}


def verdicts(result):
    return {check.check_name: check.passed for check in result.get_asset_check_evaluations()}


def test_a_partition_shows_its_counts_its_failures_and_a_preview_that_stays_text(synced):
    parsed = shown(synced.instance, "parsed_documents")

    assert (parsed["rows"], parsed["files_done"], parsed["files_reused"], parsed["files_failed"]) == (4, 4, 0, 1)
    assert isinstance(parsed["seconds"], float)
    assert r"docs\/broken\.pdf" in parsed["failures"]
    assert "Shelf 1" in parsed["preview"]
    assert "![x](" not in parsed["preview"]


def test_a_run_that_finds_its_work_done_shows_none(synced):
    result = synced.daemon.materialize(["vector_rows"], "shard-00000")

    counts = result.get_asset_materialization_events()[0].materialization.metadata
    assert (counts["embedded"].value, counts["files_done"].value, counts["files_reused"].value) == (0, 0, 3)


def test_each_stage_describes_its_columns_and_where_they_come_from(synced):
    specs = {spec.key.path[-1]: spec for spec in synced.daemon.defs.resolve_all_asset_specs()}

    assert all(spec.description for spec in specs.values())
    for stage in STAGES:
        assert [column.name for column in specs[stage].metadata["dagster/column_schema"].columns] == SCHEMAS[
            stage
        ].names
    for stage in STAGES[1:]:
        for origins in specs[stage].metadata["dagster/column_lineage"].deps_by_column.values():
            assert all(origin.column_name in SCHEMAS[origin.asset_key.path[-1]].names for origin in origins)
    (origin,) = specs["vector_rows"].metadata["dagster/column_lineage"].deps_by_column["vector"]
    assert origin == dg.TableColumnDep(dg.AssetKey("enriched_chunks"), "embedded_text")


def test_a_changed_option_is_a_new_code_version_of_its_stage_and_the_index(project):
    def versions():
        return {spec.key.path[-1]: spec.code_version for spec in build_definitions(project).resolve_all_asset_specs()}

    before = versions()
    (project / "docmill.toml").write_text("[chunker]\nmax_tokens = 50")

    assert {name for name, version in versions().items() if version != before[name]} == {"chunks", "search_index"}


def test_the_command_runs_the_quick_checks_and_the_job_all_of_them(synced):
    key = dg.AssetCheckKey(dg.AssetKey("search_index"), "failure_rate")
    evaluation = synced.instance.get_latest_asset_check_evaluation_record(key).evaluation
    assert (evaluation.passed, evaluation.metadata["rate"].value) == (False, 0.25)

    found = verdicts(synced.daemon.run("check"))

    assert found == {check.__name__: check is not checks.failure_rate for check in (*checks.QUICK, *checks.THOROUGH)}


def test_the_thorough_checks_find_a_long_text_a_bad_vector_and_a_lost_row(daemon, corpus, docs):
    write(docs, notes(2))
    corpus.sync()
    store = corpus.project.store
    live = Manifest.read(store)
    rows = store.read_table(name := live.files("vector_rows")[0])
    vectors = pa.array([[float("nan")] * 384, rows["vector"][1].as_py()])
    rows = with_columns(rows, SCHEMAS["vector_rows"], vector=vectors, embedded_text=["word " * 300, "short"])
    store.write_table(name, pa.concat_tables([rows, rows.slice(1)]), store.read_notes(name))
    assert index.open_table(store, live.table).count_rows() == 2

    found = verdicts(daemon.run("check"))

    assert {name for name, passed in found.items() if not passed} == {check.__name__ for check in checks.THOROUGH}


def test_checks_follow_what_happens_with_no_run(daemon, corpus, docs, configure):
    def news():
        events = daemon.tick("housekeeping").asset_events
        for event in events:
            daemon.instance.report_runless_asset_event(event)
        return {event.check_name: event.passed for event in events}

    write(docs, notes(1))
    corpus.sync()
    assert news() == {}

    store, long_ago = corpus.project.store, "2020-01-01T00:00:00+00:00"
    store.write_json("manifest.json", store.read_json("manifest.json") | {"time": long_ago})
    store.write_json(REPORT, store.read_json(REPORT) | {"started": long_ago})
    assert news() == {"freshness": False}

    (docs / "note-0.md").unlink()
    assert not corpus.sync().run_ids
    assert news() == {"freshness": True, "held_deletes": False}
    assert news() == {}


def test_previews_can_be_switched_off(corpus, docs, configure, instance):
    configure("[dagster]\npreviews = false")
    write(docs, notes(1))

    corpus.sync(until="raw_files")

    assert "preview" not in shown(instance, "raw_files")


@pytest.mark.slow
def test_retrieval_is_checked_and_an_index_under_the_floor_is_held_back_with_a_warning(
    project, corpus, docs, configure, instance
):
    def ask(evidence):
        write(project, {"queries.jsonl": json.dumps({"query": "crates", "evidence": [{"text": evidence}]})})

    settings = '[eval]\nqueries = "queries.jsonl"\nfloor = 0.5\n'
    configure(settings)
    write(docs, notes(1))
    ask("holds the crates")
    daemon = Played(project, instance)
    assert not verdicts(daemon.run("check"))["retrieval_quality"]
    corpus.sync()
    assert verdicts(daemon.run("check"))["retrieval_quality"]

    ask("in no document")
    configure(settings + "[chunker]\nmax_tokens = 50")

    assert daemon.sync() == [("shard-00000", True), ("publish", True)]
    (warning,) = shown(instance, "search_index")["warnings"]
    assert "eval.floor" in warning
    assert corpus.status().last_sync.warnings == [warning]
