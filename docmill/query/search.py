"""Vector, keyword and hybrid search over the live table."""

import json
from typing import Any, Literal, Unpack

from docmill import config
from docmill.embedders.base import Embedder
from docmill.errors import DocmillError
from docmill.hashing import digest
from docmill.project import Project
from docmill.query.filters import FilterOptions
from docmill.records import Hit
from docmill.store import index
from docmill.store.manifest import Manifest

Mode = Literal["hybrid", "vector", "keyword"]
COLUMNS = ["id", "source", "text", "start", "end", "page", "page_end", "headings", "place", "metadata"]


class SearchOptions(FilterOptions, total=False):
    neighbours: int | None
    """How many chunks before and after each hit to return with it, as its `before` and `after`."""
    rerank: bool | None
    """Whether a cross-encoder orders the hits. By default as in the config."""


def query_model(project: Project, manifest: Manifest) -> Embedder:
    """The embedder that built the table. The config's is used if it is the same, for its current endpoint."""
    if project.config.embedder.fingerprint() == digest(manifest.recipes["vector_rows"]["embedder"]):
        return project.config.embedder
    return config.validated({"embedder": manifest.embedder}, project.folder, "The index's embedder").embedder


def search(
    project: Project, query: str, k: int = 10, mode: Mode = "hybrid", **options: Unpack[SearchOptions]
) -> list[Hit]:
    from lancedb.query import MatchQuery

    manifest = Manifest.read(project.store)
    if not manifest.number:
        raise DocmillError(f"There is no index in {project.folder} yet. Run: docmill sync FOLDER")
    if not manifest.table:
        return []
    table = index.open_table(project.store, manifest.table)
    rows: dict[str, dict[str, Any]] = {}
    scores: dict[str, float] = {}
    lists = []
    if mode != "keyword":
        found = table.search(query_model(project, manifest).query(query)).distance_type("dot")
        lists.append([(r, 1 - r["_distance"]) for r in found.select([*COLUMNS, "_distance"]).limit(5 * k).to_list()])
    if mode != "vector":
        found = table.search(MatchQuery(query, "keyword_text"))
        lists.append([(r, r["_score"]) for r in found.select([*COLUMNS, "_score"]).limit(5 * k).to_list()])
    for ranked in lists:
        for row, score in ranked:
            rows[row["id"]] = {name: row[name] for name in COLUMNS} | {"metadata": json.loads(row["metadata"])}
            scores[row["id"]] = scores.get(row["id"], 0) + score / (ranked[0][1] or 1) / len(lists)
    return [Hit(**rows[key], score=scores[key]) for key in sorted(scores, key=lambda key: -scores[key])[:k]]
