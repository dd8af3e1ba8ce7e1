"""Says when the sources may have changed. An event is only a cue: the sync that follows lists them all."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

import watchfiles

from docmill.errors import DocmillError
from docmill.project import Project
from docmill.sources.listing import ignored

QUIET_MS = 30
"""An editor's save is several events. They count as one when none has followed for this long."""
BURST_MS = 2000
TICK_MS = 250


def cues(load: Callable[[], Project], stop: threading.Event) -> Iterator[None]:
    """Yields at the start, after each burst of events, when the config changes, and at each poll."""
    logging.getLogger("watchfiles").setLevel(logging.ERROR)
    while not stop.is_set():
        setting = _setting(load)
        project, folders = setting
        poll = project.config.sync.poll_seconds if project else 60
        # The first cue comes once the folders are watched, so that no edit falls between the sync and the watch.
        due = 0.0
        for changed in _events([path for path, _ in folders], project.store.location if project else "", stop):
            if changed or time.monotonic() > due:
                yield
                due = time.monotonic() + poll
            if _setting(load) != setting:
                break


def _setting(load: Callable[[], Project]) -> tuple[Project | None, list[tuple[str, int]]]:
    """A folder's inode is part of it, because a watch does not follow a folder that is replaced."""
    try:
        project = load()
        paths = [source.path for source in project.sources() if source.is_local]
        # Editors save by replacing a file, so a single file is watched through its folder.
        folders = {os.path.dirname(path) if os.path.isfile(path) else path for path in paths if os.path.exists(path)}
        return project, sorted((folder, os.stat(folder).st_ino) for folder in folders)
    except (DocmillError, OSError):
        return None, []


def _events(folders: list[str], state: str, stop: threading.Event) -> Iterator[bool]:
    def counts(_: object, path: str) -> bool:
        below = (os.path.relpath(path, folder).split(os.sep) for folder in folders if path.startswith(folder + os.sep))
        return not path.startswith(state + os.sep) and any(not any(map(ignored, names)) for names in below)

    # The system may run out of watches, or a folder may vanish. Polling goes on all the same.
    with suppress(OSError, RuntimeError):
        if folders:
            for changes in watchfiles.watch(
                *folders,
                watch_filter=None,
                debounce=BURST_MS,
                step=QUIET_MS,
                stop_event=stop,
                rust_timeout=TICK_MS,
                yield_on_timeout=True,
                ignore_permission_denied=True,
            ):
                yield any(counts(*change) for change in changes)
    while not stop.wait(TICK_MS / 1000):
        yield False
