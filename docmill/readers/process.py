"""One parsing process as its parent sees it: how it starts, the limits that it is held to, and how it ends."""

import os
import pickle
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from typing import IO, Any, cast

import psutil

from docmill.errors import DocmillError
from docmill.readers.base import Limits
from docmill.readers.worker import READY, Reply

# Unlike multiprocessing, this never runs the user's script again. The parent's import path comes after the
# interpreter's own, and -P leaves out the current folder, so that a user's `email.py` shadows nothing.
_BOOT = """\
import gc, pickle, sys
gc.disable()
sys.path += [entry for entry in pickle.load(sys.stdin.buffer) if entry not in sys.path]
from docmill.readers.worker import serve
serve(int(sys.argv[1]))
"""
_THREAD_COUNTS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "RAYON_NUM_THREADS",
    "OPENCV_FOR_THREADS_NUM",
)
_START_SECONDS = 120


class WorkerProcess:
    """One thread talks to it, and must outlive it. Any thread may call `check` and `kill`."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.answered = 0
        self._busy = True
        self.passed = ""
        """The limit that it was killed for."""
        self._seconds = 0.0
        # Keeps a verdict on one task from falling on the next.
        self._judging = threading.Lock()
        self._watched: psutil.Process | None = None
        try:
            # In a group of its own it gets no Ctrl-C: the parent decides what that means.
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-c", _BOOT, str(os.getpid())],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env={**os.environ, **dict.fromkeys(_THREAD_COUNTS, "1")},
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        except OSError as error:
            raise DocmillError(f"A parsing process could not start: {error}") from error
        self._tasks, self._replies = cast(IO[bytes], self._child.stdin), cast(IO[bytes], self._child.stdout)

    def greet(self, router: bytes) -> None:
        """Hands over the pickled router and waits until the process can read files."""
        self.send([os.path.abspath(entry) for entry in sys.path])
        self.send(router)
        said = b""
        for line in self._replies:
            if READY in line:
                # On Windows the child may be only a virtual environment's launcher, so the worker names itself.
                self._watched = psutil.Process(int(line.split()[-1]))
                self._begin(busy=False)
                return
            said = line.strip() or said
        self.close()
        why = f"it was not ready in {_START_SECONDS} s" if self.passed else said.decode(errors="replace")
        raise DocmillError(
            f"A parsing process could not start: {why or self._ending()}\n"
            f"Check that {sys.executable} can import docmill and every reader in the config."
        )

    def send(self, message: Any) -> None:
        # If the process has died, the next `receive` says so.
        with suppress(OSError):
            pickle.dump(message, self._tasks)
            self._tasks.flush()

    def receive(self) -> Reply | None:
        """The answer to the next task, or None if the process ended first."""
        self._begin(busy=True)
        try:
            reply: Reply = pickle.load(self._replies)
        except (EOFError, OSError, pickle.UnpicklingError):
            return None
        finally:
            self._begin(busy=False)
        if reply[0] == "memory":
            self.passed = "memory_mb"
        if self.passed:
            return None
        self.answered += 1
        return reply

    def check(self, elapsed: float) -> None:
        """Kills the process if it is past a limit, `elapsed` seconds after the last check."""
        with self._judging, suppress(psutil.Error):
            if not self._busy:
                return
            self._seconds += elapsed
            if self._seconds > (self.limits.seconds if self._watched else _START_SECONDS):
                self.passed = "seconds"
            elif self._watched and self._watched.memory_info().rss > self.limits.memory_mb * 2**20:
                self.passed = "memory_mb"
        if self.passed:
            self.kill()

    def kill(self) -> None:
        """Also ends the programs that a reader has started, which may hold the pipes open."""
        if self._child.returncode is not None:
            return
        with suppress(psutil.Error, OSError):
            if sys.platform == "win32":
                for child in psutil.Process(self._child.pid).children(recursive=True):
                    child.kill()
            else:
                os.killpg(self._child.pid, signal.SIGKILL)
        self._child.kill()

    def close(self) -> None:
        self.kill()
        self._child.wait()
        for pipe in (self._tasks, self._replies):
            with suppress(OSError):
                pipe.close()

    def cause(self) -> str:
        """Why the file that it was reading when it ended has failed."""
        if self.passed == "seconds":
            return f"Not read in {self.limits.seconds:g} s. Raise limits.seconds to give it longer."
        if self.passed:
            return f"Not read in {self.limits.memory_mb} MB of memory. Raise limits.memory_mb to give it more."
        return f"The parser crashed ({self._ending()}). The file may be damaged, or the machine short of memory."

    def _begin(self, busy: bool) -> None:
        with self._judging:
            self._seconds, self._busy = 0, busy

    def _ending(self) -> str:
        status = self._child.returncode
        return f"exit status {status}" if status >= 0 else signal.strsignal(-status) or f"signal {-status}"
