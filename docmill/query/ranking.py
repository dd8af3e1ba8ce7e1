"""The three modes of search: each asks the index for candidates, and scores them."""

from docmill.embedders.base import Embedder
from docmill.query.finder import Finder
from docmill.query.fusion import NAME, NEIGHBOUR, SAME_PAGE, Blend, Pool, name_bonuses, spelled_out
from docmill.query.words import Words

# No vocabulary has these two hieroglyphs, so they show what a tokenizer makes of the unknown.
_UNKNOWN = "\U00013000", "\U00013001"


def by_vector(finder: Finder, query: str, embedder: Embedder) -> Pool:
    pool = Pool()
    for candidate in finder.nearest(embedder.query(query)).best:
        pool.add(candidate, candidate.score)
    return pool


def by_keyword(finder: Finder, query: str) -> Pool:
    """The best match of the text scores 1."""
    words = Words.of(query)
    named, matching = finder.named(words), finder.matching(words, bool(words.phrases), with_vectors=False)
    pool = Pool(bonuses=name_bonuses(named))
    scores = {candidate.key: candidate.score / matching.best[0].score for candidate in matching.best}
    for candidate in matching.best:
        pool.add(candidate, scores[candidate.key])
    for first in named.best:
        if words.is_quoted_from(first.extra):
            pool.add(first, scores.get(first.key, 0) + spelled_out(words, first), by_name=True)
    return pool


def by_both(finder: Finder, query: str, embedder: Embedder, rows: int) -> Pool:
    words, vector = Words.of(query), embedder.query(query)
    near, named = finder.nearest(vector), finder.named(words)
    matching, quoting = (finder.matching(words, as_phrases, with_vectors=True) for as_phrases in (False, True))
    blend = Blend(words, matching, rows, vector, _understood(embedder, query))
    pool = Pool(bonuses=name_bonuses(named))
    for candidate in matching.best + quoting.best:
        pool.add(candidate, blend.of_match(candidate))
    for candidate in near.best:
        pool.add(candidate, blend.score(candidate.key, candidate.score))
    if near.floor is not None and pool.bonuses:
        # The named files' other chunks are no better than either floor, but their bonus may lift them into the hits.
        to_beat = sorted(pool.scores.values())[-finder.wanted :][0] - blend.score(None, near.floor)
        if files := [file_id for file_id, bonus in pool.bonuses.items() if bonus > max(to_beat, NAME / 2)]:
            for candidate in finder.nearest(vector, files).best:
                pool.add(candidate, blend.score(candidate.key, candidate.score), by_name=True)
    for first in named.best:
        if first.file_id in pool.bonuses:
            known = pool.scores[first.key] - pool.bonuses[first.file_id] if first.key in pool.scores else 0
            pool.add(first, known + spelled_out(words, first), by_name=True)
    pool.lend(NEIGHBOUR * blend.sureness)
    pool.spread(max(SAME_PAGE, blend.sureness))
    pool.quoting = {candidate.key for candidate in quoting.best}
    pool.put_quotes_first()
    return pool


def _understood(embedder: Embedder, query: str) -> float:
    """The share of the query's tokens that are not the unknown one. An English model has few for Chinese."""
    if query.isascii() or not (tokenizer := embedder.own_tokenizer()):
        return 1.0
    special = list(tokenizer.encode("").ids)
    one, other, asked = ([n for n in tokenizer.encode(text).ids if n not in special] for text in (*_UNKNOWN, query))
    return 1 - asked.count(one[-1]) / len(asked) if asked and one and one == other else 1.0
