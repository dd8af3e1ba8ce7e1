import shutil
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest

from docmill import Corpus
from docmill.embedders.onnx import OnnxEmbedder
from docmill.errors import DocmillError
from docmill.query import search
from docmill.query.finder import Finder
from docmill.store import index
from docmill.store.files import Store
from docmill.store.manifest import Manifest
from docmill.store.schemas import SCHEMAS, from_rows


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    (docs := tmp_path_factory.mktemp("index") / "docs").mkdir()
    (docs / "it's.md").write_text("Staff get 25 days of leave.")
    for number in range(30):
        (docs / f"{number}.md").write_text(f"Room {number} has a window. " * 20)
    Corpus(docs.parent, sources=[{"path": "docs"}]).sync()
    return docs.parent


@pytest.fixture
def synced(original, tmp_path):
    return Corpus(shutil.copytree(original, tmp_path / "copy"), sources=[{"path": "docs"}])


def test_a_searcher_sees_each_sync_with_its_new_words_names_and_keys(synced):
    assert "25 days" in synced.search("leave")[0].text
    (synced.folder / "docs" / "it's.md").write_text("Staff get 30 days of leave.")
    (synced.folder / "docs" / "parking.md").write_text("---\nfloor: 2.5\n---\n访客车位在地下二层, bay XK-12.")
    synced.sync()

    assert [hit.text for hit in synced.search("leave", mode="keyword")] == ["Staff get 30 days of leave."]
    for query in ("车位", '"bay XK-12"', "parking"):
        assert [hit.source for hit in synced.search(query, mode="keyword")] == ["docs/parking.md"]
    assert [hit.source for hit in synced.search("window", where={"floor": 2.5})] == ["docs/parking.md"]


@pytest.mark.slow
def test_two_syncs_at_once_write_a_new_file_once(synced):
    (synced.folder / "docs" / "new.md").write_text("Bicycles go in the cellar.")
    command = [sys.executable, "-m", "docmill", "sync", "docs"]
    syncs = [subprocess.Popen(command, cwd=synced.folder, stdout=subprocess.DEVNULL) for _ in range(2)]
    assert [sync.wait(300) for sync in syncs] == [0, 0]

    store = synced.project.store
    ids = index.open_table(store, Manifest.read(store).table).search().limit(None).to_arrow()["id"].to_pylist()
    assert sorted(ids) == sorted(row["id"] for row in synced.chunks())
    assert synced.search("bicycles")[0].source == "docs/new.md"


def test_a_search_whose_table_is_dropped_under_it_reads_the_new_one(synced, monkeypatch):
    def rebuilt_first(*arguments):
        monkeypatch.undo()
        Corpus(synced.folder, sources=[{"path": "docs"}], chunker={"max_tokens": 50}).sync()
        return Finder(*arguments)

    old = Manifest.read(synced.project.store).table.name
    monkeypatch.setattr(search, "Finder", rebuilt_first)
    assert "25 days" in synced.search("leave")[0].text
    assert not (synced.folder / ".docmill" / "index" / f"{old}.lance").exists()


@pytest.mark.parametrize("part", ["data", "_indices", "_versions"])
@pytest.mark.parametrize("harm", ["unlink", "cut"])
def test_a_damaged_table_names_the_repair(synced, part, harm):
    for file in (synced.folder / ".docmill" / "index").glob(f"*/{part}/**/*.*"):
        file.unlink() if harm == "unlink" else file.write_bytes(file.read_bytes()[:40])
    with pytest.raises(DocmillError, match="docmill verify --repair"):
        synced.search("leave")


def rows(vectors, first=0, **columns):
    def row(number, vector):
        texts = dict.fromkeys(("id", "file_id", "source", "path", "vector_key", "keyword_text"), f"{number:x}")
        return {**texts, "position": 0, "metadata": "{}", "vector": vector.tolist(), **columns}

    return from_rows(map(row, range(first, first + len(vectors)), vectors), SCHEMAS["vector_rows"])


def test_thousands_of_copies_crowd_nothing_out(tmp_path):
    vectors = np.linspace([1, 0], [0, 1], 12, dtype=np.float32)
    parts = [rows(vectors[[n] * 1000], 1000 * n, vector_key=str(n)) for n in range(12)]
    table = index.build(store := Store(str(tmp_path)), "", [pa.concat_tables(parts)])

    found = Finder(index.open_table(store, table), [], 10).nearest(vectors[0]).best

    assert list(dict.fromkeys(candidate.key for candidate in found))[:10] == [str(n) for n in range(10)]


def test_a_growing_table_gets_a_vector_index_that_finds_what_a_scan_finds(tmp_path, monkeypatch):
    words = "pump leave invoice river python cheese storm violin tax engine garden nurse".split()  # noqa: SIM905
    vectors = OnnxEmbedder().passages([f"{a} {b} {c}" for a in words for b in words for c in words[:9]])
    monkeypatch.setattr(index, "LARGE", 300)
    store, names = Store(str(tmp_path)), []
    table = index.build(store, "", [rows(vectors[:200])])
    for start, end in ((200, 210), (210, 310), (310, 1000), (1000, len(vectors))):
        table = index.update(store, table, [], [rows(vectors[start:end], start)])
        names.append([item.name for item in index.open_table(store, table).list_indices() if "vector" in item.columns])

    assert names == [[], ["vectors_310"], ["vectors_310"], [f"vectors_{len(vectors)}"]]
    table = index.update(store, table, ["0"], [rows(vectors[:1], keyword_text="edited")])
    lance = index.open_table(store, table)
    assert (table.rows, lance.search().where("file_id = '0'").to_arrow()["terms"].to_pylist()) == (
        len(vectors),
        ["edited"],
    )
    finder = Finder(lance, [], 10)
    tenths = [(query, np.sort(vectors @ query)[-10]) for query in vectors[::50]]
    assert (
        np.mean([c.score >= tenth - 1e-5 for query, tenth in tenths for c in finder.nearest(query).best[:10]]) >= 0.95
    )


def test_the_quick_import_of_lancedb_leaves_pydantic_and_its_rest_client_as_they_were():
    script = """
import pydantic, pytest
from docmill.store.lance import library

before = pydantic.validate_call, dict(pydantic.BaseModel.model_config)
library()
assert (pydantic.validate_call, pydantic.BaseModel.model_config) == before

from lance_namespace_urllib3_client import DropTableRequest, TableApi

assert DropTableRequest(id=["a"]).id == ["a"]
with pytest.raises(pydantic.ValidationError):
    TableApi().drop_table(id=7)
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr == ""
