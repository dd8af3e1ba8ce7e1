import pytest

from docmill.query.finder import Candidate, Ranking
from docmill.query.fusion import Blend, Pool, name_bonuses


def chunk(key, score, position=0, page=None, file_id="a"):
    return Candidate(hash(key), file_id, position, page, key, score)


def pooled(*chunks):
    pool = Pool()
    for candidate in chunks:
        pool.add(candidate, candidate.score)
    return pool


def test_a_chunk_beside_the_best_hit_rises_but_never_past_it():
    pool = pooled(chunk("best", 1, 5), chunk("alone", 0.6, 20), chunk("beside", 0.5, 6), chunk("far", 0, 40))
    pool.lend(0.4)
    assert pool.ranked() == ["best", "beside", "alone", "far"]

    pool = pooled(chunk("best", 1, 20), *(chunk(f"run{at}", 0.99, at) for at in range(3)), chunk("far", 0, 40))
    pool.lend(0.4)
    assert pool.ranked()[0] == "best"


@pytest.mark.parametrize(("kept", "second"), [(1, "same page"), (0.5, "other page")])
def test_only_an_unsure_search_makes_way_for_other_pages(kept, second):
    pool = pooled(chunk("best", 1, 0, 1), chunk("same page", 0.9, 1, 1), chunk("other page", 0.7, 9, 4), chunk("x", 0))
    pool.spread(kept)
    assert pool.ranked()[:2] == ["best", second]


@pytest.mark.parametrize(
    ("terms", "understood", "winner"), [(2, 1, "by words"), (20, 1, "by meaning"), (20, 0.02, "by words")]
)
def test_keywords_count_when_they_cover_the_query_or_the_model_is_blind(terms, understood, winner):
    near = Ranking([chunk("by meaning", 0.7), chunk("by words", 0.3)])
    blend = Blend(near, Ranking([chunk("by words", 10)]), terms, 1000, understood)
    assert max(("by meaning", "by words"), key=blend.score) == winner


def test_a_word_in_very_many_paths_names_no_file():
    files = [chunk(name, score, file_id=name) for name, score in (("a", 4), ("b", 1), ("c", 1))]
    assert name_bonuses(Ranking(files, floor=1)).keys() == {"a"}
