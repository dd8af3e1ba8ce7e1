"""Enrichment within real syncs. Each sync costs a second, so a test follows one project through several steps."""

import json
import shutil

import pytest
from llm_server import Fail, Say, text_of

from docmill import Corpus, DocmillError
from docmill.enrichers.base import ERROR
from docmill.store import replies

PRICES = {"prompt_price_per_million_tokens": 2, "completion_price_per_million_tokens": 10}
KEYWORDS, SUMMARY = {"use": "keywords"}, {"use": "summary"}


def saved(corpus):
    return len(corpus.project.store.names(replies.FOLDER))


def write(docs, count):
    for number in range(count):
        (docs / f"{number}.md").write_text(f"Room {number} has its own key.")


def test_enrichment_is_planned_counted_and_reaches_search(project, docs, examples, server):
    def script(request):
        pump = "pump" in text_of(request, "user")
        if "JSON" in text_of(request):
            return json.dumps({"team": "plant" if pump else "office"})
        return "zeppelin" if pump and "keywords" in text_of(request) else "Something else."

    shutil.copytree(examples, docs, dirs_exist_ok=True)
    server.script = script
    enrichers = [KEYWORDS, SUMMARY, {"use": "context"}, {"use": "extract", "keys": ["team"]}]
    corpus = Corpus(project, llm=server.table(**PRICES), enrichers=enrichers, sources=[{"path": "docs"}])

    planned = corpus.plan().estimate
    assert not server.requests and not saved(corpus)
    report = corpus.sync()

    counts = report.stages["enriched_chunks"]
    assert counts["calls"] == planned.calls == len(server.requests) == 3 * report.chunks + 4
    assert counts["prompt_tokens"] + counts["completion_tokens"] == server.tokens
    assert planned.prompt_tokens == pytest.approx(counts["prompt_tokens"], rel=0.2)
    assert counts["summary/cost"] == pytest.approx(
        (2 * counts["summary/prompt_tokens"] + 10 * counts["summary/completion_tokens"]) / 1e6, abs=1e-6
    )
    pump = {"docs/pump-manual.pdf"}
    assert {hit.source for hit in corpus.search("zeppelin", mode="keyword")} == pump
    assert {hit.source for hit in corpus.search("policy", where={"team": "plant"})} == pump
    assert all("zeppelin" not in hit.text for hit in corpus.search("zeppelin"))
    assert any("zeppelin" in text for text in corpus.dataset("vector_rows").to_table()["embedded_text"].to_pylist())


def test_an_edit_a_rename_or_another_embedder_repeats_only_calls_whose_input_changed(project, docs, server):
    sections = [f"# Part {n}\n\n" + f"Rule {n} applies to every visitor of the site. " * 12 for n in range(6)]
    (docs / "rules.md").write_text("\n\n".join(sections))
    config = {"llm": server.table(), "enrichers": [KEYWORDS, SUMMARY], "sync": {"history": 0}}
    chunks = Corpus(project, **config).sync(docs).chunks
    assert len(server.take()) == 2 * chunks > 10

    (docs / "rules.md").unlink()
    (docs / "moved.md").write_text("\n\n".join(sections).replace("Rule 3 applies", "Rule 3 applied", 1))
    corpus = Corpus(project, **config, embedder={"query_prefix": "Q: "})
    corpus.sync()

    assert ["Rule 3 applied" in text_of(request) for request in server.take()] == [True, True]
    assert saved(corpus) == 2 * chunks + 2
    replies.collect(corpus.project.store, thorough=True)
    assert saved(corpus) == 2 * chunks


def test_a_failed_chunk_is_searchable_shown_and_retried_alone(project, docs, server):
    write(docs, 3)
    fails = lambda request: "Room 1" in text_of(request) and "Summarize" in text_of(request)  # noqa: E731
    server.script = lambda request: Say("It is abo", "length") if fails(request) else "fine"
    corpus = Corpus(project, llm=server.table(), enrichers=[KEYWORDS, SUMMARY])

    report = corpus.sync(docs)

    assert (report.unenriched, report.ok, len(server.take())) == (1, False, 6)
    (hit,) = corpus.search("key", path="1.md")
    assert hit.metadata["excerpt_keywords"] == ["fine"] and hit.metadata["metadata_extraction_response"] == "It is abo"
    assert [file.source for file in corpus.status().files if "summary: The reply was cut" in file.reason] == [
        hit.source
    ]

    (docs / "0.md").unlink()
    assert corpus.sync().unenriched == 1 and not server.take()

    server.script = lambda request: "Mended zeppelin."
    assert corpus.sync(retry=True).ok
    assert [text_of(request, "assistant") for request in server.take()] == ["It is abo"]
    (hit,) = corpus.search("zeppelin", mode="keyword")
    assert hit.source == "docs/1.md" and ERROR not in hit.metadata


def test_a_sync_that_is_stopped_by_its_budget_or_a_wrong_key_resumes_with_no_call_repeated(project, docs, server):
    write(docs, 20)

    def sync(**llm):
        return Corpus(project, llm=server.table(max_tokens=20, workers=1, **llm), enrichers=[KEYWORDS]).sync(docs)

    stopped = sync(budget_tokens=900)
    assert stopped.stopped_at == "enriched_chunks" and "budget_tokens" in stopped.warnings[0]
    assert 0 < server.tokens <= 900 and stopped.stages["enriched_chunks"]["calls"] == len(server.requests)

    server.script = lambda request: Fail(401) if len(server.requests) == 15 else "fine"
    with pytest.raises(DocmillError, match="answered 401"):
        sync()

    assert sync().chunks == 20
    assert len(server.requests) == 21


def test_the_stage_is_useful_with_no_llm(project, docs, examples):
    shutil.copy(examples / "员工手册.md", docs)
    corpus = Corpus(project, enrichers=[KEYWORDS, {"use": "regex", "pattern": "(..)办公室", "key": "city"}])

    assert corpus.sync(docs).ok
    assert "员工" in "".join(corpus.search("手册", where={"city": "上海"})[0].metadata["excerpt_keywords"])
