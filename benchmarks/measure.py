"""Times whole processes, as a user meets them."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

DOCMILL = str(Path(sys.executable).with_name("docmill"))
WORK = Path(os.environ.get("DOCMILL_BENCH", Path(tempfile.gettempdir()) / "docmill-bench"))


class Run(NamedTuple):
    seconds: float
    megabytes: float
    """The peak of resident memory, summed over the process and its children."""
    ok: bool
    output: str


def measure(*command, cwd=None):
    # Old OpenBLAS builds need these on some processors, and they slow a current one down.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}
    peak, done = [0], threading.Event()

    def watch(process):
        while not done.wait(0.2):
            with suppress(psutil.Error):
                peak[0] = max(peak[0], sum(p.memory_info().rss for p in (process, *process.children(recursive=True))))

    started = time.perf_counter()
    process = psutil.Popen(
        list(map(str, command)), cwd=cwd, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )
    threading.Thread(target=watch, args=[process], daemon=True).start()
    output, errors = process.communicate()
    seconds = time.perf_counter() - started
    done.set()
    if process.returncode:
        print(f"{command} failed: {errors.decode()[-300:]}", file=sys.stderr)
    return Run(seconds, peak[0] / 2**20, process.returncode == 0, output.decode())


def megabytes(folder):
    return sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file()) / 2**20


def append(path, text):
    with path.open("a", encoding="utf-8") as file:
        file.write(f"\n\n{text}\n")


def row(*cells):
    print(
        "| " + " | ".join(f"{cell:,.2f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )
