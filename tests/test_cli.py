"""The command line, run as a user runs it."""

import json
import os
import shutil
import subprocess
import sys

import click
import duckdb
import pytest
from faulty import notes, write

import docmill
from docmill.cli import main
from docmill.store.manifest import STAGES

HIT = {"id", "source", "text", "start", "end", "page", "page_end", "headings", "place", "metadata"}


def run(folder, *arguments, python=(), **environment):
    command = [sys.executable, *python, "-m", "docmill", "--project", folder, *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, env={**os.environ, **environment})


@pytest.fixture(scope="module")
def synced(tmp_path_factory, examples):
    folder = tmp_path_factory.mktemp("cli")
    shutil.copytree(examples, folder / "docs")
    write(folder, {"docs/escape.txt": "The klaxon \x1b]0;owned\x07 sounds."})
    return folder, run(folder, "sync", folder / "docs", "--json")


def test_sync_prints_one_json_value_and_no_noise(synced):
    report = json.loads(synced[1].stdout)

    assert (synced[1].returncode, synced[1].stderr) == (0, "")
    assert [report[key] for key in ("added", "changed", "removed", "unchanged", "failed", "parsed")] == [
        5,
        0,
        0,
        0,
        0,
        5,
    ]
    assert report["embedded"] == report["chunks"] > 5


def test_hits_are_located_spans_of_the_parsed_text(synced):
    folder = synced[0]

    (hit,) = json.loads(run(folder, "search", "what does a rattling pump mean", "-k", "1", "--json").stdout)

    assert set(hit) >= {*HIT, "score"}
    assert (hit["source"], hit["page_end"]) == ("docs/pump-manual.pdf", 2)
    assert docmill.parse(folder / hit["source"]).text[hit["start"] : hit["end"]] == hit["text"]
    assert docmill.Corpus(folder).search("年假", k=1)[0].source == "docs/员工手册.md"


def test_a_documents_control_characters_never_reach_the_terminal(synced):
    shown = run(synced[0], "search", "klaxon", "--mode", "keyword").stdout

    assert "klaxon" in shown
    assert "\x1b" not in shown


def test_export_and_duckdb_see_every_chunk(synced):
    folder, chunks = synced[0], json.loads(synced[1].stdout)["chunks"]

    lines = [json.loads(line) for line in run(folder, "export", "--format", "jsonl").stdout.splitlines()]
    parquet = json.loads(run(folder, "status", "--json").stdout)["parquet"]

    assert (len(lines), set(lines[0])) == (chunks, HIT)
    counts = [duckdb.read_parquet(parquet[stage]).count("*").fetchall()[0][0] for stage in STAGES]
    assert counts == [5, 5, chunks, chunks, chunks]


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"dagster", "lancedb", "pydantic"}),
        (["sync"], {"dagster", "lancedb", "onnxruntime", "tokenizers"}),
        (["status"], {"dagster", "lancedb"}),
        (["search", "pump"], {"dagster", "torch"}),
    ],
)
def test_commands_import_only_what_they_need(synced, arguments, unwanted):
    result = run(synced[0], *arguments, python=["-X", "importtime"])

    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert (result.returncode, "click" in imported, imported & unwanted) == (0, True, set())


def test_a_cached_model_needs_no_network(synced):
    result = run(synced[0], "search", "pump", "--mode", "vector", HF_ENDPOINT="http://127.0.0.1:9")

    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize(
    ("config", "arguments", "message"),
    [
        ("", ["sync", "nowhere"], "nowhere does not exist"),
        ("", ["sync"], "no source yet"),
        ("", ["search", "pump"], "no index"),
        ("[chunker", ["sync", "docs"], "docmill.toml: Expected ']'"),
        ("[chunker]\nmax_token = 9", ["sync", "docs"], "Did you mean `max_tokens`?"),
        ("[embeder]", ["sync", "docs"], "Did you mean `embedder`?"),
        ('[embedder]\nuse = "onxx"', ["sync", "docs"], 'Did you mean "onnx"?'),
        ("[chunker]\nmax_tokens = 800", ["sync", "docs"], "reads only 256"),
        ('[[sources]]\npath = "nowhere"', ["sync"], "does not exist"),
    ],
)
def test_a_command_that_cannot_run_says_why_in_one_line(cli, project, docs, config, arguments, message):
    write(project, {"docmill.toml": config, "docs/a.md": "Alpha."})

    result = cli(*arguments)

    assert (result.returncode, result.stdout, len(result.stderr.splitlines())) == (2, "", 1)
    assert message in result.stderr


def test_failed_files_and_held_deletes_give_status_1_and_say_what_to_do(cli, docs):
    write(docs, {**notes(1), "cut.pdf": "%PDF-1.7 and no more"})

    failed = cli("sync", "docs")
    shutil.rmtree(docs)
    held = cli("sync")

    assert (failed.returncode, held.returncode) == (1, 1)
    assert "docs/cut.pdf" in failed.stderr
    assert "docmill sync --confirm-deletes" in held.stderr


def test_parse_writes_each_file_under_its_path_and_needs_no_project(cli, project, examples):
    write(project, {"in/a/b.txt": "Beta."})

    result = cli("parse", "in", examples / "pump-manual.pdf", "--out", "out")

    assert (result.returncode, (project / "out/a/b.txt.md").read_text()) == (0, "Beta.")
    assert "# Cooling pump manual" in (project / "out/pump-manual.pdf.md").read_text()
    assert not (project / ".docmill").exists()


def test_init_writes_a_config_whose_every_line_is_valid_and_never_overwrites(cli, project):
    assert (cli("init").returncode, cli("init").returncode) == (0, 2)

    lines = (project / "docmill.toml").read_text().splitlines()
    options = [line[2:] for line in lines if line.startswith("# [") or " = " in line]
    write(project, {"docmill.toml": "\n".join(options)})
    assert docmill.Corpus(project).project.config.llm.model == "my-model"


def test_every_command_has_an_example_and_the_shell_completes_them():
    names = main.list_commands(click.Context(main))
    words = {"COMP_WORDS": "docmill sy", "COMP_CWORD": "1", "_DOCMILL_COMPLETE": "bash_complete"}

    completed = subprocess.run([sys.executable, "-m", "docmill"], env={**os.environ, **words}, capture_output=True)

    assert [name for name in names if f"docmill {name}" not in main.commands[name].help] == []
    assert b"sync" in completed.stdout
