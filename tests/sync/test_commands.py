"""plan, lineage, verify, history, rollback, purge and watch."""

import os
import queue
import shutil
import struct
import threading

import pytest
from faulty import Picky, notes, states, stored_bytes, table, texts, write

from docmill import Corpus, DocmillError
from docmill.sources import local


def test_plan_says_what_a_sync_then_does_and_changes_nothing(corpus, project, docs):
    write(docs, notes(4))
    assert (corpus.plan(docs).estimate.embedded, (project / ".docmill").exists()) == (4, False)
    corpus.sync(docs)
    write(docs, {"note-0.md": "Edited.", "new.md": "Added."})
    (docs / "note-1.md").rename(docs / "moved.md")
    (docs / "note-2.md").unlink()
    os.utime(docs / "note-3.md", (1, 1))
    before = dict(stored_bytes(project))

    plan = corpus.plan()

    assert dict(stored_bytes(project)) == before
    assert {change.source: (change.action, change.why) for change in plan.files} == {
        "docs/new.md": ("add", "new"),
        "docs/moved.md": ("add", "renamed from docs/note-1.md"),
        "docs/note-0.md": ("change", "its content changed"),
        "docs/note-1.md": ("remove", "renamed to docs/moved.md"),
        "docs/note-2.md": ("remove", "gone from its source"),
    }
    report = corpus.sync()
    assert (plan.estimate.parsed, plan.estimate.embedded) == (report.parsed, report.embedded) == (2, 2)
    assert (corpus.plan().files, corpus.plan().stages) == ([], {})


def test_plan_names_the_option_or_the_upgrade_and_the_price(corpus, project, docs, monkeypatch):
    write(docs, notes(2))
    corpus.sync(docs)

    priced = Corpus(project, embedder={"passage_prefix": "p: ", "price_per_million_tokens": 1e6}).plan()
    option = Corpus(project, chunker={"max_tokens": 99}).plan()
    monkeypatch.setattr("docmill.component.installed_version", lambda package: "99")
    upgrade = Corpus(project).plan()

    assert priced.estimate.cost == priced.estimate.embedding_tokens > 20
    assert list(option.stages) == ["chunks", "enriched_chunks", "vector_rows", "search_index"]
    assert option.stages["chunks"] == ["chunker.max_tokens was 200 and is 99"]
    assert any(why.startswith("an upgrade of liteparse") for why in upgrade.stages["parsed_documents"])


def test_lineage_follows_a_file_or_says_why_it_is_missing(project, docs, tmp_path):
    corpus = Corpus(project, sources=[{"path": "docs", "exclude": ["drafts/"]}], readers=[Picky()])
    write(docs, {"a.md": "# Tides\n\nHigh at **noon**.", "bad.note": "BROKEN", "drafts/b.md": "No.", ".c.md": "No."})
    (run_id,) = corpus.sync().run_ids
    write(tmp_path, {"outside.md": "No.", "project/docs/late.md": "No."})

    found = corpus.lineage("a.md")

    assert [(step.rows, step.run_id) for step in found.steps] == [(1, run_id)] * 5
    assert found.steps[1].recipe["reader"]["component"] == "MarkdownReader"
    assert found.chunks[0]["embedded_text"].split() == ["Tides", "High", "at", "noon."]
    assert corpus.lineage(found.chunks[0]["id"]) == corpus.lineage(docs / "a.md") == found
    reasons = {"bad.note": "is broken", "drafts/b.md": "`exclude`", ".c.md": "hidden", "late.md": "did not list"}
    for name, reason in {**reasons, tmp_path / "outside.md": "not a file within any source"}.items():
        assert reason in corpus.lineage(docs / name).reason
    write(docs, {"a.md": "Edited."})
    assert corpus.lineage("a.md").state == "out_of_date"
    with pytest.raises(DocmillError, match="No file or chunk"):
        corpus.lineage("nothing.md")


def flip_a_byte(path, at):
    data = bytearray(path.read_bytes())
    data[at(data)] ^= 0x55
    path.write_bytes(data)


def test_verify_finds_and_repairs_what_a_sync_cannot_see(corpus, docs, monkeypatch):
    listed = local._listed
    monkeypatch.setattr(local, "_listed", lambda *file: listed(*file)._replace(stamp="same", settled=True))
    write(docs, notes(3))
    corpus.sync(docs)
    assert corpus.verify().ok
    state = corpus.folder / ".docmill"
    write(docs, {"note-0.md": "Edited behind its stamp."})
    flip_a_byte(next((state / "chunks").iterdir()), lambda data: 60)
    flip_a_byte(next(state.glob("index/*.lance/data/*")), lambda data: data.index(b"Shelf 2"))
    assert corpus.sync().run_ids == []

    found, repaired = corpus.verify(), corpus.verify(repair=True)

    assert (len(found.sources), len(found.parquet), len(found.index)) == (1, 1, 1)
    assert (repaired.ok, repaired.repaired) == (True, sorted(found.faults))
    assert texts(corpus)["docs/note-0.md"] == "Edited behind its stamp."


@pytest.mark.parametrize("lost", ["inventory", "parsed_documents", "vector_rows"])
def test_a_lost_parquet_file_is_made_anew(corpus, docs, lost):
    write(docs, notes(3))
    corpus.sync(docs)
    before = table(corpus)

    shutil.rmtree(corpus.folder / ".docmill" / lost)

    assert (corpus.verify().ok, corpus.verify(repair=True).ok, table(corpus)) == (False, True, before)


def test_rollback_returns_to_each_kept_state_and_holds_scheduled_syncs(project, docs):
    corpus, seen = Corpus(project, sync={"history": 3}), []
    for files in (notes(3), {"note-0.md": "Second."}, {"new.md": "Third."}, {"note-0.md": "Fourth."}):
        write(docs, files)
        corpus.sync(docs)
        seen.append(table(corpus))
    hits = corpus.search("crates", mode="vector")
    corpus = Corpus(project, sync={"history": 3}, embedder={"passage_prefix": "p: ", "query_prefix": "q: "})
    corpus.sync()
    newest = table(corpus)
    assert [state.number for state in corpus.history()] == [2, 3, 4, 5]

    corpus.rollback()
    assert (table(corpus), corpus.search("crates", mode="vector")) == (seen[3], hits)
    corpus.rollback(2)
    assert table(corpus) == seen[1]
    with pytest.raises(DocmillError, match="since the last rollback"):
        corpus.sync(scheduled=True)
    with pytest.raises(DocmillError, match="State 1 is not"):
        corpus.rollback(1)

    assert (corpus.sync().embedded, table(corpus), corpus.sync(scheduled=True).ok) == (0, newest, True)
    corpus.rollback()
    assert table(corpus) == seen[1]


def test_purge_erases_every_version_keeps_the_file_out_and_names_copies(corpus, docs):
    write(docs, {"draft.md": "The zorblax salary is ninety.", **notes(2)})
    corpus.sync(docs)
    (docs / "draft.md").rename(docs / "pay.md")
    corpus.sync()
    write(docs, {"pay.md": "The zorblax salary is eighty.", "twin/note-0.md": notes(1)["note-0.md"]})
    corpus.sync()
    vector = next(
        row["vector"] for row in corpus.dataset("vector_rows").to_table().to_pylist() if "zorb" in row["text"]
    )

    result = corpus.purge(docs / "pay.md")

    traces = (b"zorblax", struct.pack("<4f", *vector[:4]), str(vector[0]).encode())
    assert (result.erased, result.chunks, result.copies) == (["docs/draft.md", "docs/pay.md"], 1, [])
    assert [path for path, data in stored_bytes(corpus.folder / ".docmill") if any(t in data for t in traces)] == []
    assert (corpus.verify().ok, set(states(corpus).values())) == (True, {"indexed"})
    corpus.rollback(1)
    assert list(texts(corpus)) == ["docs/note-0.md", "docs/note-1.md"]
    assert (corpus.sync().chunks, "purged" in corpus.lineage("docs/pay.md").reason) == (3, True)
    assert corpus.purge("twin").copies == ["docs/note-0.md"]
    corpus.unpurge("pay.md")
    assert (corpus.sync().added, "docs/pay.md" in texts(corpus)) == (1, True)


def test_watch_follows_saves_bursts_and_a_bad_config(corpus, project, docs):
    def until(wanted):
        while not wanted(outcome := outcomes.get(timeout=120)):
            pass
        return outcome

    write(docs, notes(1))
    outcomes, stop = queue.Queue(), threading.Event()
    watcher = threading.Thread(target=lambda: [outcomes.put(outcome) for outcome in corpus.watch(docs, stop=stop)])
    watcher.start()
    try:
        assert until(bool).added == 1
        write(docs, {".note-0.md.swp": "Saved by rename."})
        (docs / "note-0.md").rename(docs / "note-0.md~")
        (docs / ".note-0.md.swp").rename(docs / "note-0.md")
        until(lambda _: texts(corpus) == {"docs/note-0.md": "Saved by rename."})
        write(project, {"docmill.toml": "[chunker]\nmax_token = 5"})
        assert "max_tokens" in str(until(lambda outcome: isinstance(outcome, DocmillError)))
        write(project, {"docmill.toml": ""})
        write(docs, notes(30, "burst/deep/"))
        assert until(lambda outcome: getattr(outcome, "chunks", 0) == 31).ok
    finally:
        stop.set()
        watcher.join()


def test_purge_finds_a_file_under_nested_sources_and_keeps_it_out_when_it_moves(project, docs):
    corpus = Corpus(project, sources=[{"path": "docs", "exclude": ["hr/"]}, {"path": "docs/hr"}])
    write(docs, {"hr/pay.md": "Ninety.", "hr/leave.md": "Thirty.", "a.md": "Alpha."})
    corpus.sync()

    assert corpus.purge(docs / "hr/pay.md").erased == ["hr/pay.md"]
    (docs / "hr/pay.md").rename(docs / "moved.md")
    corpus.sync()

    assert (states(corpus)["docs/moved.md"], list(texts(corpus))) == ("skipped", ["docs/a.md", "hr/leave.md"])
    corpus.unpurge("hr/pay.md")
    assert corpus.sync().added == 1
    assert corpus.purge(docs).erased == ["docs/a.md", "docs/moved.md", "hr/leave.md"]


def test_purge_spares_files_that_only_began_from_the_same_template(corpus, docs):
    write(docs, dict.fromkeys(["a.md", "b.md", "c.md"], "Fill me in."))
    corpus.sync(docs)
    write(docs, {"a.md": "Alpha.", "b.md": "Beta.", "c.md": "Gamma."})
    corpus.sync()
    (docs / "b.md").unlink()
    corpus.sync()

    result = corpus.purge("docs/a.md")
    corpus.rollback(2)

    assert (result.erased, result.copies) == (["docs/a.md"], [])
    assert texts(corpus) == {"docs/b.md": "Beta.", "docs/c.md": "Gamma."}


def test_a_touch_is_no_new_state_and_a_rolled_back_table_can_be_repaired(corpus, docs):
    for text in ("First.", "Second."):
        write(docs, {"a.md": text})
        corpus.sync(docs)
    for year_2286_and_on in (1e10, 2e10):
        os.utime(docs / "a.md", (year_2286_and_on,) * 2)
        assert corpus.sync().unchanged == 1

    corpus.rollback()
    shutil.rmtree(corpus.folder / ".docmill/index")

    assert (corpus.verify(repair=True).index, texts(corpus)) == ([], {"docs/a.md": "First."})
    assert corpus.status().paused
