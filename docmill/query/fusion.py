"""One score for each candidate, from its vector, its words, its file's name and its neighbours.

The scale is the cosine's. Nothing is fitted to a corpus: each query shows how far its keywords deserve trust.
"""

import math
from collections import Counter
from dataclasses import dataclass, field

from docmill.query.finder import Candidate, Ranking

KEYWORDS = 3.0
"""What a chunk gains by having every word of the query, if all are rare."""
NAME = 0.2
"""What the chunks of the file that the query names best gain."""
NEIGHBOUR = 0.4
"""How much of its distance from the best hit a chunk makes up by standing beside that hit."""
SAME_PAGE = 0.5
"""The least that is left of a chunk's lead for each better one on its page."""
CONTENDERS = 60
"""Scores are compared by their lead over this rank's."""


@dataclass
class Pool:
    """The candidates of one query. Copies count as one."""

    scores: dict[str, float] = field(default_factory=dict)
    rows: dict[str, dict[int, Candidate]] = field(default_factory=dict)
    bonuses: dict[str, float] = field(default_factory=dict)
    """By file, for its name."""
    by_name: set[str] = field(default_factory=set)
    """Those that were found only through their file's name."""
    quoting: set[str] = field(default_factory=set)
    """Those that hold the query's quoted phrases."""

    def add(self, candidate: Candidate, score: float, by_name: bool = False) -> None:
        if by_name and candidate.key not in self.scores:
            self.by_name.add(candidate.key)
        score += self.bonuses.get(candidate.file_id, 0)
        self.scores[candidate.key] = max(score, self.scores.get(candidate.key, score))
        self.rows.setdefault(candidate.key, {})[candidate.row] = candidate

    def ranked(self) -> list[str]:
        return sorted(self.scores, key=lambda key: (-self.scores[key], key))

    def lend(self, share: float = NEIGHBOUR) -> None:
        """An answer runs over a chunk's ends, and a match amid others is seldom chance. The best hit stays the best."""
        floor, span = self._range()
        leads = {key: max(0, score - floor) / span for key, score in self.scores.items()}
        at = {(row.file_id, row.position): leads[key] for key, rows in self.rows.items() for row in rows.values()}
        for key, rows in self.rows.items():
            beside = max(sum(at.get((r.file_id, r.position + step), 0) for step in (-1, 1)) for r in rows.values())
            self.scores[key] += span * (1 - leads[key]) * share * beside

    def spread(self, kept: float) -> None:
        """Makes way for other pages."""
        floor, seen = self._range()[0], Counter[tuple[str, int]]()
        for key in self.ranked():
            file_id, _, page = min((row.file_id, row.position, row.page) for row in self.rows[key].values())
            if page and self.scores[key] > floor:
                self.scores[key] = floor + (self.scores[key] - floor) * kept ** seen[file_id, page]
                seen[file_id, page] += 1

    def put_quotes_first(self) -> None:
        """By as much as it takes, so that scores still fall with the rank."""
        keys = self.quoting
        if (firsts := [self.scores[key] for key in keys]) and len(keys) < len(self.scores):
            behind = max(score for key, score in self.scores.items() if key not in keys) - min(firsts)
            for key in keys:
                self.scores[key] += max(0, behind) + NAME

    def _range(self) -> tuple[float, float]:
        scores = sorted(self.scores.values(), reverse=True)[:CONTENDERS] or [0.0]
        return scores[-1], scores[0] - scores[-1] or 1


class Blend:
    """How one query weighs its two kinds of score."""

    def __init__(self, near: Ranking, matching: Ranking, terms: int, rows: int, understood: float) -> None:
        """`understood` is the share of the query that the embedder has tokens for."""
        self.cosines = {candidate.key: candidate.score for candidate in near.best}
        self._understood = understood
        # A chunk that one search did not reach lies somewhere under that search's last.
        last = min(self.cosines.values(), default=0.0)
        self._far = last - (max(self.cosines.values(), default=0.0) - last) / 2
        top = matching.best[0].score if matching.best else 0.0
        # What BM25 gives a chunk of usual length for having each term once, if no other chunk has it.
        ideal = terms * math.log(1 + (rows - 0.5) / 1.5)
        self.coverage = min(1.0, top / ideal) if top else 0.0
        """Low for a paraphrase or a wordy question, whose best keyword match is mostly chance."""
        weight = KEYWORDS * self.coverage**1.5 / top if top else 0.0
        self._keywords = {candidate.key: weight * candidate.score for candidate in matching.best}
        self._faint = weight * (matching.floor or 0.0)

    def score(self, key: str) -> float:
        return self._understood * self.cosines.get(key, self._far) + self._keywords.get(key, self._faint)

    @property
    def sureness(self) -> float:
        """A sure search goes deep into the best passage. An unsure one had better show more pages."""
        return min(1.0, 3 * self.coverage)


def name_bonuses(named: Ranking) -> dict[str, float]:
    floor = named.floor or 0.0
    return {row.file_id: NAME * (row.score - floor) / named.best[0].score for row in named.best if row.score > floor}
