"""Makes hits of the best candidates, each with its copies and neighbours."""

import json
from typing import Any

from docmill.query.finder import SHOWN, Finder
from docmill.query.fusion import Pool
from docmill.records import Hit


def best_hits(finder: Finder, pool: Pool, k: int, reach: int = 0) -> list[Hit]:
    keys = pool.ranked()[:k]
    alike = _alike(finder, pool, keys)
    # Of copies, the hit is the one whose file the query names, or else the first by its source.
    chosen = [max(alike[key], key=lambda row: pool.bonuses.get(row["file_id"], 0)) for key in keys]
    places = [(row["file_id"], row["position"]) for row in chosen]
    around = {(row["file_id"], row["position"]): row for row in finder.around(places, reach)} if reach else {}

    def neighbours(file_id: str, position: int, step: int) -> list[Hit]:
        positions = range(position + step, position + step * (min(reach, len(around)) + 1), step)
        return [_hit(around[file_id, at], score=0.0) for at in sorted(positions) if (file_id, at) in around]

    hits = []
    for key, place, row in zip(keys, places, finder.shown([row["_rowid"] for row in chosen]), strict=True):
        copies = sorted({copy.get("source", row["source"]) for copy in alike[key]} - {row["source"]})
        before, after = neighbours(*place, -1), neighbours(*place, 1)
        hits.append(_hit(row, score=pool.scores[key], copies=copies, before=before, after=after))
    return hits


def _alike(finder: Finder, pool: Pool, keys: list[str]) -> dict[str, list[dict[str, Any]]]:
    """Each key's rows. Copies score the same, so a text that a search of all files found once has none."""
    alike: dict[str, list[dict[str, Any]]] = {}
    for row in finder.copies([key for key in keys if len(pool.rows[key]) > 1 or key in pool.by_name]):
        alike.setdefault(row["vector_key"], []).append(row)
    for key in keys:
        only = next(iter(pool.rows[key].values()))
        alike.setdefault(key, [{"_rowid": only.row, "file_id": only.file_id, "position": only.position}])
    return alike


def _hit(row: dict[str, Any], **more: Any) -> Hit:
    return Hit(**{name: row[name] for name in SHOWN} | {"metadata": json.loads(row["metadata"])}, **more)
