"""Only what changed is done again."""

import os
import shutil

import pytest
from faulty import Picky, notes, states, table, texts, write

from docmill import Corpus, DocmillError
from docmill.sources import local
from docmill.store.manifest import STAGES


def sections(*bodies):
    return "\n\n".join(f"# Part {number}\n\n{(body + ' ') * 25}" for number, body in enumerate(bodies))


def redone(report):
    return [stage for stage in STAGES if report.stages.get(stage, {}).get("files_done")]


def test_a_second_sync_does_nothing_and_writes_nothing_but_its_report(corpus, docs):
    write(docs, notes(3))
    first = corpus.sync(docs)
    before = {p: p.stat().st_mtime_ns for p in (corpus.folder / ".docmill").glob("[cpirv]*/*.parquet")}

    second = corpus.sync()

    assert (first.added, first.parsed, first.embedded, first.chunks) == (3, 3, 3, 3)
    assert (second.unchanged, second.parsed, second.embedded, second.chunks, second.run_ids) == (3, 0, 0, 3, [])
    assert all(path.stat().st_mtime_ns == time for path, time in before.items())


def test_an_edit_embeds_only_its_changed_chunks_and_a_shorter_file_loses_its_tail(corpus, docs):
    write(docs, {"long.md": sections("Apples keep well.", "Pears bruise easily.", "Plums go quickly."), **notes(2)})
    corpus.sync(docs)

    write(docs, {"long.md": sections("Apples keep well.", "Quinces need cooking.")})
    (docs / "note-1.md").unlink()
    write(docs, {"note-0.md": ""})
    report = corpus.sync()

    assert (report.changed, report.removed, report.parsed, report.embedded) == (2, 1, 2, 1)
    assert list(texts(corpus)) == ["docs/long.md"]
    assert "Plums" not in texts(corpus)["docs/long.md"]
    assert states(corpus) == {"docs/long.md": "indexed", "docs/note-0.md": "empty"}


def test_a_changed_option_redoes_its_stage_and_the_later_ones(project, docs):
    write(docs, {"a.md": sections("Apples keep well.", "Pears bruise easily."), "b.html": "<p>Plums go quickly.</p>"})
    options = {}

    def sync(**more):
        options.update(more)
        return Corpus(project, **options).sync(docs)

    sync()
    chunker = sync(chunker={"max_tokens": 60})
    embedder = sync(embedder={"query_prefix": "find: "})
    reader = sync(readers=[{"use": "html", "whole_body": True}])
    operational = sync(sync={"workers": 1})

    assert (redone(chunker), chunker.parsed) == (["chunks", "enriched_chunks", "vector_rows"], 0)
    assert redone(embedder) == ["vector_rows"]
    assert (redone(reader)[0], reader.parsed, reader.embedded) == ("parsed_documents", 1, 0)
    assert operational.run_ids == []


def test_renames_copies_and_touches_parse_and_embed_nothing(project, docs):
    corpus = Corpus(project, sync={"shard_files": 8})
    write(docs, notes(12, "old/"))
    corpus.sync(docs)

    (docs / "old").rename(docs / "new")
    shutil.copy(docs / "new/note-0.md", docs / "copy.md")
    moved = corpus.sync()
    os.utime(docs / "copy.md", (1, 1))
    (docs / "new/note-0.md").unlink()
    touched = corpus.sync()

    assert (moved.added, moved.removed, moved.held, moved.parsed, moved.embedded) == (13, 12, 0, 0, 0)
    assert len(corpus.status().parquet["chunks"]) == 2
    assert (touched.changed, touched.removed, touched.parsed, touched.embedded) == (0, 1, 0, 0)
    assert texts(corpus)["docs/copy.md"].startswith("Shelf 0")


def test_identical_files_are_parsed_once(corpus, docs):
    write(docs, {"a.md": "The same words.", "b/a.md": "The same words."})

    report = corpus.sync(docs)

    assert (report.added, report.parsed, report.embedded, report.chunks) == (2, 1, 1, 2)


def test_an_edit_within_one_clock_tick_is_seen(corpus, docs, monkeypatch):
    listed = local._listed
    monkeypatch.setattr(local, "_listed", lambda *file: listed(*file)._replace(stamp="same", settled=False))
    write(docs, {"leave.md": "Staff get 25 days."})
    corpus.sync(docs)

    write(docs, {"leave.md": "Staff get 30 days."})

    assert corpus.sync().changed == 1
    assert corpus.sync().run_ids == []


def test_an_edit_that_keeps_size_and_time_is_seen(corpus, docs, monkeypatch):
    monkeypatch.setattr(local, "TICK_NS", -1)
    write(docs, {"leave.md": "Staff get 25 days."})
    os.utime(docs / "leave.md", (1, 1))
    corpus.sync(docs)

    write(docs, {"leave.md": "Staff get 30 days."})
    os.utime(docs / "leave.md", (1, 1))

    assert corpus.sync().changed == 1


def test_a_file_that_changes_between_stages_is_never_stored_under_its_old_hash(corpus, docs):
    write(docs, {"a.md": "The first draft.", "b.md": "The first draft."})

    def edit(stage, done, more):
        if stage == "parsed_documents" and more:
            write(docs, {"a.md": "The second draft."})

    corpus.sync(docs, progress=edit)
    assert texts(corpus) == {"docs/a.md": "The second draft.", "docs/b.md": "The first draft."}

    write(docs, {"a.md": "The first draft."})
    assert corpus.sync().parsed == 0
    assert set(texts(corpus).values()) == {"The first draft."}


def test_a_project_moved_with_its_documents_has_nothing_to_redo(tmp_path):
    write(tmp_path / "here/docs", notes(2))
    Corpus(tmp_path / "here/kb").sync(tmp_path / "here/docs")

    (tmp_path / "here").rename(tmp_path / "there")
    moved = Corpus(tmp_path / "there/kb")
    report = moved.sync()

    assert (report.unchanged, report.run_ids, report.ok) == (2, [], True)
    assert moved.search("crates", k=1)[0].source.startswith("docs/")


def test_until_stops_with_that_stage_ready_and_the_next_sync_resumes(corpus, docs):
    write(docs, notes(2))

    stopped = corpus.sync(docs, until="chunks")

    assert (stopped.stopped_at, stopped.parsed, stopped.embedded) == ("chunks", 2, 0)
    assert corpus.status().last_sync == stopped
    assert corpus.dataset("chunks").count_rows() == 2
    assert set(states(corpus).values()) == {"out_of_date"}
    resumed = corpus.sync()
    assert (resumed.added, resumed.parsed, resumed.embedded, resumed.stopped_at) == (2, 0, 2, None)


def test_a_failed_file_is_set_aside_until_it_changes_or_a_retry_is_asked_for(project, docs, tmp_path):
    corpus = Corpus(project, readers=[Picky(jam=str(jam := tmp_path / "jam"))])
    write(docs, {"good.md": "Fine.", "jammed.note": "Oil the hinge.", "film.mp4": "\0\0\0\x18ftypmp42"})
    jam.touch()

    first = corpus.sync(docs)
    jam.unlink()
    write(docs, {"good.md": "Still fine."})
    second = corpus.sync()
    retried = corpus.sync(retry=True)

    assert (first.added, first.failed, first.skipped, first.ok) == (1, 1, 1, False)
    assert first.failures == {"docs/jammed.note": "The note is broken."}
    assert (second.parsed, second.failed) == (1, 1)
    assert (retried.parsed, retried.added, retried.failed, retried.ok) == (1, 1, 0, True)


def test_a_failed_update_keeps_the_last_good_version_marked_out_of_date(project, docs):
    write(docs, {"a.note": "Oil the hinge."})
    Corpus(project, readers=[Picky()]).sync(docs)

    write(docs, {"a.note": "BROKEN"})
    corpus = Corpus(project, readers=[Picky()], chunker={"max_tokens": 50})
    report = corpus.sync()

    (hit,) = corpus.search("hinge")
    assert (report.failed, hit.text, hit.metadata["out_of_date"]) == (1, "Oil the hinge.", True)
    assert states(corpus) == {"docs/a.note": "out_of_date"}
    write(docs, {"a.note": "Oil the hinge."})
    assert corpus.sync().parsed == 0
    assert "out_of_date" not in table(corpus)[0]["metadata"]


def test_a_file_that_could_not_be_opened_is_tried_again_by_itself(corpus, docs, monkeypatch):
    def refuse(root, path):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(local, "TICK_NS", -1)
    write(docs, notes(1))
    with monkeypatch.context() as locked:
        locked.setattr(local, "open_file", refuse)
        assert "Permission denied" in corpus.sync(docs).failures["docs/note-0.md"]
        assert corpus.sync().run_ids == []

    assert corpus.sync().added == 1


def test_a_file_past_the_size_limit_is_read_once_the_limit_is_raised(project, docs):
    write(docs, {"big.txt": "Small words.\n" + " " * 2**20})

    refused = Corpus(project, limits={"file_mb": 1}).sync(docs)

    assert "file_mb" in refused.failures["docs/big.txt"]
    assert Corpus(project).sync().added == 1


def test_state_of_a_newer_format_is_refused(corpus, project):
    write(project, {".docmill/format.json": '{"format": 2}'})

    with pytest.raises(DocmillError, match="format 2, from a newer docmill"):
        corpus.status()
