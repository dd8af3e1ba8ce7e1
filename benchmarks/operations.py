"""What users do with a project, through Python, the command line and Dagster. features.py prints the times.

The embedder only hashes, so that the times are those of all that is not the model.
"""

import json
import os
import shutil
import sys
import time
from functools import cache, cached_property, partial
from pathlib import Path
from unittest.mock import patch

import corpus
import lancedb
import numpy as np
import pyarrow.parquet as pq
from measure import DOCMILL, WORK, append
from timing import Timing, process, seconds, warm

from docmill import Corpus
from docmill.query.rerank import DEPTH, load_reranker
from docmill.store.inventory import Inventory
from etl_assets.instance import home

QUERY = "merge two branches"


@cache
class Notes:
    """A synced project of small files. The parts share one of each size."""

    def __init__(self, count):
        self.top = WORK / f"features-{count}"
        shutil.rmtree(self.top, ignore_errors=True)
        corpus.notes(source := self.top / "notes", count)
        self.files, self.out, self.queries = sorted(source.rglob("*.md")), self.top / "out", self.top / "queries.jsonl"
        self.name = self.files[-1].relative_to(self.top).as_posix()
        self.questions = {note.name: note.read_text() for note in self.files[:: count // 20]}
        lines = ({"query": query, "evidence": [{"doc": name}]} for name, query in self.questions.items())
        self.queries.write_text("\n".join(map(json.dumps, lines)))
        self.corpus = self.project("project")
        time.sleep(2)  # A file this new is hashed again by every sync.
        self.first_sync = self.command("first sync", "sync")

    def project(self, name):
        (folder := self.top / name).mkdir()
        for module in ("scale.py", "corpus.py", "measure.py"):
            shutil.copy(Path(__file__).with_name(module), folder)
        (folder / "docmill.toml").write_text('[[sources]]\npath = "../notes"\n[embedder]\nuse = "scale:Trivial"')
        return Corpus(folder)

    def command(self, label, *arguments):
        return process(label, DOCMILL, "--project", self.corpus.folder, *arguments)

    def stored(self, *columns):
        return self.corpus.dataset("vector_rows").to_table(list(columns) or None)

    @cached_property
    def table(self):
        lance = next(self.corpus.folder.rglob("*.lance"))
        return lancedb.connect(lance.parent).open_table(lance.stem)

    def bare_search(self, query=QUERY):
        self.table.search(np.ones(384, np.float32), "vector").limit(10).to_arrow()
        self.table.search(query, query_type="fts").limit(10).to_arrow()


def python(count):
    notes = Notes(count)
    project, files, out, stored = notes.corpus, notes.files, notes.out, notes.stored

    def bare_lines(*more):
        rows = stored("id", "text", "source", "start", "end", "headings", "metadata", *more).to_pylist()
        out.write_text("\n".join(map(json.dumps, rows)))

    def read_all():
        return stored(), notes.table.to_arrow(), [*map(Path.read_bytes, files)]

    for label, options in (
        ("", {}),
        (", by path", {"path": "00000/"}),
        (", by a path that all match", {"path": "*.md"}),
        (", by format", {"format": "md"}),
        (", by metadata", {"where": {"file_name": files[7].name}}),
    ):
        yield warm(f"search{label}", partial(project.search, QUERY, **options), "LanceDB", notes.bare_search, 5)
    yield warm("ask, no LLM", partial(project.ask, QUERY), "LanceDB", notes.bare_search, 5)
    yield warm("plan", project.plan, "stat", lambda: [path.stat() for path in (notes.top / "notes").rglob("*")])
    yield warm("status", project.status)
    yield warm("lineage", partial(project.lineage, notes.name))
    yield warm("read", partial(project.read, notes.name))
    yield warm("documents", lambda: list(project.documents()), "pyarrow", lambda: stored("source").to_pylist())
    yield warm("verify", project.verify, "read all", read_all)
    searches = notes.bare_search, notes.questions.values()
    yield warm("eval, 20 queries", partial(project.eval, notes.queries), "LanceDB", lambda: list(map(*searches)))
    for kind, library, bare in (
        ("jsonl", "pyarrow, json", bare_lines),
        ("haystack", "pyarrow, json", partial(bare_lines, "vector")),
        ("text", "pyarrow", lambda: out.write_text("\n".join(stored("text")["text"].to_pylist()))),
        ("parquet", "pyarrow", lambda: pq.write_table(stored(), out, compression="zstd")),
    ):
        yield Timing(f"export {kind}", seconds(project.export, out, kind), library, seconds(bare))
    append(files[1], "Edited.")
    project.sync()
    yield Timing("rollback", seconds(project.rollback))
    yield Timing("purge", seconds(project.purge, files[1]))
    project.sync()
    del notes.table


def commands(count):
    notes = Notes(count)
    yield notes.first_sync
    append(notes.files[2], "Edited.")
    time.sleep(2)
    for label, *arguments in (
        ("sync, one edit", "sync"),
        ("sync, no change", "sync"),
        ("--help", "--help"),
        ("search", "search", QUERY),
        ("ask, no LLM", "ask", QUERY),
        ("parse, every file", "parse", notes.top / "notes"),
        ("chunk, one file", "chunk", notes.files[0]),
        ("plan", "plan"),
        ("status", "status"),
        ("history", "history"),
        ("lineage", "lineage", notes.name),
        ("lineage --html", "lineage", notes.name, "--html", notes.out),
        ("verify", "verify"),
        ("eval, 20 queries", "eval", notes.queries),
        *(
            (f"export {kind}", "export", "--format", kind, "--out", notes.out)
            for kind in ("jsonl", "haystack", "text", "parquet")
        ),
        ("rollback", "rollback"),
        ("purge", "purge", notes.files[2]),
    ):
        yield notes.command(label, *arguments)


def dagster(count):
    """A process for each run, as the daemon launches them, but with none of its waits between."""
    notes = Notes(count)
    project = notes.project("runs").project

    def run(job, tags=None):
        with patch.dict(os.environ, DAGSTER_HOME=str(home(project)), DOCMILL_PROJECT=str(project.folder)):
            command = "-m", "dagster", "job", "execute", "-m", "etl_assets.definitions", "-j", job
            return process(job, sys.executable, *command, "--tags", json.dumps(tags or {}), cwd=project.folder)

    runs = [run("sync")]
    runs += [run("build_shard", {"dagster/partition": shard}) for shard in Inventory.read(project.store).shards]
    runs.append(run("publish"))
    assert Corpus(project.folder).status().chunks == count
    total, peak = sum(one.seconds for one in runs), max(one.megabytes for one in runs)
    yield Timing("first sync and all checks", total, "docmill sync", notes.first_sync.seconds, peak)
    verified = process("", DOCMILL, "--project", project.folder, "verify")
    yield run("check")._replace(beside="docmill verify", bare=verified.seconds)


def rerank(count):
    notes = Notes(count)
    encoder = load_reranker(notes.corpus.project.config.search.reranker)
    pairs = [(QUERY, hit.text) for hit in notes.corpus.search(QUERY, DEPTH)]
    ours = partial(notes.corpus.search, QUERY, rerank=True)
    yield warm("search", ours, "LanceDB, CrossEncoder", lambda: (notes.bare_search(), encoder.predict(pairs)), 5)
    yield notes.command("search, as a command", "search", QUERY, "--rerank")
