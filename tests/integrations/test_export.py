import io
import json
import os
import re

import duckdb
import pyarrow.parquet as pq
import pytest

from docmill import DocmillError

FIELDS = {"id", "source", "text", "start", "end", "page", "page_end", "headings", "place", "metadata"}


def exported(corpus, format="jsonl", **options):
    corpus.export(out := io.BytesIO(), format, **options)
    return out.getvalue().decode()


def test_a_line_is_a_chunk_and_a_span_of_its_parsed_text(synced):
    lines = [json.loads(line) for line in exported(synced).splitlines()]

    assert lines == list(synced.chunks())
    assert len(lines) == synced.status().chunks
    for line in lines:
        assert set(line) == FIELDS
        assert synced.read(line["source"]).text[line["start"] : line["end"]] == line["text"]


@pytest.mark.parametrize(
    ("options", "source"),
    [
        ({"type": "pdf"}, "pump-manual.pdf"),
        ({"path": "*.html"}, "travel-policy.html"),
        ({"where": {"author": "Ada"}}, "note.md"),
    ],
)
def test_filters_choose_the_chunks(synced, options, source):
    assert {json.loads(line)["source"] for line in exported(synced, **options).splitlines()} == {f"docs/{source}"}


def test_haystack_loads_the_lines_and_finds_by_their_vectors(synced):
    from haystack import Document
    from haystack.document_stores.in_memory import InMemoryDocumentStore

    documents = [Document.from_dict(json.loads(line)) for line in exported(synced, "haystack").splitlines()]
    (store := InMemoryDocumentStore()).write_documents(documents)
    query = "how do I undo a transaction"
    (found,) = store.embedding_retrieval(synced.project.config.embedder.query(query).tolist(), top_k=1)

    (hit,) = synced.search(query, 1, "vector")
    assert (found.id, found.content, found.meta["start"]) == (hit.id, hit.text, hit.start)
    assert all(document.sparse_embedding.indices for document in documents)
    note = next(document for document in documents if document.meta["source"] == "docs/note.md")
    assert (note.meta["page"], note.meta["metadata_page"]) == (None, "cover")


def test_duckdb_reads_the_parquet_export_and_each_stage(synced, tmp_path):
    count = synced.export(file := tmp_path / "all.parquet", "parquet")
    (db := duckdb.connect()).register("stage", synced.dataset("chunks"))

    assert db.execute("SELECT count(*), min(len(vector)) FROM read_parquet(?)", [str(file)]).fetchone() == (count, 384)
    assert db.execute("SELECT count(*) FROM stage").fetchone() == (count,)
    assert db.execute("SELECT source FROM stage WHERE metadata->>'author' = 'Ada'").fetchall() == [("docs/note.md",)]


def test_a_parquet_export_of_nothing_still_has_the_columns(synced, tmp_path):
    assert synced.export(file := tmp_path / "none.parquet", "parquet", path="nothing/") == 0
    assert set(pq.read_table(file).column_names) > FIELDS


def test_text_has_markers_and_metadata_only_on_request(synced):
    chunks = list(synced.chunks(format="pdf"))
    embedded = synced.dataset("vector_rows").to_table().to_pylist()

    assert exported(synced, "text", type="pdf") == "".join(f"{chunk['text']}\n\n" for chunk in chunks)
    assert exported(synced, "text", type="pdf", markers=True).startswith("### Doc: 0, pages:[1,1]\n# Cooling pump")
    assert exported(synced, "text", path="note.md", markers=True).startswith("### Doc: 0\n")
    assert "source: docs/note.md\n" in exported(synced, "text", path="note.md", mode="all")
    assert exported(synced, "text", path="note.md", mode="inference").startswith("author: Ada\n")
    assert all(row["embedded_text"] in exported(synced, "text", mode="embed") for row in embedded)


def test_a_file_is_replaced_or_added_to(synced, tmp_path):
    (file := tmp_path / "out.txt").write_text("old\n")
    once = exported(synced, "text", type="pdf").encode()

    synced.export(file, "text", type="pdf")
    assert file.read_bytes() == once
    synced.export(file, "text", type="pdf", append=True)
    assert file.read_bytes() == once * 2


@pytest.mark.parametrize("append", [False, True])
def test_a_failed_export_leaves_the_file_as_it_was(copied, tmp_path, append):
    os.remove(copied.status().parquet["vector_rows"][-1])
    (folder := tmp_path / "out").mkdir()
    (file := folder / "out.jsonl").write_text("old\n")

    with pytest.raises(DocmillError, match="is gone"):
        copied.export(file, append=append)

    with pytest.raises(DocmillError, match="is gone"):
        copied.export(folder / "new.jsonl", append=append)

    assert (list(folder.iterdir()), file.read_text()) == ([file], "old\n")


def test_an_export_outlives_a_sync_that_replaces_its_files(copied):
    rows = copied.chunks()
    first = next(rows)
    (copied.folder / "docs" / "员工手册.md").write_text("年假二十天。", encoding="utf-8")
    copied.sync()

    assert [first, *rows] == list(copied.chunks())


@pytest.mark.parametrize(
    ("format", "options", "message"),
    [
        ("csv", {}, "no export format"),
        ("parquet", {"append": True}, "applies to"),
        ("text", {"pth": "x"}, "no option"),
        ("text", {"mode": "embedded"}, "no export mode"),
    ],
)
def test_wrong_options_are_refused(synced, format, options, message):
    with pytest.raises(DocmillError, match=message):
        exported(synced, format, **options)


def test_the_command_writes_lines_or_one_json_value(synced, cli):
    options = ("export", "--project", synced.folder, "--type", "pdf", "--vectors")

    lines = [json.loads(line) for line in cli(*options).stdout.splitlines()]

    assert [line["id"] for line in lines] == [chunk["id"] for chunk in synced.chunks(format="pdf")]
    assert len(lines[0]["vector"]) == 384
    assert cli(*options, "--json").json == lines


def test_without_an_index_no_file_is_written(corpus, tmp_path):
    with pytest.raises(DocmillError, match="docmill sync"):
        corpus.export(tmp_path / "out.jsonl")
    assert not (tmp_path / "out.jsonl").exists()


def test_appending_to_a_file_whose_last_line_is_open_keeps_both_lines(synced, tmp_path):
    (file := tmp_path / "out.jsonl").write_text('{"mine": 1}')

    synced.export(file, append=True)

    assert [json.loads(line) for line in file.read_bytes().splitlines()] == [{"mine": 1}, *synced.chunks()]


def test_markers_count_on_across_shards(synced):
    numbers = re.findall(r"^### Doc: (\d+)", exported(synced, "text", markers=True, mode="all"), re.MULTILINE)

    assert list(map(int, numbers)) == list(range(synced.status().chunks))


def test_append_with_no_file_is_refused(synced, cli):
    result = cli("export", "--project", synced.folder, "--append")

    assert (result.returncode, result.stdout) == (2, "") and "--out" in result.stderr
