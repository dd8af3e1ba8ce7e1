"""How many cores this process may use."""

import math
import os
from contextlib import suppress
from pathlib import Path


def usable_cores(quota: Path = Path("/sys/fs/cgroup/cpu.max")) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    # A container that is given two cores' time still sees all the host's cores. With no quota the file says "max".
    with suppress(OSError, ValueError):
        allowed, period = map(int, quota.read_text().split())
        return min(cores, math.ceil(allowed / period))
    return cores
