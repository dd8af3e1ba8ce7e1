import json
import os
from typing import ClassVar
from zlib import crc32

import pytest
from postgres import postgres

from docmill import Corpus, DocmillError, Embedder, Writer
from docmill.stages import mirror, write
from docmill.stages.pipeline import Pipeline

PASSWORD = "hunter2-hunter2"


class Words(Embedder):
    size: int = 8

    def embed(self, texts):
        return [[1 + crc32(f"{n}{text}".encode()) % 9 for n in range(self.size)] for text in texts]


class Listed(Writer):
    """A store in memory, with no transactions, that fails after a number of rows."""

    name: str = "one"
    stores: ClassVar[dict] = {}
    room: ClassVar[dict] = {}

    def stored(self):
        return [(row["file_id"], row["fingerprint"]) for row in self.rows]

    def count(self):
        return len(self.rows)

    def write(self, file_ids, rows):
        self.rows[:] = [row for row in self.rows if row["file_id"] not in file_ids]
        for row in rows:
            if len(self.rows) == self.room.get(self.name):
                raise ConnectionError("the store went away")
            self.rows.append(row)

    @property
    def rows(self):
        return self.stores.setdefault(self.name, [])


@pytest.fixture(autouse=True)
def _empty_stores():
    Listed.stores.clear()
    Listed.room.clear()


def written(corpus):
    with Pipeline(corpus.project) as pipeline:
        return write.write(pipeline)


def contents(rows):
    return sorted((row["id"], row["source"], row["text"], len(row["vector"])) for row in rows)


def indexed(corpus):
    return contents(corpus.dataset("vector_rows").to_table().to_pylist())


def follows_the_index(project, docs, writer, rows):
    """Takes a store through every kind of change. `rows` reads it back."""
    corpus = Corpus(project, embedder=Words(), writers=[writer])
    for name in ("it's", "b", "c"):
        (docs / f"{name}.md").write_text(f'---\nodd: "\\0 \\\\u0000"\n---\nNotes on {name}. ' + "More words. " * 200)
    corpus.sync(docs)
    assert len(indexed(corpus)) > 3 and contents(rows()) == indexed(corpus)

    (docs / "b.md").write_text("Short now.")
    (docs / "it's.md").unlink()
    assert corpus.sync().stages["writers"]["written"] == 1
    assert contents(rows()) == indexed(corpus)

    corpus.rollback()
    assert "docs/it's.md" in {row["source"] for row in rows()} and contents(rows()) == indexed(corpus)
    corpus.purge("docs/c.md")
    assert "docs/c.md" not in {row["source"] for row in rows()}

    corpus = Corpus(project, embedder=Words(size=12), writers=[writer])
    corpus.sync()
    assert [row[1:] for row in contents(rows())] == [("docs/b.md", "Short now.", 12)]
    assert not write.is_behind(corpus.project)


def test_qdrant_follows_edits_deletes_rollbacks_purges_and_a_new_embedder(project, docs, tmp_path, example_plugins):
    from qdrant_writer import QdrantWriter

    writer = QdrantWriter(location=str(tmp_path / "qdrant"))

    def rows():
        with writer._client() as client:
            points, _ = client.scroll(writer.collection, limit=1000, with_vectors=True)
        return [{**point.payload, "vector": point.vector["dense"]} for point in points]

    follows_the_index(project, docs, writer, rows)


def test_qdrant_searches_the_sparse_column_and_spares_another_s_collection(copied, tmp_path, example_plugins):
    from qdrant_client import models
    from qdrant_writer import QdrantWriter

    from docmill.embedders.sparse import term_frequencies

    ours, theirs = (QdrantWriter(location=str(tmp_path / "qdrant"), collection=name) for name in ("ours", "theirs"))
    with theirs._client() as client:
        client.create_collection("theirs", models.VectorParams(size=2, distance="Dot"))

    with pytest.raises(DocmillError, match="theirs was not made by docmill"):
        written(Corpus(copied.folder, writers=[theirs, ours]))

    with ours._client() as client:
        query = models.SparseVector(**term_frequencies("年假").to_dict())
        assert client.query_points("ours", query, using="sparse").points[0].payload["source"] == "docs/员工手册.md"
        assert client.get_collection("theirs").config.params.vectors.size == 2


@pytest.mark.parametrize("location", ["localhost:6333", "qdrant"])
def test_qdrant_refuses_a_location_that_would_become_a_stray_folder(location, example_plugins):
    from qdrant_writer import QdrantWriter

    with pytest.raises(ValueError, match="must be a URL"):
        QdrantWriter(location=location)


def test_a_failure_in_the_middle_of_a_file_is_resumed_and_holds_up_no_other_store(copied, monkeypatch):
    monkeypatch.setattr(mirror, "BATCH", 1)
    corpus = Corpus(copied.folder, writers=[Listed(), Listed(name="two")])
    sources = [chunk["source"] for chunk in corpus.chunks()]
    whole = sources.index("docs/pump-manual.pdf")
    Listed.room["one"] = whole + 1

    with pytest.raises(DocmillError, match=r"(?s)the store went away.*next sync resumes"):
        corpus.sync()
    assert contents(Listed(name="two").rows) == indexed(corpus)
    assert write.is_behind(corpus.project) and len(write.differences(corpus.project)) == 1

    Listed.room.clear()
    assert corpus.sync().stages["writers"]["written"] == len(sources) - whole
    assert contents(Listed().rows) == indexed(corpus)


def test_a_store_that_lost_its_rows_is_noticed_and_filled_again(copied):
    corpus = Corpus(copied.folder, writers=[Listed()])
    written(corpus)
    assert not write.is_behind(corpus.project) and written(corpus) == {"written": 0, "deleted": 0}

    Listed().rows.clear()

    assert write.is_behind(corpus.project)
    written(corpus)
    assert contents(Listed().rows) == indexed(corpus)


def test_two_projects_never_delete_each_other_s_rows(copied):
    corpus = Corpus(copied.folder, writers=[Listed()])
    written(corpus)
    before = list(Listed().rows)
    (corpus.folder / ".docmill" / write.STATE).unlink()

    with pytest.raises(DocmillError, match="rows that this project did not write"):
        written(corpus)
    assert Listed().rows == before


@pytest.mark.parametrize(
    "url", [f"postgresql://me:x@{PASSWORD}@127.0.0.1/db", f"postgresql://me:{PASSWORD}%zz@127.0.0.1/db", PASSWORD]
)
def test_a_malformed_connection_string_is_never_quoted(copied, monkeypatch, url):
    monkeypatch.setenv("DOCMILL_PGVECTOR_URL", url)

    with pytest.raises(DocmillError, match="is not a connection string") as raised:
        written(Corpus(copied.folder, writers=[{"use": "pgvector"}]))
    assert PASSWORD not in str(raised.value)


@pytest.fixture
def db(monkeypatch):
    import psycopg
    from psycopg.rows import dict_row

    with postgres() as url, psycopg.connect(url, autocommit=True, row_factory=dict_row) as connection:
        if not connection.execute("SELECT FROM pg_available_extensions WHERE name = 'vector'").rowcount:
            pytest.skip("Postgres has no pgvector")
        monkeypatch.setenv("DOCMILL_PGVECTOR_URL", url.replace("@", f":{PASSWORD}@"))
        yield connection


def table(db):
    return [{**row, "vector": json.loads(row["vector"])} for row in db.execute("SELECT * FROM docmill_chunks")]


@pytest.mark.slow
def test_pgvector_follows_edits_deletes_rollbacks_purges_and_a_new_embedder(project, docs, db):
    follows_the_index(project, docs, {"use": "pgvector"}, lambda: table(db))

    state = (path for path in (project / ".docmill").rglob("*") if path.is_file())
    assert not [path for path in state if PASSWORD.encode() in path.read_bytes()]


@pytest.mark.slow
def test_pgvector_finds_what_we_find_and_a_dropped_table_comes_back(copied, db):
    corpus, query = Corpus(copied.folder, writers=[{"use": "pgvector"}]), "how do I undo a transaction"
    corpus.sync()
    db.execute("DROP TABLE docmill_chunks")
    assert corpus.sync().embedded == 0

    vector = str(corpus.project.config.embedder.query(query).tolist())
    found = db.execute("SELECT * FROM docmill_chunks ORDER BY vector <=> %s LIMIT 3", [vector]).fetchall()

    hits = corpus.search(query, 3, "vector")
    assert [(r["id"], r["headings"], r["metadata"]) for r in found] == [(h.id, h.headings, h.metadata) for h in hits]


@pytest.mark.slow
def test_pgvector_keeps_the_old_embedder_s_rows_until_the_new_ones_are_whole(copied, db, monkeypatch):
    monkeypatch.setattr(mirror, "BATCH", 1)
    Corpus(copied.folder, writers=[{"use": "pgvector"}]).sync()
    db.execute("CREATE INDEX mine ON docmill_chunks USING hnsw (vector vector_cosine_ops)")
    db.execute("ALTER TABLE docmill_chunks ADD CONSTRAINT fault CHECK (page IS NULL OR vector_dims(vector) > 8)")
    before, corpus = table(db), Corpus(copied.folder, embedder=Words(), writers=[{"use": "pgvector"}])

    with pytest.raises(DocmillError, match="fault"):
        corpus.sync()
    assert table(db) == before

    db.execute("ALTER TABLE docmill_chunks DROP CONSTRAINT fault")
    corpus.sync()
    assert contents(table(db)) == indexed(corpus)
    assert db.execute("SELECT to_regclass('mine') AS kept").fetchone()["kept"]


@pytest.mark.slow
def test_pgvector_leaves_a_table_that_is_not_ours(copied, db):
    db.execute("CREATE TABLE orders AS SELECT 'a' AS file_id, 'b' AS fingerprint")

    with pytest.raises(DocmillError, match="orders was not made by docmill"):
        written(Corpus(copied.folder, writers=[{"use": "pgvector", "table": "public.orders"}]))
    assert db.execute("SELECT * FROM orders").fetchall() == [{"file_id": "a", "fingerprint": "b"}]


@pytest.mark.slow
def test_pgvector_resumes_a_second_database_that_missed_an_edit(copied, db, monkeypatch):
    import psycopg

    db.execute("CREATE DATABASE second")
    monkeypatch.setenv("SECOND", url := os.environ["DOCMILL_PGVECTOR_URL"].removesuffix("postgres") + "second")
    corpus = Corpus(copied.folder, writers=[{"use": "pgvector"}, {"use": "pgvector", "url_env": "SECOND"}])
    corpus.sync()
    (corpus.folder / "docs" / "note.md").write_text("Edited.")
    monkeypatch.delenv("SECOND")
    with pytest.raises(DocmillError, match="SECOND"):
        corpus.sync()

    monkeypatch.setenv("SECOND", url)
    corpus.sync()

    with psycopg.connect(url, row_factory=db.row_factory) as second:
        assert contents(table(second)) == indexed(corpus)
