"""Recall at a budget, MRR and nDCG, and the paired difference between two runs."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from docmill.query.evidence import Target
from docmill.records import Hit, Record

METRICS = ("recall", "mrr", "ndcg")
RANKS = 10
"""MRR and nDCG look at this many hits or, where the evidence is whole documents, this many documents."""
_RESAMPLES = 2000


@dataclass(frozen=True)
class Difference(Record):
    mean: float
    low: float
    high: float
    """With `low`, the 95% confidence interval."""


def recall(targets: Sequence[Target], hits: Sequence[Hit], budget: int) -> float:
    """The share of the evidence within the first `budget` bytes of hits."""
    kept = []
    for hit in hits:
        if budget <= 0:
            break
        text = hit.text.encode()
        kept.append(replace(hit, text=text[:budget].decode(errors="ignore")))
        budget -= len(text)
    return fmean(_shares(targets, kept)[-1])


def ranks(targets: Sequence[Target], hits: Sequence[Hit]) -> list[Hit]:
    """What takes up the ranks. As in BEIR, a document that is judged as a whole takes one."""
    whole = all(target.evidence.is_document for target in targets)
    return list(_first_of_each_document(hits) if whole else hits)[:RANKS]


def mrr(targets: Sequence[Target], ranked: Sequence[Hit]) -> float:
    """One over the rank by which half of some piece of evidence has been seen."""
    return next((1 / rank for rank, shares in enumerate(_shares(targets, ranked)) if max(shares) >= 0.5), 0.0)


def ndcg(targets: Sequence[Target], ranked: Sequence[Hit]) -> float:
    """A hit gains what it adds to the evidence seen so far, so repeats and overlaps gain nothing."""
    grades = [target.evidence.grade for target in targets]
    seen = [sum(g * share for g, share in zip(grades, shares, strict=True)) for shares in _shares(targets, ranked)]
    gained = sum((seen[rank] - seen[rank - 1]) / math.log2(rank + 1) for rank in range(1, len(seen)))
    ideal = sum(grade / math.log2(rank + 1) for rank, grade in enumerate(sorted(grades, reverse=True)[:RANKS], 1))
    # One chunk can hold two pieces of evidence, and so beat one piece a rank.
    return min(1.0, gained / ideal)


def difference(before: Sequence[float], after: Sequence[float]) -> Difference:
    """By a bootstrap over the queries, seeded so that the same runs give the same interval."""
    import numpy as np

    changes, random = np.subtract(after, before), np.random.default_rng(0)
    low, high = np.quantile([random.choice(changes, len(changes)).mean() for _ in range(_RESAMPLES)], [0.025, 0.975])
    return Difference(float(changes.mean()), float(low), float(high))


def _shares(targets: Sequence[Target], hits: Sequence[Hit]) -> list[list[float]]:
    """Of each target, how much the first 0, 1, 2... hits hold."""
    found: list[set[int]] = [set() for _ in targets]
    shares = [[0.0] * len(targets)]
    for hit in hits:
        found = [parts | target.held_by(hit) for parts, target in zip(found, targets, strict=True)]
        shares.append([len(parts) / len(target.parts) for parts, target in zip(found, targets, strict=True)])
    return shares


def _first_of_each_document(hits: Sequence[Hit]) -> Iterator[Hit]:
    seen = set()
    for hit in hits:
        if (document := (hit.source, str(hit.metadata.get("_id", hit.metadata.get("id"))))) not in seen:
            seen.add(document)
            yield hit
