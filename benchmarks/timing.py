"""How features.py takes a time and prints a table."""

import gc
import os
import sys
import time
from statistics import median
from typing import NamedTuple

from measure import measure, row

# `measure` samples memory too seldom for a short command. The system knows a process's exact peak, but counts in the
# size of its parent, so a tiny one stands between.
LAUNCHER = """
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print("", usage.ru_maxrss / 1024)
sys.exit(status != 0)
"""


class Timing(NamedTuple):
    label: str
    seconds: float
    beside: str = ""
    bare: float = 0
    megabytes: float = 0


def clock():
    if "--cpu" not in sys.argv:
        return time.perf_counter()
    return time.process_time() + os.times().children_user + os.times().children_system


def seconds(call, *arguments):
    gc.collect()
    started = clock()
    call(*arguments)
    return clock() - started


def warm(label, call, beside="", bare=None, runs=1):
    """The median of some calls, after one that does not count."""

    def typical(call):
        call()
        return median(seconds(call) for _ in range(runs))

    return Timing(label, typical(call), beside, typical(bare) if bare else 0)


def process(label, *command, cwd=None):
    started = clock()
    run = measure(sys.executable, "-IS", "-c", LAUNCHER, *command, cwd=cwd)
    if not run.ok:
        raise SystemExit(1)
    return Timing(label, clock() - started, megabytes=max(run.megabytes, float(run.output.split()[-1])))


def table(title, timings, size):
    """`timings` yields the same rows for any size. A label is the small one's, and what is `beside` the large one's."""
    print()
    row(title, "small", "10x", "growth", "peak MB", "beside", "small", "10x", "ours over that")
    row(*["---"] * 9)
    for small, large in zip(list(timings(size)), timings(10 * size), strict=True):
        memory = f"{small.megabytes:.0f}, {large.megabytes:.0f}" if small.megabytes else ""
        ours = f"{small.seconds:.3f}", f"{large.seconds:.3f}", ratio(large.seconds, small.seconds), memory
        bare = f"{small.bare:.3f}", f"{large.bare:.3f}", ratio(large.seconds, large.bare)
        row(small.label, *ours, large.beside, *(bare if small.beside else [""] * 3))


def ratio(one, other):
    return f"{one / other:.1f}x" if other else ""
