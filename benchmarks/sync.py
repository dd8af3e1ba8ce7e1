"""docmill beside LlamaIndex, LangChain and CocoIndex: sync.py [manuals|notes|other ...] [--runs 3] [--tools ...]

The peers run in their own environment, which is made on first use unless PEERS_PYTHON names its interpreter.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

import corpus
from measure import DOCMILL, WORK, append, measure, row

from docmill import Corpus

HERE = Path(__file__).parent
PEERS = ("cocoindex", "langchain", "llamaindex")
# Nothing was tuned on these.
OTHER = [
    ("r-doc-pdf", "R-lang.pdf", 1),
    ("r-doc-pdf", "R-FAQ.pdf", 1),
    ("python3.11-doc", "*.html", 40),
    ("python3.11-doc", "*.rst.txt", 25),
]
CORPORA = {
    "manuals": corpus.manuals,
    "notes": lambda folder: corpus.notes(folder, 10_000),
    "other": lambda folder: corpus.manuals(folder, OTHER),
}


def peers_python():
    if python := os.environ.get("PEERS_PYTHON"):
        return python
    if not (WORK / "peers/ready").exists():
        subprocess.run([sys.executable, "-m", "venv", WORK / "peers"], check=True)
        subprocess.run([WORK / "peers/bin/pip", "install", "-q", "-r", HERE / "peers/requirements.txt"], check=True)
        (WORK / "peers/ready").touch()
    return WORK / "peers/bin/python"


def command(tool, source, state):
    if tool in PEERS:
        return peers_python(), HERE / f"peers/with_{tool}.py", source, state
    if tool == "docmill-fp32":
        state.mkdir()
        (state / "docmill.toml").write_text('[embedder]\nweights = "fp32"')
    return DOCMILL, "sync", "--project", state, source


def edited(source):
    return sorted(path for path in source.rglob("*") if path.suffix in (".txt", ".md"))[0]


def three_syncs(tool, source, state):
    """The first, one with no change, and one after an edit."""
    shutil.rmtree(state, ignore_errors=True)
    sync, before = command(tool, source, state), edited(source).read_bytes()
    runs = [measure(*sync), measure(*sync)]
    append(edited(source), "A sentence that was not there before.")
    runs.append(measure(*sync))
    edited(source).write_bytes(before)
    time.sleep(2)
    return runs


def embedding_alone(state):
    """The floor: the same texts through the same embedder, already loaded."""
    project = Corpus(state)
    texts = list(set(project.dataset("enriched_chunks").to_table(["embedded_text"])[0].to_pylist()))
    embedder = project.project.config.embedder
    embedder.passages(texts[:8])
    started = time.perf_counter()
    embedder.passages(texts)
    return time.perf_counter() - started


def watched_edit(source, state):
    """From saving a file to the report that says its new rows are live."""
    before, seconds = edited(source).read_bytes(), []
    with subprocess.Popen(
        [DOCMILL, "sync", "--project", state, "--watch", "--json"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as watcher:
        watcher.stdout.readline()
        for number in range(5):
            time.sleep(1)
            started = time.perf_counter()
            append(edited(source), f"Watched edit number {number}.")
            assert json.loads(watcher.stdout.readline())["changed"] == 1
            seconds.append(time.perf_counter() - started)
        watcher.terminate()
    edited(source).write_bytes(before)
    return median(seconds)


def compare(name, tools, repeats):
    source = WORK / name
    if not source.exists():
        CORPORA[name](source)
    results, floors = {tool: [] for tool in tools}, []
    # In turns, so that a slow minute of the machine does not fall on one tool.
    for _ in range(repeats):
        for tool in tools:
            results[tool].append(three_syncs(tool, source, WORK / f"{name}-{tool}"))
            if tool == "docmill":
                floors.append(embedding_alone(WORK / f"{name}-docmill"))
    row(name, "first sync, s", "no change, s", "one edit, s", "peak MB")
    times = {}
    for tool, rounds in results.items():
        times[tool] = [
            median(run.seconds for run in runs) if all(run.ok for run in runs) else None
            for runs in zip(*rounds, strict=True)
        ]
        row(tool, *(seconds or "fails" for seconds in times[tool]), round(median(runs[0].megabytes for runs in rounds)))
    if peers := [times[tool] for tool in tools if tool in PEERS]:
        fastest = [min(filter(None, seconds), default=float("nan")) for seconds in zip(*peers, strict=True)]
        row(
            "fastest peer over docmill",
            *(peer / ours for peer, ours in zip(fastest, times["docmill"], strict=True)),
            "",
        )
    floor = median(floors)
    row("embedding alone; first sync over it", floor, times["docmill"][0] / floor)
    row("saved edit to searchable, with --watch", watched_edit(source, WORK / f"{name}-docmill"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", default=list(CORPORA))
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--tools", nargs="*", help="By default all peers and, on manuals, docmill-fp32.")
    arguments = parser.parse_args()
    for corpus_name in arguments.corpora:
        usual = ["docmill-fp32", *PEERS] if corpus_name == "manuals" else PEERS
        compare(corpus_name, ["docmill", *(usual if arguments.tools is None else arguments.tools)], arguments.runs)
