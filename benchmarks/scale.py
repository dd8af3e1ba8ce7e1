"""Many small files: scale.py COUNT [--trivial]

--trivial uses a plug-in embedder that only hashes, and so times all that is not the model.
"""

import hashlib
import shutil
import sys
import time
from pathlib import Path
from statistics import median

import corpus
import numpy as np
from measure import DOCMILL, WORK, append, measure, megabytes, row

from docmill import Corpus, Embedder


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
    project, seconds = Corpus(state), []
    for word in [
        "branch",
        "merge",
        "remote",
        "commit",
        "tag",
        "index",
        "patch",
        "history",
        "object",
        "reference",
        "rebase",
    ]:
        started = time.perf_counter()
        project.search(f"how to change the {word}")
        seconds.append(time.perf_counter() - started)
    row("search, warm, ms", median(seconds[1:]) * 1000, "")


if __name__ == "__main__":
    main(int(sys.argv[1]), "--trivial" in sys.argv)
