"""Measures retrieval on the user's own queries, and holds back a change that does worse than a floor."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import fmean
from typing import TypedDict, Unpack

from docmill import embedders
from docmill.config.components import as_table
from docmill.errors import DocmillError
from docmill.project import Project
from docmill.query import metrics
from docmill.query.evidence import Library
from docmill.query.metrics import METRICS, Difference
from docmill.query.questions import Question, read_questions
from docmill.query.search import Mode, on_live, search_in
from docmill.records import Record
from docmill.store import index
from docmill.store.inventory import Inventory
from docmill.store.manifest import Manifest

_DEPTHS = (20, 100, 1000)
"""Hits to ask for, until they fill the budget and the ranks."""


class EvalOptions(TypedDict, total=False):
    mode: Mode
    rerank: bool | None
    """By default as in each config."""
    budget: int | None
    """Bytes of hits that recall counts. By default `eval.budget`."""
    qrels: str | os.PathLike[str] | None
    """BEIR's judgments. By default `qrels/test.tsv` beside queries that have no evidence."""


@dataclass(frozen=True)
class QueryScores(Record):
    id: str
    query: str
    recall: float
    mrr: float
    ndcg: float


@dataclass(frozen=True)
class Worse(Record):
    before: QueryScores
    after: QueryScores


@dataclass(frozen=True)
class Evaluation(Record):
    queries: int
    budget: int
    recall: float
    mrr: float
    ndcg: float
    missing: list[str]
    """Documents that the evidence names and the index lacks. They count as not found."""
    per_query: list[QueryScores] = field(repr=False)
    against: "Evaluation | None" = None
    """The same for the second config."""
    difference: dict[str, Difference] = field(default_factory=dict)
    """By metric, the second config less the live index."""
    worse: list[Worse] = field(default_factory=list, repr=False)
    """The queries on which the second config lost by any metric, the greatest loss first."""


def evaluate(project: Project, queries: Path, other: Project | None, **options: Unpack[EvalOptions]) -> Evaluation:
    """`other` has its Parquet files in the same store, and the caller holds the lock."""
    qrels = options.get("qrels")
    questions = read_questions(queries, Path(qrels) if qrels else None)
    if options.get("budget") is None:
        options["budget"] = project.config.eval.budget
    first = on_live(project, lambda manifest: _scored(project, manifest, questions, options))
    if other is None:
        return first
    with _beside(other) as manifest:
        second = _scored(other, manifest, questions, options)
    pairs = [Worse(*pair) for pair in zip(first.per_query, second.per_query, strict=True)]
    difference = {
        name: metrics.difference(*([getattr(scores, name) for scores in run.per_query] for run in (first, second)))
        for name in METRICS
    }
    worse = sorted((pair for pair in pairs if min(_changes(pair)) < -1e-9), key=_changes)
    return replace(first, against=second, difference=difference, worse=worse)


def score(project: Project, manifest: Manifest) -> float | None:
    """The figure that `eval.floor` applies to; None where the config names no queries."""
    settings = project.config.eval
    if settings.queries is None:
        return None
    questions = read_questions(project.folder / Path(settings.queries).expanduser())
    return float(getattr(_scored(project, manifest, questions, {"budget": settings.budget}), settings.metric))


def gate(project: Project, candidate: Manifest) -> str | None:
    """Why the table of another chunker, enricher or embedder must not go live."""
    settings = project.config.eval
    if settings.floor is None:
        return None
    try:
        found = score(project, candidate) or 0.0
    except DocmillError as error:
        return f"The new index could not be scored, so the old one stays live. {error}"
    if found >= settings.floor:
        return None
    return (
        f"The new index has a {settings.metric} of {found:.3f} on {settings.queries}, under eval.floor "
        f"({settings.floor}), so the old one stays live. Undo the change, or lower the floor."
    )


def _scored(project: Project, manifest: Manifest, questions: Sequence[Question], options: EvalOptions) -> Evaluation:
    library, budget = Library(project, manifest), options.get("budget") or 0
    if budget <= 0:
        raise DocmillError(f"The budget is {budget}, but must be at least 1 byte.")
    docs = dict.fromkeys(evidence.doc for question in questions for evidence in question.evidence)
    missing = [doc for doc in docs if doc and library.lacks(doc)]
    if len(missing) == len(docs):
        raise DocmillError(
            f"No document that the queries name is in the index, such as {missing[0]}. "
            "Name a file by the end of its path, or a record by its `_id` or `id` metadata."
        )
    rows = []
    for question in questions:
        targets = [library.target(evidence) for evidence in question.evidence]
        for k in _DEPTHS:
            hits = search_in(
                project, manifest, question.query, k, options.get("mode", "hybrid"), rerank=options.get("rerank")
            )
            ranked = metrics.ranks(targets, hits)
            if len(hits) < k or (len(ranked) == metrics.RANKS and sum(len(h.text.encode()) for h in hits) >= budget):
                break
        figures = metrics.recall(targets, hits, budget), metrics.mrr(targets, ranked), metrics.ndcg(targets, ranked)
        rows.append(QueryScores(question.id, question.query, *figures))
    recall, mrr, ndcg = (fmean(getattr(row, name) for row in rows) for name in METRICS)
    return Evaluation(len(rows), budget, recall, mrr, ndcg, missing, rows)


@contextmanager
def _beside(other: Project) -> Iterator[Manifest]:
    """A table of `other`'s rows that no searcher sees, for as long as it is needed."""
    from docmill.stages.publish import prepare

    store, inventory = other.store, Inventory.read(other.store)
    draft = Manifest(embedder=as_table(other.config.embedder, embedders.BUILT_IN), recipes=other.recipes)
    try:
        yield prepare(store, Manifest(), draft, {shard: other.files(inventory, shard) for shard in inventory.shards})[0]
    finally:
        index.drop_all_but(store, [Manifest.read(store).table])


def _changes(pair: Worse) -> list[float]:
    return [getattr(pair.after, name) - getattr(pair.before, name) for name in METRICS]
