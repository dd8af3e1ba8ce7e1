"""Reproduces docs/benchmarks.md. It takes about an hour and a half; each script also runs alone."""

import subprocess
import sys
from pathlib import Path

import corpus
from measure import WORK

HERE = Path(__file__).parent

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
        ["retrieval.py", "scifact", "--mode", "vector"],
        ["retrieval.py", "chroma", "--rerank"],
    ):
        print(f"\n## {script}", *arguments, flush=True)
        python = HERE.parent / ".venv-all/bin/python" if "--rerank" in arguments else sys.executable
        subprocess.run([python, HERE / script, *arguments], check=True)
