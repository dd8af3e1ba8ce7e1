"""Measures retrieval on the user's own queries, and holds back a change that does worse than a floor."""

from docmill.project import Project
from docmill.store.manifest import Manifest


def score(project: Project, manifest: Manifest) -> float | None:
    """The figure that `eval.floor` applies to; None where the config names no queries."""
    if project.config.eval.queries is None:
        return None
    raise NotImplementedError


def gate(project: Project, candidate: Manifest) -> str | None:
    """Why the table of another chunker, enricher or embedder must not go live."""
    floor = project.config.eval.floor
    if floor is None or (found := score(project, candidate)) is None or found >= floor:
        return None
    return f"The new index scores {found:.3f}, under eval.floor ({floor}), so the old one stays live."
