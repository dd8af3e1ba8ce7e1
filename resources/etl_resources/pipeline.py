"""Gives a run's assets the project's pipeline."""

import threading
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

import dagster as dg

from docmill.project import Project
from docmill.stages.pipeline import Pipeline


class PipelineResource(dg.ConfigurableResource[Pipeline]):
    """A docmill project. Its config is read anew by each run."""

    folder: str

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Generator[Pipeline, None, None]:
        project, run_id = Project(self.folder), context.run.run_id if context.run else None
        with Pipeline(project) as pipeline, heartbeat(context.instance, run_id, project):
            yield pipeline


@contextmanager
def heartbeat(instance: dg.DagsterInstance | None, run_id: str | None, project: Project) -> Iterator[None]:
    """Touches the run again and again, so that the sensor can tell a long step from a killed process."""
    ended = threading.Event()

    def beat() -> None:
        while instance and run_id and not ended.wait(project.config.dagster.lost_seconds / 6):
            # The database may be out of reach for a moment, and the next beat still be in time.
            with suppress(Exception):
                instance.add_run_tags(run_id, {"docmill/alive": datetime.now(UTC).isoformat(timespec="seconds")})

    thread = threading.Thread(target=beat, name="docmill-heartbeat", daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
