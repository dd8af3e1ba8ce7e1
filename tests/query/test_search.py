import subprocess
import sys
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from docmill import Corpus
from docmill.errors import DocmillError

MODES = ["hybrid", "vector", "keyword"]
STEPS = [f"Step {n}. " + f"Turn valve {n} slowly and watch the gauge until the needle rests. " * 9 for n in range(6)]
STEPS[3] += "A whistle means that the gasket leaks."
COPIED = "Visitors must wear a badge at all times."
FILES = {
    "leave.md": "Staff are entitled to 25 days of paid holiday each year.",
    "parts/a.md": "Order the shaft seal XK-4471-B for the pump.",
    "parts/b.md": "Order the shaft seal XK-4417-B for the pump. Bin 4471 holds the XK range, row B.",
    "parts/c.md": "Order the seal on the shaft, ＺＱ－９９０２, for the pump.",
    "code/settings.py": "max_wal_size = 4\ndef getUserName(): pass",
    "code/notes.txt": "The max size of the WAL is not the size of the max row.",
    "hamlet.txt": "To be, or not to be, that is the question.",
    "hash.txt": "The release has the checksum " + "9f86d081884c7d65" * 4,
    "zh.md": "员工每年享有十五天带薪年假。",
    "zh2.md": "出差须提前申请，发票在回来后报销。",
    "ko.md": "학생들은 도서관에서 책을 읽습니다.",
    "ja.md": "東京タワーは港区にあります。",
    "th.md": "พนักงานต้องสวมหมวกนิรภัย",
    "el.md": "Η ΟΔΟΣ είναι κλειστή. Le café ferme tôt.",
    "Q3-budget_final.csv": "item,cost\nchairs,300",
    "reports/NorthWind_2022.md": "Revenue grew by four percent.",
    "reports/NorthWind_2023.md": "Revenue grew by nine percent.",
    "reports/Contoso_2023.md": "Revenue grew by two percent.",
    "procedure.md": "\n\n".join(STEPS),
    "o'brien \"x\"/it's 100%.md": "---\nauthor: O'Brien\nyear: 2024\ntags: [a, b]\n---\nThe pump is grey.",
    unicodedata.normalize("NFD", "résumé.md"): "---\nauthor: Ada\nyear: 2.5\ndraft: true\n---\nThe pump is green.",
    **{f"copies/{n:03}.txt": COPIED for n in range(150)},
}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("search")
    for name, text in FILES.items():
        (path := folder / "docs" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    corpus = Corpus(folder)
    assert corpus.sync(folder / "docs").failed == 0
    return corpus


def paths(hits):
    return [unicodedata.normalize("NFC", hit.source).removeprefix("docs/") for hit in hits]


@pytest.mark.parametrize("mode", ["hybrid", "keyword"])
@pytest.mark.parametrize(
    ("query", "path"),
    [
        ("XK-4471-B", "parts/a.md"),
        ("xk4471b", "parts/a.md"),
        ("which pump takes XK‑4471‑B?", "parts/a.md"),
        ("ＸＫ－４４１７－Ｂ", "parts/b.md"),
        ("ZQ-9902", "parts/c.md"),
        ('"shaft seal" XK-4417-B', "parts/b.md"),
        ("max_wal_size", "code/settings.py"),
        ("get_user_name", "code/settings.py"),
        ("9f86d081884c7d65" * 4, "hash.txt"),
        ("年假", "zh.md"),
        ("票", "zh2.md"),
        ("怎么报销？", "zh2.md"),
        ("도서관", "ko.md"),
        ("학생이", "ko.md"),
        ("ﾀﾜｰ", "ja.md"),
        ("หมวก", "th.md"),
        ("οδος", "el.md"),
        ("cafe", "el.md"),
        ("to be or not to be", "hamlet.txt"),
        ('"seal on the shaft"', "parts/c.md"),
        ("“带薪年假”", "zh.md"),
        ("Q3-budget_final.csv", "Q3-budget_final.csv"),
        ("budget", "Q3-budget_final.csv"),
        ('"budget final"', "Q3-budget_final.csv"),
        ("How did North Wind's revenue grow in FY2023?", "reports/NorthWind_2023.md"),
        ("Contoso revenue", "reports/Contoso_2023.md"),
    ],
)
def test_the_words_that_people_type_find_their_file(corpus, query, path, mode):
    assert paths(corpus.search(query, mode=mode))[0] == path


@pytest.mark.parametrize("query", ["how much vacation do I get?", "can I take time off slowly as annual leave"])
def test_a_paraphrase_beats_a_chance_keyword(corpus, query):
    assert paths(corpus.search(query))[0] == "leave.md"


def test_keyword_search_requires_a_phrase_and_hybrid_search_puts_it_first(corpus):
    query = '"shaft seal" ZQ-9902'
    assert sorted(paths(corpus.search(query, mode="keyword"))) == ["parts/a.md", "parts/b.md"]
    assert paths(corpus.search(query))[2] == "parts/c.md"
    assert corpus.search('"seal shaft"', mode="keyword") == []


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.text(st.characters(), max_size=6) | st.sampled_from([*"\"'\\()*:~ \0\ud800", " OR ", "pump", "假"])))
def test_no_query_raises_or_escapes_a_filter(corpus, pieces):
    for mode in MODES:
        assert all(path.startswith("parts/") for path in paths(corpus.search("".join(pieces), 5, mode, path="parts/")))


@pytest.mark.parametrize("query", ["", " \n", '""', "' OR 1=1 --", "pump " * 100_000, '"a" ' * 500, "假" * 100_000])
def test_empty_and_huge_queries_are_answered(corpus, query):
    assert set(paths(corpus.search(query, path="leave.md"))) <= {"leave.md"}


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"path": "parts/[ab].md"}, {"parts/a.md", "parts/b.md"}),
        ({"path": ["docs/LEAVE.md", "*.py"]}, {"leave.md", "code/settings.py"}),
        ({"path": 'o\'brien "x"/'}, {"o'brien \"x\"/it's 100%.md"}),
        ({"path": "r?sumé.md"}, {"résumé.md"}),
        ({"path": ["x') OR ('1'='1", "\\", "\\'", "a\0", "(", "[", "%", "[']"]}, set()),
        ({"format": [".CSV", "py"]}, {"Q3-budget_final.csv", "code/settings.py"}),
        ({"format": "text/plain", "path": "code"}, {"code/notes.txt"}),
        ({"where": {"author": "O'Brien"}}, {"o'brien \"x\"/it's 100%.md"}),
        ({"where": {"year": "2024", "tags": "b"}}, {"o'brien \"x\"/it's 100%.md"}),
        ({"where": {"year": [2.5, 7], "draft": True}}, {"résumé.md"}),
        ({"where": {"year": 2}}, set()),
        ({"where": {"author": []}}, set()),
        ({"where": {"a') OR true --": "'"}}, set()),
    ],
)
def test_filters_apply_before_the_top_k_and_mean_the_same_for_an_export(corpus, filters, expected):
    for mode in ("hybrid", "vector"):
        assert set(paths(corpus.search("visitors wear a badge", max(1, len(expected)), mode, **filters))) == expected
    assert {unicodedata.normalize("NFC", row["source"])[5:] for row in corpus.chunks(**filters)} == expected


@pytest.mark.parametrize("mode", MODES)
def test_copies_are_one_hit_that_names_the_others(corpus, mode):
    first, *others = corpus.search("must visitors wear a badge?", 4, mode)
    assert [first.source, *first.copies] == [f"docs/copies/{n:03}.txt" for n in range(150)]
    assert len(others) == 3 or mode == "keyword"
    assert all(hit.text != COPIED and not hit.copies for hit in others)


def test_a_copy_is_found_by_its_own_path(corpus):
    (hit,) = corpus.search("badge", path="copies/07[12].txt")
    assert (hit.source, hit.copies) == ("docs/copies/071.txt", ["docs/copies/072.txt"])
    assert paths(corpus.search("badge 123"))[0] == "copies/123.txt"


def test_neighbours_come_in_the_files_order(corpus):
    (hit,) = corpus.search("whistle gasket", 1, neighbours=2)
    starts = [row["start"] for row in corpus.chunks(path="procedure.md")]
    at = starts.index(hit.start)
    assert "whistle" in hit.text
    assert [chunk.start for chunk in (*hit.before, hit, *hit.after)] == starts[at - 2 : at + 3]
    assert len(corpus.search("valve", 100, neighbours=10**30, path="procedure.md")[0].to_dict()["after"]) < len(starts)


@pytest.mark.parametrize("mode", MODES)
def test_a_smaller_k_gives_the_start_of_the_same_list(corpus, mode):
    hits = corpus.search("pump valve revenue", 20, mode)
    assert corpus.search("pump valve revenue", 3, mode) == hits[:3]
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert len(corpus.search("pump valve revenue", 10**12, mode)) >= len(hits)


@pytest.mark.parametrize(
    "options", [{"k": 0}, {"mode": "fts"}, {"neighbours": -1}, {"paths": "a"}, {"where": "a=b"}, {"format": "*"}]
)
def test_a_wrong_option_is_refused(corpus, options):
    with pytest.raises(DocmillError):
        corpus.search("pump", **options)


def test_queries_are_embedded_as_the_table_was_whatever_the_config_says(corpus):
    changed = Corpus(corpus.folder, embedder={"query_prefix": "zebra: ", "pooling": "cls"})
    assert changed.search("holiday", mode="vector") == corpus.search("holiday", mode="vector")


def test_the_command_filters_tells_of_copies_and_imports_no_dagster(corpus):
    arguments = ["search", "badge", "--type", "txt", "--path", "copies/", "--where", "charset=utf-8"]
    arguments += ["--where", "charset=ascii", "--project", corpus.folder]
    done = subprocess.run([sys.executable, "-X", "importtime", "-m", "docmill", *arguments], capture_output=True)
    assert b"1. docs/copies/000.txt" in done.stdout
    assert b"and 146 more" in done.stdout
    assert b" lancedb\n" in done.stderr
    assert b" dagster\n" not in done.stderr


@pytest.mark.slow
def test_the_reranker_orders_the_same_hits_and_leaves_chinese_alone(corpus):
    pytest.importorskip("sentence_transformers")
    query = "what does a whistling sound indicate?"
    plain, reranked = (corpus.search(query, 25, rerank=rerank) for rerank in (False, True))
    assert "whistle" in reranked[0].text
    assert reranked != plain
    assert {hit.id for hit in reranked} == {hit.id for hit in plain}
    assert paths(corpus.search("怎么报销？", rerank=True))[0] == "zh2.md"
    with pytest.raises(DocmillError, match="no cross-encoder"):
        Corpus(corpus.folder, search={"reranker": "sentence-transformers/all-MiniLM-L6-v2"}).search(query, rerank=True)
