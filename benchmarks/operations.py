"""What users do with a synced project, through Python, the command line and MCP. features.py prints the times."""

import asyncio
import json
import shutil
import time
from functools import partial
from pathlib import Path
from statistics import median

import corpus
import lancedb
import numpy as np
import pyarrow.parquet as pq
from mcp import Client
from measure import DOCMILL, WORK, append, measure

from docmill import Corpus
from docmill.mcp import server

QUERY = "merge two branches"


def timings(count, seconds):
    """Yields each label with our seconds, the bare call's name and its seconds."""
    source, state = WORK / f"features-{count}" / "notes", WORK / f"features-{count}" / "project"
    shutil.rmtree(source.parent, ignore_errors=True)
    corpus.notes(source, count)
    state.mkdir()
    for name in ("scale.py", "corpus.py", "measure.py"):
        shutil.copy(Path(__file__).with_name(name), state)
    (state / "docmill.toml").write_text('[embedder]\nuse = "scale:Trivial"')
    notes, queries, out = sorted(source.rglob("*.md")), state / "queries.jsonl", state / "out"
    questions = [{"query": note.read_text(), "evidence": [{"doc": note.name}]} for note in notes[:: count // 20]]
    queries.write_text("\n".join(map(json.dumps, questions)))
    time.sleep(2)  # A file this new is hashed again by every sync.

    def command(*arguments):
        if not measure(DOCMILL, "--project", state, *arguments).ok:
            raise SystemExit(1)

    def once(label, call, *arguments):
        return label, (seconds(call, *arguments), "", 0)

    def warm(label, call, library="", bare=None, runs=1):
        def typical(call):
            call()
            return median(seconds(call) for _ in range(runs))

        return label, (typical(call), library, typical(bare) if bare else 0)

    yield once("CLI first sync", command, "sync", source)
    project = Corpus(state)
    lance = next(state.rglob("*.lance"))
    table, vector = lancedb.connect(lance.parent).open_table(lance.stem), np.ones(384, np.float32)

    def bare_search(query=QUERY):
        table.search(vector, "vector").limit(10).to_arrow()
        table.search(query, query_type="fts").limit(10).to_arrow()

    def stored(*columns):
        return project.dataset("vector_rows").to_table(list(columns) or None)

    def bare_lines(*more):
        rows = stored("id", "text", "source", "start", "end", "headings", "metadata", *more).to_pylist()
        out.write_text("\n".join(map(json.dumps, rows)))

    for label, options in (
        ("", {}),
        (", by path", {"path": "00003/"}),
        (", by a path that all match", {"path": "*.md"}),
        (", by format", {"format": "md"}),
        (", by metadata", {"where": {"file_name": notes[7].name}}),
    ):
        yield warm(f"search{label}", partial(project.search, QUERY, **options), "LanceDB", bare_search, 5)
    with asyncio.Runner() as loop:
        asked, answered = asyncio.Queue(), asyncio.Queue()

        async def session():
            async with Client(server(project)) as client:
                while query := await asked.get():
                    answered.put_nowait(await client.call_tool("search", {"query": query}))

        def through_mcp():
            asked.put_nowait(QUERY)
            assert not loop.run(answered.get()).is_error

        task = loop.get_loop().create_task(session())
        yield warm("MCP search", through_mcp, "LanceDB", bare_search, 5)
        asked.put_nowait("")
        loop.get_loop().run_until_complete(task)
    name = f"notes/{notes[7].relative_to(source)}"
    yield warm("ask, no LLM", partial(project.ask, QUERY), "LanceDB", bare_search, 5)
    yield warm("plan", project.plan, "stat", lambda: [path.stat() for path in source.rglob("*")])
    yield warm("status", project.status)
    yield warm("lineage", partial(project.lineage, name))
    yield warm("read", partial(project.read, name))
    yield warm("documents", lambda: list(project.documents()))
    yield warm(
        "verify", project.verify, "read all", lambda: (stored(), table.to_arrow(), [*map(Path.read_bytes, notes)])
    )
    yield warm(
        "eval, 20 queries",
        partial(project.eval, queries),
        "LanceDB",
        lambda: [bare_search(q["query"]) for q in questions],
    )
    for kind, library, bare in (
        ("jsonl", "pyarrow, json", bare_lines),
        ("haystack", "pyarrow, json", partial(bare_lines, "vector")),
        ("text", "pyarrow", lambda: out.write_text("\n".join(stored("text")["text"].to_pylist()))),
        ("parquet", "pyarrow", lambda: pq.write_table(stored(), out, compression="zstd")),
    ):
        yield f"export {kind}", (seconds(project.export, out, kind), library, seconds(bare))
    for label, *arguments in (
        ("search by path", "search", QUERY, "--path", "00003/"),
        ("ask, no LLM", "ask", QUERY),
        ("plan", "plan"),
        ("status", "status"),
        ("lineage", "lineage", name),
        ("verify", "verify"),
        ("eval", "eval", queries),
        ("export jsonl", "export", "--out", out),
    ):
        yield once(f"CLI {label}", command, *arguments)
    for interface, roll_back, purge, note in (
        ("", project.rollback, project.purge, notes[1]),
        ("CLI ", partial(command, "rollback"), partial(command, "purge"), notes[2]),
    ):
        append(note, "Edited.")
        project.sync()
        yield once(f"{interface}rollback", roll_back)
        yield once(f"{interface}purge", purge, note)
