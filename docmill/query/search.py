"""Vector, keyword and hybrid search over the live table."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any, Literal, TypeVar, Unpack, get_args

from docmill import config
from docmill.embedders.base import Embedder
from docmill.errors import DocmillError
from docmill.hashing import digest
from docmill.project import Project
from docmill.query import ranking
from docmill.query.filters import Filter, FilterOptions
from docmill.query.finder import Finder
from docmill.query.hits import best_hits
from docmill.query.rerank import rerank
from docmill.query.rows import live
from docmill.query.words import LONGEST
from docmill.records import Hit
from docmill.store import index
from docmill.store.manifest import Manifest, Table

Mode = Literal["hybrid", "vector", "keyword"]
T = TypeVar("T")

_FEWEST = 20
"""Hits that are ranked whatever `k` is, so that a smaller `k` gives the start of the same list."""


class SearchOptions(FilterOptions, total=False):
    neighbours: int | None
    """How many chunks before and after each hit to return with it, as its `before` and `after`."""
    rerank: bool | None
    """Whether a cross-encoder orders the hits. By default as in the config."""


def search(
    project: Project, query: str, k: int = 10, mode: Mode = "hybrid", **options: Unpack[SearchOptions]
) -> list[Hit]:
    return on_live(project, lambda manifest: search_in(project, manifest, query, k, mode, **options))


def on_live(project: Project, read: Callable[[Manifest], T]) -> T:
    """Calls `read` again whenever a sync took its table away."""
    manifest = live(project)
    while True:
        try:
            return read(manifest)
        except (DocmillError, OSError):
            manifest, tried = live(project), manifest
            if manifest == tried:
                raise


def search_in(
    project: Project, manifest: Manifest, query: str, k: int, mode: Mode, **options: Unpack[SearchOptions]
) -> list[Hit]:
    """Searches the table that `manifest` names, live or not."""
    reach, reranked = options.pop("neighbours", None) or 0, options.pop("rerank", None)
    conditions = Filter.of(options).sql()
    if mode not in get_args(Mode):
        raise DocmillError(f"There is no search mode {mode!r}. There are: {', '.join(get_args(Mode))}.")
    if not (isinstance(k, int) and k > 0 and isinstance(reach, int) and reach >= 0):
        raise DocmillError(f"`k` is {k!r} and `neighbours` {reach!r}, but they count from 1 and from 0.")
    # A command line hands over bytes that are not UTF-8 as lone surrogates.
    query = query.strip()[:LONGEST].encode(errors="replace").decode()
    if not (table := manifest.table) or not table.rows or not query:
        return []
    settings = project.config.search
    reranker = settings.reranker if (settings.rerank if reranked is None else reranked) else None
    embedder = None if mode == "keyword" else query_model(project, manifest)
    try:
        finder = Finder(_opened(project, table, embedder), conditions, min(max(k, _FEWEST), table.rows))
        if embedder is None:
            pool = ranking.by_keyword(finder, query)
        elif mode == "vector":
            pool = ranking.by_vector(finder, query, embedder)
        else:
            pool = ranking.by_both(finder, query, embedder, table.rows)
        if reranker:
            rerank(finder, pool, query, reranker)
        pool.put_quotes_first()
        return best_hits(finder, pool, k, min(reach, table.rows))
    except DocmillError:
        raise
    except Exception as error:  # LanceDB meets damage with errors of many classes, its own panics among them.
        _handles(project.store.location).clear()
        reason = "files of it are missing or cut short"
        if index.condition(project.store, table) != "damaged":
            reason = str(error).partition("\n")[0][:200]
        raise DocmillError(
            f"Cannot read the index in {project.store.location}: {reason}. Run: docmill verify --repair"
        ) from error


def query_model(project: Project, manifest: Manifest) -> Embedder:
    """The embedder that built the table. The config's is used if it is the same, for its current endpoint."""
    built = manifest.recipes["vector_rows"]["embedder"]
    if project.config.embedder.fingerprint() == digest(built):
        return project.config.embedder
    embedder = config.validated({"embedder": manifest.embedder}, project.folder, "The index's embedder").embedder
    if embedder.recipe()["options"].get("model") != built["options"].get("model"):
        raise DocmillError(
            f"The model {embedder.name} has changed or gone since the index was built. "
            "Put it back, run `docmill sync`, or search with --mode keyword."
        )
    return embedder


def _opened(project: Project, table: Table, embedder: Embedder | None) -> Any:
    """Kept open, since LanceDB holds a table's indexes in memory with its handle."""
    handles = _handles(project.store.location)
    for known, lance in handles[-1:]:
        if known == table:
            return lance
    if embedder:
        import numpy  # noqa: F401  Both threads need it, and it cannot be imported by two at once.

        threading.Thread(target=_warm, args=(embedder,)).start()
    handles[:] = [(table, lance := index.open_table(project.store, table))]
    return lance


@lru_cache(maxsize=8)
def _handles(location: str) -> list[tuple[Table, Any]]:
    return []


def _warm(embedder: Embedder) -> None:
    """Loads the model while LanceDB is imported. The query meets any error again, and reports it."""
    with suppress(Exception):
        embedder.warm()
