"""Whatever happened before, the next sync leaves the index equal to a fresh build."""

import errno
import os
import random
import shutil
import subprocess
import sys
import threading
from contextlib import suppress
from itertools import count

import faulty
import pytest
from faulty import Flaky, Picky, notes, table, texts, write

from docmill import Corpus, DocmillError

WORDS = ["barge", "lock", "weir", "tide", "rope", "mast", "keel", "buoy", "quay", "dock", "sail", "helm"]


class Crash(BaseException):
    pass


def fail_at(step, error, monkeypatch):
    """Every file of the state is made durable by one fsync, so the n-th of those is the n-th write step."""
    steps, fsync = count(), os.fsync

    def failing(descriptor):
        if next(steps) >= step:
            raise error
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", failing)


@pytest.mark.parametrize("seed", [1, pytest.param(2, marks=pytest.mark.slow), pytest.param(3, marks=pytest.mark.slow)])
def test_any_mix_of_changes_and_crashes_converges(project, docs, tmp_path, monkeypatch, seed):
    chance = random.Random(seed)
    options = {"readers": [Picky()], "sync": {"shard_files": 4, "history": 2}}

    def path():
        return docs / f"{chance.choice(WORDS[:8])}.{chance.choice(['md', 'note'])}"

    def text():
        return "\n\n".join(" ".join(chance.choices(WORDS, k=25)) + "." for _ in range(chance.randint(0, 3)))

    def existing():
        return chance.choice(sorted(docs.iterdir()))

    changes = [
        lambda: path().write_text(text()),
        lambda: path().write_text(text()),
        lambda: existing().write_text(text()),
        lambda: existing().rename(path()),
        lambda: path().write_bytes(existing().read_bytes()),
        lambda: len(list(docs.iterdir())) > 2 and existing().unlink(),
        lambda: path().write_text("BROKEN"),
        lambda: options.update(chunker={"max_tokens": chance.choice([30, 60])}),
    ]
    write(docs, {"a.md": text(), "b.note": text(), "c.md": text()})
    Corpus(project, **options).sync(docs)
    for _ in range(12):
        for change in chance.choices(changes, k=3):
            change()
        corpus, before = Corpus(project, **options), texts(Corpus(project))
        with monkeypatch.context() as patch, suppress(Crash, DocmillError):
            if chance.random() < 0.5:
                fail_at(chance.randrange(16), chance.choice([Crash(), OSError(errno.ENOSPC, "No space")]), patch)
            corpus.sync(confirm_deletes=True)
            wanted = {f"docs/{file.name}": file.read_text().split() for file in docs.iterdir()}
            for source, words in wanted.items():
                if words == ["BROKEN"] and source.endswith(".note"):
                    wanted[source] = before.get(source, "").split()
            assert {s: t.split() for s, t in texts(corpus).items()} == {
                s: words for s, words in wanted.items() if words
            }
        if chance.random() < 0.2 and len(corpus.history()) > 1:
            corpus.rollback()

    for file in docs.iterdir():
        if file.read_text() == "BROKEN":
            file.write_text("Mended.")
    corpus.sync(confirm_deletes=True)
    (fresh := Corpus(tmp_path / "fresh", **options)).sync(docs)
    assert table(corpus) == table(fresh)
    assert corpus.verify().faults == []


KILLED = """
import os, sys
from docmill import Corpus
from lancedb.table import LanceTable

left = int(sys.argv[1])

def step():
    global left
    if (left := left - 1) < 0:
        os.kill(os.getpid(), 9)

def audit(event, arguments):
    if event in ("os.rename", "os.remove", "shutil.rmtree") and ".docmill" in (path := str(arguments[0])):
        if "dagster" not in path and os.path.exists(path):
            step()

for name in ("add", "delete", "create_index"):
    setattr(LanceTable, name, lambda *a, write=getattr(LanceTable, name), **k: (write(*a, **k), step())[0])
sys.addaudithook(audit)
Corpus(".").sync()
"""


@pytest.mark.slow
def test_a_kill_at_each_write_step_loses_nothing(corpus, docs, tmp_path):
    write(docs, notes(30))
    corpus.sync(docs)
    old = table(corpus)
    write(docs, {"note-0.md": "Edited.", "new.md": "Added."})
    (docs / "note-1.md").unlink()
    (fresh := Corpus(tmp_path / "fresh")).sync(docs)
    new = table(fresh)

    for step in count():
        copy = Corpus(shutil.copytree(corpus.folder, tmp_path / f"killed-{step}"))
        status = subprocess.run([sys.executable, "-c", KILLED, str(step)], cwd=copy.folder, timeout=300).returncode
        assert table(copy) in (old, new)
        if status == 0:
            break
        assert status == -9
        copy.sync()
        assert (table(copy), copy.verify().faults, len(copy.history())) == (new, [], 2)
    assert step > 15


def test_a_full_disk_stops_the_sync_with_its_cause_and_keeps_the_index(corpus, docs, monkeypatch):
    write(docs, notes(2))
    corpus.sync(docs)
    before = table(corpus)
    write(docs, {"note-0.md": "Edited."})

    with monkeypatch.context() as patch, pytest.raises(DocmillError, match="No space left"):
        fail_at(3, OSError(errno.ENOSPC, "No space left on device"), patch)
        corpus.sync()

    assert table(corpus) == before
    assert not list(corpus.folder.rglob("*.tmp"))
    assert (corpus.sync().failed, texts(corpus)["docs/note-0.md"]) == (0, "Edited.")


def test_an_outage_fails_no_file_and_the_next_sync_embeds_only_the_rest(project, docs, monkeypatch):
    corpus = Corpus(project, embedder=Flaky())
    write(docs, notes(10))

    with monkeypatch.context() as patch, pytest.raises(DocmillError, match="server is down"):
        patch.setattr(faulty, "UP_FOR", [3])
        corpus.sync(docs)
    report = corpus.sync()

    assert (report.added, report.failed, report.parsed, report.embedded) == (10, 0, 0, 4)


def test_another_embedder_goes_live_only_when_its_table_is_whole(project, docs, monkeypatch):
    monkeypatch.setattr("etl_assets.dispatch.EARLY_SECONDS", -1)
    write(docs, notes(4))
    (old := Corpus(project, sync={"shard_files": 2})).sync(docs)
    before, hits = table(old), old.search("crates of week 3", mode="vector")
    new = Corpus(project, embedder=Flaky(query_prefix="q: ", passage_prefix="p: "))

    with monkeypatch.context() as patch, pytest.raises(DocmillError):
        patch.setattr(faulty, "UP_FOR", [1])
        new.sync()

    assert (table(new), new.search("crates of week 3", mode="vector")) == (before, hits)
    assert new.sync().embedded == 2
    assert all(row["vector"] != other["vector"] for row, other in zip(table(new), before, strict=True))


@pytest.mark.parametrize("damage", ["dropped", "cut short", "written to"])
def test_a_damaged_table_is_rebuilt_with_no_model_call(corpus, docs, damage):
    import lancedb

    write(docs, notes(3))
    corpus.sync(docs)
    before = table(corpus)
    (folder,) = (corpus.folder / ".docmill/index").glob("*.lance")

    if damage == "dropped":
        shutil.rmtree(folder)
    elif damage == "cut short":
        next((folder / "data").iterdir()).write_bytes(b"junk")
    else:
        lancedb.connect(folder.parent).open_table(folder.stem).delete("true")
    report = corpus.sync()

    assert (report.parsed, report.embedded, report.unchanged, len(report.run_ids)) == (0, 0, 3, 1)
    assert (table(corpus), corpus.verify().faults, len(corpus.history())) == (before, [], 1)


def test_two_syncs_at_once_do_the_work_once(cli, corpus, docs):
    write(docs, notes(5))
    results = []
    threads = [threading.Thread(target=lambda: results.append(cli("sync", "docs", "--json"))) for _ in range(2)]

    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()

    assert sorted((result.returncode, result.json["embedded"]) for result in results) == [(0, 0), (0, 5)]
    assert len(table(corpus)) == 5


def test_a_searcher_sees_a_files_old_rows_or_its_new_ones(corpus, docs):
    def edition(number):
        parts = (f"# Part {part}\n\n" + f"Edition{number} of the tide table. " * 20 for part in range(2 + number % 2))
        write(docs, {"tides.md": "\n\n".join(parts), **notes(20)})
        corpus.sync(docs)
        return frozenset(chunk["text"] for chunk in corpus.chunks(path=["tides.md"]))

    def search():
        while not done.is_set():
            try:
                seen.add(frozenset(hit.text for hit in Corpus(corpus.folder).search("tide", 50, "keyword")))
            except Exception as error:
                seen.add(error)

    editions, seen, done = {edition(0)}, set(), threading.Event()
    (searcher := threading.Thread(target=search)).start()
    try:
        editions.update(edition(number) for number in range(1, 4))
    finally:
        done.set()
        searcher.join()

    assert len(seen) > 1
    assert seen <= editions
