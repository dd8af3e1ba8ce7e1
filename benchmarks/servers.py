"""The features that talk to another process or store, each set up here. features.py prints the times."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

import psutil
import samples
from measure import DOCMILL
from operations import QUERY, Notes
from timing import Timing, seconds, warm

from docmill import Corpus
from docmill.chunkers import StructureChunker
from docmill.embedders.onnx import OnnxEmbedder
from docmill.enrichers import ContextEnricher, ExtractEnricher, KeywordsEnricher, SummaryEnricher
from docmill.enrichers.run import enrich
from docmill.llm.options import LLM
from docmill.stages import write
from docmill.stages.pipeline import Pipeline

ROOT = Path(__file__).resolve().parents[1]
sys.path += [str(ROOT / "tests"), str(ROOT / "examples" / "plugins")]

PROGRAMS = Path(os.environ.get("SERVERS", "/tmp/docmill-servers"), "bin")
WORKERS = 4
COLUMNS = ["id", "file_id", "fingerprint", "source", "text", "start", "end", "headings", "place", "metadata", "vector"]


def answer(pipe):
    from llm_server import LLMServer

    with LLMServer(lambda asked: '{"topic": "git"}' if "response_format" in asked else "a, b", checked=False) as server:
        pipe.send(server.url)
        pipe.recv()


def enrichers(count):
    from openai import OpenAI

    chunks = StructureChunker().chunk(samples.read("md", samples.file("md", count)), OnnxEmbedder().ruler())
    spawn = get_context("spawn")
    ours, theirs = spawn.Pipe()
    (server := spawn.Process(target=answer, args=[theirs], daemon=True)).start()
    llm = LLM(base_url=ours.recv(), model="scripted", workers=WORKERS)
    create = partial(OpenAI(base_url=llm.base_url, api_key="none").chat.completions.create, model=llm.model)

    def bare():
        with ThreadPoolExecutor(WORKERS) as threads:
            list(threads.map(lambda chunk: create(messages=[{"role": "user", "content": chunk.text}]), chunks))

    floor, strict = warm("", bare).seconds, {"stop_on_failure": True}
    for enricher in (
        KeywordsEnricher(**strict),
        SummaryEnricher(**strict),
        ContextEnricher(**strict),
        ExtractEnricher(keys=["topic"], per="chunk", **strict),
    ):
        enrich(chunks[:1], enricher, llm=llm)
        yield Timing(enricher.name, seconds(partial(enrich, chunks, enricher, llm=llm)), "openai", floor)
    ours.send("stop")
    server.join()


def mcp(count):
    from anyio.from_thread import start_blocking_portal
    from mcp import Client, StdioServerParameters

    notes = Notes(count)
    project = notes.corpus
    started = StdioServerParameters(command=DOCMILL, args=["mcp", "--project", str(project.folder)])
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(started)) as client:
        (server,) = (child for child in psutil.Process().children() if DOCMILL in child.cmdline())

        def call(tool, arguments):
            assert not portal.call(client.call_tool, tool, arguments).is_error

        for tool, arguments, beside, bare in (
            ("search", {"query": QUERY}, "LanceDB", notes.bare_search),
            ("read_document", {"source": notes.name}, "Corpus.read", partial(project.read, notes.name)),
            ("list_documents", {"offset": count - 10}, "Corpus.documents", lambda: list(project.documents())),
        ):
            timing = warm(tool, partial(call, tool, arguments), beside, bare, 5)
            yield timing._replace(megabytes=server.memory_info().rss / 2**20)


def written(notes, name, writer, beside, bare):
    with Pipeline(Corpus(notes.corpus.folder, writers=[writer]).project) as pipeline:
        list(pipeline.project.config.writers[0].stored())  # It imports the client.
        yield Timing(name, seconds(write.write, pipeline), beside, seconds(bare))
        yield Timing(f"{name}, finding that nothing differs", seconds(write.write, pipeline))


def pgvector(count):
    import psycopg
    from pgvector.psycopg import register_vector
    from postgres import postgres

    notes, kinds = Notes(count), [*["text"] * 5, "bigint", "bigint", "text[]", "text", "jsonb", "vector"]

    def copy():
        with psycopg.connect(url) as db:
            register_vector(db)
            columns = ", ".join(f'"{name}" {kind}' for name, kind in zip(COLUMNS, kinds, strict=True))
            db.execute(f"CREATE TABLE bare ({columns}, PRIMARY KEY (id)); CREATE INDEX ON bare (file_id)")
            with db.cursor().copy("COPY bare FROM STDIN (FORMAT BINARY)") as rows:
                rows.set_types(kinds)
                for row in notes.stored(*COLUMNS).to_pylist():
                    rows.write_row([*(row | {"metadata": json.loads(row["metadata"])}).values()])

    with patch.dict(os.environ, PATH=f"{PROGRAMS}:{os.environ['PATH']}"), postgres() as url:
        os.environ["DOCMILL_PGVECTOR_URL"] = url
        yield from written(notes, "pgvector", {"use": "pgvector"}, "COPY", copy)


def qdrant(count):
    from qdrant_client import QdrantClient, models
    from qdrant_writer import QdrantWriter

    notes = Notes(count)

    def upload():
        rows = notes.stored(*COLUMNS).to_pylist()
        with closing(QdrantClient(path=str(notes.top / "bare"))) as client:
            client.create_collection("bare", models.VectorParams(size=384, distance="Cosine"))
            client.upload_collection("bare", [row.pop("vector") for row in rows], rows)

    writer = QdrantWriter(location=str(notes.top / "qdrant"))
    yield from written(notes, "Qdrant, local mode", writer, "qdrant-client", upload)
