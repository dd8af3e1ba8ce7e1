"""The state's size after many small syncs of the manuals, over that of a fresh build: disk.py [SYNCS]"""

import shutil
import sys

import corpus
from measure import WORK, append, megabytes, row

from docmill import Corpus


def main(syncs):
    shutil.rmtree(folder := WORK / "disk", ignore_errors=True)
    corpus.manuals(folder / "docs")
    files = sorted(folder.rglob("*.txt"))
    project, largest = Corpus(folder / "project"), 0.0
    project.sync(folder / "docs")
    for number in range(syncs):
        append(files[number % len(files)], f"Edit number {number}.")
        project.sync()
        largest = max(largest, megabytes(project.folder))
    (fresh := Corpus(folder / "fresh")).sync(folder / "docs")
    size = megabytes(fresh.folder)
    row("fresh build, MB", f"after {syncs} syncs, over it", "largest on the way, over it")
    row(size, megabytes(project.folder) / size, largest / size)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 500)
