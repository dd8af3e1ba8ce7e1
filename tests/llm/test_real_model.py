"""Against `transformers serve`. The models are tiny, so these check the protocol and the bookkeeping, not the prose.

DOCMILL_TEST_TRANSFORMERS names the `transformers` program, if it is not in this environment.
DOCMILL_TEST_VISION=1 also runs the vision model, which takes minutes.
"""

import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

import pytest
from PIL import Image, ImageDraw, ImageFont

from docmill import Corpus
from docmill.enrichers.base import ERROR

pytestmark = pytest.mark.slow
TOPIC = 'Example: {"topic": "cats"}\n\nGive the topic of this text as JSON: {{ document.text }}'


def program():
    if named := os.environ.get("DOCMILL_TEST_TRANSFORMERS"):
        return named
    own = shutil.which("transformers", path=Path(sys.executable).parent)
    if not (own and all(map(find_spec, ("torch", "fastapi", "uvicorn")))):
        pytest.skip("transformers[serving] and torch are not installed")
    return own


@contextmanager
def serving(model, folder):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    # Most CPUs are far slower in the bfloat16 that the weights come in.
    command = [program(), "serve", model, "--host", "127.0.0.1", "--port", str(port), "--dtype", "float32"]
    environment = {**os.environ, "HF_HUB_DISABLE_TELEMETRY": "1", "OMP_NUM_THREADS": "1"}
    log = folder / "server.log"
    with log.open("wb") as out, subprocess.Popen(command, stdout=out, stderr=out, env=environment) as process:
        try:
            deadline = time.monotonic() + 600
            while not is_up(port):
                assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.5)
            yield {"base_url": f"http://127.0.0.1:{port}/v1", "model": model, "temperature": 0, "timeout": 900}
        finally:
            process.kill()


def is_up(port):
    with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/health", timeout=5):
        return True
    return False


@pytest.fixture(scope="module")
def llm(tmp_path_factory):
    with serving("HuggingFaceTB/SmolLM2-135M-Instruct", tmp_path_factory.mktemp("llm")) as table:
        yield {**table, "max_tokens": 80, "workers": 2}


@pytest.fixture
def facts(docs):
    (docs / "leave.md").write_text("Staff get 25 days of paid leave each year. Managers approve leave requests.")
    (docs / "pump.md").write_text("The cooling pump stands in the cellar. Its filter is replaced every March.")
    return [{"path": "docs"}]


def test_every_enricher_runs_against_a_real_model(project, facts, llm):
    enrichers = [
        {"use": "keywords", "count": 3},
        {"use": "summary"},
        {"use": "context"},
        {"use": "extract", "prompt": TOPIC},
    ]
    corpus = Corpus(project, llm=llm, enrichers=enrichers, sources=facts)

    planned = corpus.plan().estimate
    counts = corpus.sync().stages["enriched_chunks"]

    assert planned.calls == counts["calls"] == 8
    assert planned.prompt_tokens == pytest.approx(counts["prompt_tokens"], rel=0.2)
    keys = {"keywords": "excerpt_keywords", "summary": "section_summary", "context": "context", "extract": "topic"}
    chunks = [chunk["metadata"] for chunk in corpus.chunks()]
    print(planned, counts, chunks)
    for metadata in chunks:
        for name, key in keys.items():
            assert (key in metadata) != (f"{name}: " in metadata.get(ERROR, "")), "each gives a value or a reason"
    for key in ("excerpt_keywords", "section_summary", "context"):
        assert any(key in metadata for metadata in chunks)
    succeeded = sum(key in metadata for metadata in chunks for key in keys.values())
    (project / "docs" / "leave.md").rename(project / "docs" / "holiday.md")
    assert corpus.plan().estimate.calls <= 8 - succeeded


def test_ask_streams_from_a_real_model(project, facts, llm):
    corpus = Corpus(project, llm=llm, sources=facts)
    corpus.sync()

    stream = corpus.ask_stream("How many days of paid leave do staff get?", k=1)
    pieces = [chunk.text for chunk in stream if chunk.text]
    follow_up = corpus.ask("Who approves it?", k=1, history=stream.answer.messages, steps=1)

    print(stream.answer, follow_up)
    assert len(pieces) > 1 and "".join(pieces) == stream.answer.text and "25" in stream.answer.text
    assert {citation.document.source for citation in stream.answer.citations} <= {"docs/leave.md"}
    assert follow_up.text and follow_up.usage["prompt_tokens"] > stream.answer.usage["prompt_tokens"] > 100


@pytest.mark.skipif(not os.environ.get("DOCMILL_TEST_VISION"), reason="takes minutes; set DOCMILL_TEST_VISION=1")
def test_a_real_vision_model_reads_an_image(project, docs, tmp_path):
    sign = Image.new("RGB", (480, 160), "white")
    ImageDraw.Draw(sign).text((30, 50), "Harbour closed today", "black", ImageFont.load_default(40))
    sign.save(docs / "sign.png")
    with serving("HuggingFaceTB/SmolVLM-256M-Instruct", tmp_path) as llm:
        corpus = Corpus(project, llm={**llm, "max_tokens": 100}, readers=[{"use": "vision"}])
        report = corpus.sync(docs)

    parsed = corpus.read("docs/sign.png")
    print(report.stages, parsed)
    assert report.stages["parsed_documents"]["vision/calls"] == 1 and not parsed.problems
    # OCR's blocks have boxes, so this text is the model's.
    assert "harbour closed" in parsed.text.lower() and not any(block.box for block in parsed.blocks)
