"""Brings other stores in step with the live manifest, by comparing what each of them holds with `vector_rows`."""

import os
from contextlib import suppress
from typing import Any

from docmill.errors import DocmillError
from docmill.hashing import digest
from docmill.project import Project
from docmill.stages.pipeline import Pipeline
from docmill.store.manifest import Manifest
from docmill.writers.base import Writer

STATE = "writers.json"
"""A random name for this project, and a hash for each writer that finished. It only spares a comparison."""


def is_behind(project: Project) -> bool:
    """It reads no Parquet, and at most asks a store for its number of rows."""
    if not project.config.writers or not (live := Manifest.read(project.store)).number:
        return False
    done = _state(project)["done"]
    # A store that cannot be asked is behind, so that `write` runs and says why.
    with suppress(Exception):
        return not all(
            _mark(writer, live) in done and writer.count() in (None, live.counts()["chunks"])
            for writer in project.config.writers
        )
    return True


def write(pipeline: Pipeline) -> dict[str, int]:
    """Counts the rows `written` and the files `deleted`. One store's failure is raised after the others are done."""
    from docmill.stages.mirror import Mirror

    project, failures = pipeline.project, []
    if not project.config.writers:
        return {}
    # The lock keeps the live files from being collected, and a second run from writing the same rows.
    with project.locked(), pipeline.counted("writers") as counts:
        if not (live := Manifest.read(project.store)).number:
            return {}
        state = {**_state(project), "done": []}
        project.store.write_json(STATE, state)
        for writer in project.config.writers:
            try:
                Mirror(project.store, live, writer, state["owner"]).update(counts)
            except Exception as error:
                failures.append(_failure(writer, error))
                continue
            state["done"].append(_mark(writer, live))
            project.store.write_json(STATE, state)
    if failures:
        raise DocmillError(f"{' '.join(failures)}\nThe index itself is up to date, and the next sync resumes here.")
    return {name: counts[name] for name in ("written", "deleted")}


def differences(project: Project) -> list[str]:
    """For `verify`: what is wrong in each store. It changes nothing; `write` mends them."""
    from docmill.stages.mirror import Mirror

    live, found = Manifest.read(project.store), []
    for writer in project.config.writers:
        try:
            if stale := Mirror(project.store, live, writer, _state(project)["owner"]).stale:
                found.append(f"The store of {type(writer).__name__} differs from the index in {len(stale)} files.")
        except Exception as error:
            found.append(_failure(writer, error))
    return found


def _state(project: Project) -> dict[str, Any]:
    return project.store.read_json(STATE) or {"owner": os.urandom(4).hex(), "done": []}


def _mark(writer: Writer, live: Manifest) -> str:
    return digest(writer.fingerprint(), sorted(live.files("vector_rows")))


def _failure(writer: Writer, error: Exception) -> str:
    reason = error if isinstance(error, DocmillError) else f"{type(error).__name__}: {error}"
    return f"{type(writer).__name__} failed: {' '.join(str(reason).split())}"
