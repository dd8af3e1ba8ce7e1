"""A failed listing deletes nothing, and a mass delete waits for confirmation."""

import os
import shutil

import pytest
from faulty import notes, states, texts, write

from docmill import Corpus


@pytest.fixture
def synced(corpus, docs):
    write(docs, notes(10) | notes(10, "sub/"))
    corpus.sync(docs)
    return corpus


def test_a_mass_delete_is_held_while_additions_go_on(synced, docs):
    shutil.rmtree(docs / "sub")
    write(docs, {"new.md": "A new page."})

    held = synced.sync()

    assert (held.added, held.removed, held.held, held.chunks, held.ok) == (1, 0, 10, 21, False)
    assert states(synced)["docs/sub/note-3.md"] == "held"
    write(docs, {f"more/{number}.md": f"Page {number}." for number in range(30)})
    assert synced.sync().held == 10
    assert synced.sync().held == 10
    confirmed = synced.sync(confirm_deletes=True)
    assert (confirmed.removed, confirmed.held, confirmed.chunks, confirmed.ok) == (10, 0, 41, True)


def test_an_empty_or_vanished_source_is_held_and_its_return_costs_nothing(synced, docs):
    docs.rename(away := docs.with_name("away"))
    vanished = synced.sync()
    docs.mkdir()
    empty = synced.sync()
    docs.rmdir()
    away.rename(docs)
    back = synced.sync()

    assert (vanished.held, vanished.chunks, empty.held, empty.chunks) == (20, 20, 20, 20)
    assert "--forget docs" in vanished.warnings[0]
    assert (back.ok, back.unchanged, back.run_ids) == (True, 20, [])


def test_a_narrowed_pattern_and_a_source_taken_out_of_the_config_are_held(project, docs):
    write(docs, notes(4) | notes(8, "sub/"))
    write(project, {"other/a.md": "Elsewhere."})
    Corpus(project, sources=[{"path": "docs"}, {"path": "other"}]).sync()

    narrowed = Corpus(project, sources=[{"path": "docs", "exclude": ["sub/"]}], chunker={"max_tokens": 90})

    assert (narrowed.sync().held, len(texts(narrowed))) == (9, 13)
    assert narrowed.sync(confirm_deletes=True).chunks == 4


def test_a_partial_listing_deletes_nothing(synced, docs, monkeypatch):
    scandir = os.scandir

    def flaky(path="."):
        if str(path).rstrip("/").endswith("sub"):
            raise OSError(5, "Input/output error")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", flaky)
    (docs / "note-0.md").unlink()

    report = synced.sync()
    confirmed = synced.sync(confirm_deletes=True)

    assert (report.removed, report.held) == (0, 11)
    assert report.warnings[0].startswith("docs/sub/ could not be listed: Input/output error.")
    assert (confirmed.removed, confirmed.held) == (1, 10)


def test_deleting_a_few_files_of_a_small_folder_just_works(corpus, docs):
    write(docs, notes(4))
    corpus.sync(docs)

    for number in range(3):
        (docs / f"note-{number}.md").unlink()

    assert (corpus.sync().removed, list(texts(corpus))) == (3, ["docs/note-3.md"])


def test_naming_another_source_drops_nothing_and_doubles_nothing(corpus, project, docs, tmp_path):
    write(docs, {"a.md": "Alpha.", "sub/b.md": "Beta."})
    write(tmp_path, {"elsewhere/docs/c.md": "Gamma.", "d.md": "Delta."})
    corpus.sync(docs / "sub")

    corpus.sync(docs, docs / "a.md", tmp_path / "elsewhere/docs", tmp_path / "d.md")

    assert set(texts(corpus)) == {"sub/b.md", "docs/a.md", "docs-2/c.md", "d.md"}
    report = corpus.sync(forget=["docs-2"])
    assert (report.removed, report.held) == (1, 0)


def test_files_that_were_never_published_are_not_held_and_so_published(project, docs):
    write(docs, notes(1) | notes(7, "hr/"))
    Corpus(project, sources=[{"path": "docs"}]).sync(until="raw_files")

    report = Corpus(project, sources=[{"path": "docs", "exclude": ["hr/"]}]).sync()

    assert (report.added, report.held, report.parsed) == (1, 0, 1)


@pytest.mark.parametrize("lost", ["inventory.json", "inventory/*"])
def test_a_lost_inventory_does_not_carry_out_held_deletes(synced, docs, lost):
    shutil.rmtree(docs / "sub")
    next((synced.folder / ".docmill").glob(lost)).unlink()

    report = synced.sync()

    assert (report.held, report.failed, report.chunks, report.embedded) == (10, 0, 20, 0)
