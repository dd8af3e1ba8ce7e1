"""The next shard is read while this one is embedded, and that changes nothing but the time."""

import threading
import time
from pathlib import Path

import pytest
from faulty import notes, texts, write

from docmill import Chunker, Corpus, DocmillError, Reader
from docmill.embedders import BUILT_IN
from docmill.records import Parsed

SHARDS = {"shard_files": 2}


class Waiting(BUILT_IN["onnx"]):
    """Embeds nothing until a file that matches is there, and may then fail."""

    folder: str
    pattern: str
    fails: bool = False

    def embed(self, texts):
        deadline = time.monotonic() + 60
        while not any(Path(self.folder).glob(self.pattern)):
            assert time.monotonic() < deadline, "the next shard was not begun"
            time.sleep(0.01)
        if self.fails:
            raise DocmillError("The model server is down.")
        return super().embed(texts)


class Hanging(Reader):
    match: tuple[str, ...] = ("*.note",)
    sign: str

    def read(self, stream, router):
        Path(self.sign).touch()
        time.sleep(3600)
        return Parsed("")


class Refusing(Chunker):
    def spans(self, parsed, ruler):
        if "Shelf 3" in parsed.text:
            raise DocmillError("The chunker's service is down.")
        yield 0, len(parsed.text)


def test_the_next_shard_is_chunked_meanwhile_and_its_rows_name_its_own_run(project, docs):
    write(docs, notes(4))
    embedder = Waiting(folder=str(project), pattern=".docmill/chunks/shard-00001.*.parquet")
    corpus = Corpus(project, embedder=embedder, sync=SHARDS)
    report = corpus.sync(docs)
    assert (report.added, report.parsed, report.embedded) == (4, 4, 4)
    for name, run_id in zip(("note-0.md", "note-3.md"), report.run_ids, strict=True):
        assert {step.run_id for step in corpus.lineage(name).steps} == {run_id}


def test_an_outage_does_not_wait_for_a_slow_file_of_the_next_shard(project, docs):
    write(docs, {**notes(2), "slow.note": "Never read."})
    embedder = Waiting(folder=str(project), pattern="begun", fails=True)
    with pytest.raises(DocmillError, match="model server is down"):
        Corpus(project, embedder=embedder, readers=[Hanging(sign=str(project / "begun"))], sync=SHARDS).sync(docs)
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("docmill-ahead")]
    assert not list(project.glob(".docmill/parsed_documents/shard-00001.*"))


def test_an_error_ahead_fails_its_own_shard_and_keeps_the_one_before(project, docs):
    write(docs, notes(4))
    with pytest.raises(DocmillError, match="service is down"):
        Corpus(project, chunker=Refusing(), sync=SHARDS).sync(docs)
    write(docs, {"note-3.md": "Mended."})
    corpus = Corpus(project, chunker=Refusing(), sync=SHARDS)
    assert corpus.sync().embedded == 2
    assert len(texts(corpus)) == 4
