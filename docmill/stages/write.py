"""Brings other stores in step with the live manifest."""

from docmill.project import Project
from docmill.stages.pipeline import Pipeline


def is_behind(project: Project) -> bool:
    return False


def write(pipeline: Pipeline) -> dict[str, int]:
    return {}
