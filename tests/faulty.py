"""Components whose faults can be scripted, and ways to look at a project from outside."""

import json
import os
from pathlib import Path

import pyarrow.parquet as pq

from docmill import DocmillError, FileError, Reader
from docmill.embedders import BUILT_IN
from docmill.records import Parsed
from docmill.store import index
from docmill.store.manifest import Manifest


class Picky(Reader):
    """Reads `.note` files, and fails on those that say BROKEN, or on all while the file `jam` exists."""

    match: tuple[str, ...] = ("*.note",)
    jam: str = ""

    def read(self, stream, router):
        if b"BROKEN" in stream.data or (self.jam and os.path.exists(self.jam)):
            raise FileError("The note is broken.")
        return Parsed(stream.to_string())


class Flaky(BUILT_IN["onnx"]):
    """The real model, two texts at a time, behind a server that goes down after `UP_FOR[0]` calls."""

    @property
    def batch_size(self):
        return 2

    def embed(self, texts):
        UP_FOR[0] -= 1
        if UP_FOR[0] < 0:
            raise DocmillError("The model server is down.")
        return super().embed(texts)


UP_FOR = [10**9]


def write(folder, files):
    for name, text in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


def notes(count, prefix=""):
    return {
        f"{prefix}note-{number}.md": f"Shelf {number} holds the crates of week {number}." for number in range(count)
    }


def table(corpus):
    """The rows that a searcher sees, in a form that two projects can be compared by."""
    store = corpus.project.store
    live = Manifest.read(store).table
    columns = ["id", "source", "text", "start", "end", "headings", "metadata", "vector"]
    rows = index.open_table(store, live).search().select(columns).limit(None).to_arrow().to_pylist() if live else []
    return sorted(rows, key=lambda row: (row["source"], row["start"]))


def texts(corpus):
    found = {}
    for row in table(corpus):
        found[row["source"]] = (found.get(row["source"], "") + " " + row["text"]).strip()
    return found


def states(corpus):
    return {file.source: file.state for file in corpus.status().files}


def stored_bytes(folder):
    """All that is under `folder`, with Parquet decoded."""
    for path in Path(folder).rglob("*"):
        if path.is_file():
            yield path, path.read_bytes()
            if path.suffix == ".parquet":
                file = pq.ParquetFile(path)
                decoded = [file.read().to_pylist(), str(file.metadata.metadata)]
                yield path, json.dumps(decoded, default=str, ensure_ascii=False).encode()
