"""Gives a run's assets the project's pipeline."""

from collections.abc import Generator
from contextlib import contextmanager

import dagster as dg

from docmill.project import Project
from docmill.stages.pipeline import Pipeline


class PipelineResource(dg.ConfigurableResource[Pipeline]):
    """A docmill project. Its config is read anew by each run."""

    folder: str

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Generator[Pipeline, None, None]:
        with Pipeline(Project(self.folder)) as pipeline:
            yield pipeline
