"""Reproduces docs/benchmarks.md. It takes about two hours; each script also runs alone."""

import subprocess
import sys
from pathlib import Path

import corpus
from measure import WORK

if __name__ == "__main__":
    if not (WORK / "manuals").exists():
        corpus.manuals(WORK / "manuals")
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "chonkie", "semchunk", "semantic-text-splitter"], check=True
    )
    for script, *arguments in (
        ["sync.py"],
        ["scale.py", "10000"],
        ["scale.py", "100000"],
        ["scale.py", "1000000", "--trivial"],
        ["disk.py"],
        ["features.py"],
        ["chunking.py", WORK / "manuals"],
        ["enrichment.py"],
        ["reading.py"],
        ["retrieval.py"],
    ):
        print(f"\n## {script}", *arguments, flush=True)
        subprocess.run([sys.executable, Path(__file__).with_name(script), *arguments], check=True)
