"""The three modes of search: each asks the index for candidates, and scores them."""

from concurrent.futures import ThreadPoolExecutor

from docmill.embedders.base import Embedder
from docmill.query.finder import Finder
from docmill.query.fusion import NAME, NEIGHBOUR, SAME_PAGE, Blend, Pool, name_bonuses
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
    named, matching = finder.named(words), finder.matching(words, as_phrases=bool(words.phrases))
    pool = Pool(bonuses=name_bonuses(named))
    scores = {candidate.key: candidate.score / matching.best[0].score for candidate in matching.best}
    for candidate in matching.best:
        pool.add(candidate, scores[candidate.key])
    for first in named.best:
        if words.is_quoted_from(first.name):
            pool.add(first, scores.get(first.key, 0) + words.spell(first.name), by_name=True)
    return pool


def by_both(finder: Finder, query: str, embedder: Embedder, rows: int) -> Pool:
    words = Words.of(query)
    # LanceDB and the embedder both let go of the interpreter, so the keyword searches take no time of their own.
    with ThreadPoolExecutor(1) as aside:
        keyed = aside.submit(lambda: (finder.named(words), finder.matching(words), finder.matching(words, True)))
        vector = embedder.query(query)
        near, (named, matching, quoting) = finder.nearest(vector), keyed.result()
    blend = Blend(near, matching, len(words.terms), rows, _understood(embedder, query))
    pool = Pool(bonuses=name_bonuses(named), quoting={candidate.key for candidate in quoting.best})
    within = []
    if near.floor is not None:
        # A named file is searched by itself if its bonus could lift chunks that the first search did not reach.
        lead = near.best[: finder.wanted // 2][-1].score - near.floor
        files = [file_id for file_id, bonus in pool.bonuses.items() if bonus > max(lead, NAME / 2)]
        within = finder.nearest(vector, files).best if files else []
        blend.cosines |= {candidate.key: candidate.score for candidate in within}
    for candidate in near.best + matching.best + quoting.best:
        pool.add(candidate, blend.score(candidate.key))
    for candidate in within:
        pool.add(candidate, blend.score(candidate.key), by_name=True)
    for first in named.best:
        if first.file_id in pool.bonuses:
            pool.add(first, blend.score(first.key) + words.spell(first.name), by_name=True)
    pool.lend(NEIGHBOUR * blend.sureness)
    pool.spread(max(SAME_PAGE, blend.sureness))
    return pool


def _understood(embedder: Embedder, query: str) -> float:
    """The share of the query's tokens that are not the unknown one. An English model has few for Chinese."""
    if query.isascii() or not (tokenizer := embedder.own_tokenizer()):
        return 1.0
    special = list(tokenizer.encode("").ids)
    one, other, asked = ([n for n in tokenizer.encode(text).ids if n not in special] for text in (*_UNKNOWN, query))
    return 1 - asked.count(one[-1]) / len(asked) if asked and one and one == other else 1.0
