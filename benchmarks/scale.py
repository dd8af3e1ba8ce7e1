"""Many small files: scale.py COUNT [--trivial]

--trivial uses a plug-in embedder that only hashes, and so times all that is not the model.
"""

import hashlib
import shutil
import sys
import time
from pathlib import Path
from statistics import mean, median

import corpus
import numpy as np
from measure import DOCMILL, WORK, append, measure, megabytes, row

from docmill import Corpus, Embedder
from docmill.query.finder import Finder
from docmill.store import index
from docmill.store.manifest import Manifest

WORDS = ["branch", "merge", "remote", "commit", "tag", "index", "patch", "history", "object", "reference"]
QUERIES = [f"the {one} of a {other}" for one in WORDS for other in WORDS]


class Trivial(Embedder):
    @property
    def batch_size(self):
        return 4096

    def embed(self, texts):
        noise = b"".join(hashlib.shake_128(text.encode()).digest(384) for text in texts)
        return np.frombuffer(noise, np.int8).reshape(-1, 384)


def main(count, trivial):
    source, state = WORK / f"notes-{count}", WORK / f"scale-{count}"
    if not source.exists():
        corpus.notes(source, count)
    shutil.rmtree(state, ignore_errors=True)
    state.mkdir()
    if trivial:
        for name in ("scale.py", "corpus.py", "measure.py"):
            shutil.copy(Path(__file__).with_name(name), state)
        (state / "docmill.toml").write_text('[embedder]\nuse = "scale:Trivial"')

    def timed(label, *arguments):
        run = measure(DOCMILL, "--project", state, *arguments)
        row(label, run.seconds if run.ok else "fails", round(run.megabytes))

    def edit(numbers):
        for number in numbers:
            append(source / f"{number // 100:05}" / f"note-{number}.md", f"Edited at {time.time()}.")

    row(f"{count:,} files" + ", trivial embedder" * trivial, "seconds", "peak MB")
    time.sleep(2)
    timed("first sync", "sync", source)
    row("disk, MB", round(megabytes(state / ".docmill")), "")
    timed("no change", "sync")
    edit([count // 2])
    timed("one edit", "sync")
    edit(range(0, count, count // 100))
    timed("100 scattered edits", "sync")
    timed("status", "status")
    timed("search, a new process", "search", "merge two branches")
    project = Corpus(state)
    store, embedder = project.project.store, project.project.config.embedder
    table = index.open_table(store, Manifest.read(store).table)
    warm_search(project, table, embedder)
    if not trivial:
        row("recall@10 against exact search", mean(recall(table, embedder.query(query)) for query in QUERIES), "")


def recall(table, vector):
    exact = table.search(vector, "vector").distance_type("dot").bypass_vector_index().with_row_id(True).limit(10)
    found = {candidate.row for candidate in Finder(table, [], 10).nearest(vector).best[:10]}
    return len(found.intersection(exact.to_arrow()["_rowid"].to_pylist())) / 10


def warm_search(project, table, embedder):
    """Beside the least that a hybrid search needs: the query's vector, and one LanceDB call of each kind."""

    def bare(query):
        table.search(embedder.query(query), "vector").distance_type("dot").limit(10).to_arrow()
        table.search(query, query_type="fts", fts_columns="terms").limit(10).to_arrow()

    def milliseconds(search, word):
        started = time.perf_counter()
        search(f"how to change the {word}")
        return (time.perf_counter() - started) * 1000

    pairs = [(milliseconds(project.search, word), milliseconds(bare, word)) for word in WORDS * 3]
    ours, theirs = map(median, zip(*pairs[len(WORDS) :], strict=True))
    row("search, warm, ms; over the bare calls", ours, ours / theirs)


if __name__ == "__main__":
    main(int(sys.argv[1]), "--trivial" in sys.argv)
