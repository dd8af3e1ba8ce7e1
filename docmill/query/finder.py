"""Every LanceDB query that a search makes."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from docmill.query.words import Words

if TYPE_CHECKING:
    from docmill.embedders.base import Vectors

SHOWN = ["id", "source", "text", "start", "end", "page", "page_end", "headings", "place", "metadata"]
_KNOWN = ["file_id", "position", "page", "vector_key"]
_DEPTH = 40
"""Rows that each kind of search offers, unless many more hits are wanted."""
_MOST_ROWS = 4096
"""In one query, when copies or ties call for more."""
_NAMES = 16
"""Words that are in the paths of this many files name none of them."""


@dataclass(slots=True)
class Candidate:
    row: int
    """LanceDB's id."""
    file_id: str
    position: int
    page: int | None
    key: str
    """Copies share it: it is the hash of the embedded text."""
    score: float
    """A cosine or a BM25 score."""
    name: str = ""
    """The terms of the file's path, where that is what matched."""


@dataclass(frozen=True)
class Ranking:
    best: list[Candidate] = field(default_factory=list)
    floor: float | None = None
    """No other row scores more. None where no other row matches."""


@dataclass(frozen=True)
class Finder:
    lance: Any
    conditions: Sequence[str]
    """The user's filters, which apply before any limit."""
    wanted: int
    """Distinct texts."""

    def nearest(self, vector: "Vectors", files: Collection[str] = ()) -> Ranking:
        def query() -> Any:
            found = self.lance.search(vector, vector_column_name="vector").distance_type("dot")
            # A few files' rows are quick to scan, and the index might miss them.
            return found.bypass_vector_index() if files else found.search_effort(0.75).refine_factor(1)

        return self._best(query, "_distance", [_among("file_id", files)] if files else [])

    def matching(self, words: Words, as_phrases: bool = False) -> Ranking:
        """Chunks with any of the terms, or else with all of the phrases."""
        from lancedb.query import BooleanQuery, Occur, PhraseQuery

        if not (words.phrases if as_phrases else words.terms):
            return Ranking()
        match = _any_of(words.terms, "terms")
        if words.codes:
            # Or else a text that repeats a code's pieces would beat the one that has the code.
            match = BooleanQuery([(Occur.SHOULD, match), (Occur.SHOULD, _any_of(words.codes, "terms"))])
        if as_phrases:
            musts = [
                (Occur.MUST, PhraseQuery(phrase, "terms", slop=0, document_granularity=None))
                for phrase in words.phrases
            ]
            match = BooleanQuery([*musts, (Occur.SHOULD, match)])
        return self._best(lambda: self.lance.search(match), "_score", [])

    def named(self, words: Words) -> Ranking:
        """The first chunk of each file whose path has some of the words."""
        if not words.names:
            return Ranking()
        query = self.lance.search(_any_of(words.names, "name_terms"))
        rows = self._candidates(query, "_score", [], _NAMES, "name_terms")
        return Ranking(rows, rows[-1].score if len(rows) == _NAMES else None)

    def shown(self, rows: list[int]) -> list[dict[str, Any]]:
        found: list[dict[str, Any]] = self.lance.take_row_ids(rows).select(SHOWN).to_arrow().to_pylist() if rows else []
        return found

    def copies(self, keys: Collection[str]) -> list[dict[str, Any]]:
        """Every row of these keys, in the order of their sources."""
        return self._rows(_among("vector_key", keys), ["source", *_KNOWN]) if keys else []

    def around(self, places: Collection[tuple[str, int]], reach: int) -> list[dict[str, Any]]:
        """The chunks within `reach` of each file's id and position."""
        spans = [
            f"({_among('file_id', [id])} AND position BETWEEN {at - reach:d} AND {at + reach:d})" for id, at in places
        ]
        # In groups, since the SQL parser takes each OR as one level deeper.
        groups = (" OR ".join(spans[first : first + 20]) for first in range(0, len(spans), 20))
        return [row for group in groups for row in self._rows(f"({group})", [*SHOWN, "file_id", "position"])]

    def _rows(self, condition: str, columns: list[str]) -> list[dict[str, Any]]:
        rows = self._filtered(self.lance.search(), [condition]).select(columns).with_row_id(True).limit(None).to_arrow()
        found: list[dict[str, Any]] = rows.sort_by([("source", "ascending"), ("position", "ascending")]).to_pylist()
        return found

    def _best(self, query: Callable[[], Any], by: str, conditions: list[str]) -> Ranking:
        """Goes on until enough texts beat the last row. So copies crowd nothing out, and no tie is cut by chance."""
        depth, found = max(_DEPTH, 2 * self.wanted), list[Candidate]()
        while True:
            keys = {candidate.key for candidate in found}
            unseen = [f"NOT {_among('vector_key', keys)}"] if keys else []
            found += (rows := self._candidates(query(), by, conditions + unseen, depth))
            if len(rows) < depth:
                return Ranking(found)
            above = [candidate for candidate in found if candidate.score > rows[-1].score]
            if len({candidate.key for candidate in above}) >= self.wanted:
                return Ranking(above, rows[-1].score)
            if len(keys) >= max(self.wanted, _MOST_ROWS // 4):
                return Ranking(found, rows[-1].score)
            depth = max(depth, min(4 * depth, _MOST_ROWS))

    def _candidates(self, query: Any, by: str, conditions: list[str], limit: int, *more: str) -> list[Candidate]:
        query = self._filtered(query, conditions).select([*_KNOWN, by, *more])
        rows = query.with_row_id(True).limit(limit).to_arrow()
        if not rows.num_rows:
            return []
        columns = [rows[name].to_pylist() for name in ("_rowid", *_KNOWN, by, *more)]
        if by == "_distance":
            columns[-1] = [1 - distance for distance in columns[-1]]
        return sorted(map(Candidate, *columns), key=lambda candidate: -candidate.score)

    def _filtered(self, query: Any, conditions: list[str]) -> Any:
        both = [*self.conditions, *conditions]
        return query.where(" AND ".join(both), prefilter=True) if both else query


def _any_of(terms: list[str], column: str) -> Any:
    from lancedb.query import MatchQuery

    return MatchQuery(" ".join(terms), column)  # type: ignore[call-arg]  # mypy misses its fields' defaults


def _among(column: str, hashes: Iterable[str]) -> str:
    """Only for docmill's own hex digests, which need no escaping."""
    return f"{column} IN ({', '.join(map(repr, sorted(hashes)))})"
