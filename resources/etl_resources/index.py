"""Searches a project's index from an asset of the user's own."""

from typing import TYPE_CHECKING, Unpack

import dagster as dg
from pydantic import PrivateAttr

from docmill.project import Project
from docmill.records import Hit

if TYPE_CHECKING:
    from docmill.query.search import Mode, SearchOptions


class IndexResource(dg.ConfigurableResource["IndexResource"]):
    """The live index of a docmill project."""

    folder: str
    _project: Project | None = PrivateAttr(None)

    def search(self, query: str, k: int = 10, mode: "Mode" = "hybrid", **options: "Unpack[SearchOptions]") -> list[Hit]:
        """The same as `Corpus.search`."""
        from docmill.query.search import search

        self._project = self._project or Project(self.folder)
        return search(self._project, query, k, mode, **options)
