import json
import math
import shutil

import pytest
from click.testing import CliRunner

from docmill import Corpus
from docmill.cli import main
from docmill.errors import DocmillError
from docmill.query import metrics
from docmill.query.evidence import Target
from docmill.query.questions import Evidence, read_questions
from docmill.records import Hit

LEAVE = "# Leave\n\nStaff get **25** days of paid holiday a year, and may carry five of them over into the next one."
QUERIES = [
    {"id": 1, "query": "holiday allowance", "evidence": [{"doc": "leave.md", "text": "get 25 days of paid holiday"}]},
    {"id": 2, "query": "days of holiday", "evidence": [{"doc": "leave.md", "start": 21, "end": 23, "text": "25"}]},
    {"id": 3, "query": "paid holiday", "evidence": [{"doc": "hr/leave.md", "start": 9, "end": len(LEAVE)}]},
    {"id": 4, "query": "trains", "evidence": [{"text": "Book trains rather than flights"}]},
]
CONFIG = '[[sources]]\npath = "docs"\n[[readers]]\nuse = "json"\ntext_keys = ["text"]\nmetadata_keys = ["_id"]\n'


def write(path, rows):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("eval")
    records = [{"_id": "r1", "text": "Otters eat fish."}, {"_id": "r2", "text": "Otters and beavers swim."}]
    write(folder / "docs" / "corpus.jsonl", records)
    (folder / "docs" / "hr").mkdir()
    (folder / "docs" / "hr" / "leave.md").write_text(LEAVE)
    (folder / "docs" / "travel.md").write_text("Book trains rather than flights.")
    (folder / "docmill.toml").write_text(CONFIG)
    write(folder / "queries.jsonl", QUERIES)
    (corpus := Corpus(folder)).sync()
    return corpus


def hit(text="", source="docs/a.pdf", page=None, page_end=None):
    return Hit("", source, text, 0, 0, page, page_end, [], "", {}, 0)


def test_quotes_and_spans_are_found_through_markup(corpus):
    result = corpus.eval(corpus.folder / "queries.jsonl")
    assert (result.queries, result.recall, result.mrr, result.ndcg, result.missing) == (4, 1, 1, 1, [])


def test_recall_counts_only_what_fits_the_budget(corpus):
    recalls = [row.recall for row in corpus.eval(corpus.folder, budget=60).per_query]
    assert recalls[:2] == [1, 1]
    assert 0.3 < recalls[2] < 0.6


def test_a_page_counts_once_and_only_in_its_own_file():
    targets = [Target(Evidence(doc="a.pdf", page=page), ("",)) for page in (3, 9)]
    hits = [hit("x", "docs/aa.pdf", 3), hit("x", page=2, page_end=3), hit("x", page=3), hit("x", page=9)]
    assert [metrics.recall(targets, hits, budget) for budget in (1, 3, 4)] == [0, 0.5, 1]
    assert metrics.mrr(targets, hits) == 0.5
    assert metrics.ndcg(targets, hits) == pytest.approx((1 / math.log2(3) + 1 / math.log2(5)) / (1 + 1 / math.log2(3)))


def test_beir_judges_records_and_files_by_grade(corpus, tmp_path):
    write(tmp_path / "queries.jsonl", [{"_id": "q", "text": "otters eat fish"}, {"_id": "train", "text": "unjudged"}])
    (qrels := tmp_path / "qrels" / "test.tsv").parent.mkdir()
    qrels.write_bytes(b"query-id\tcorpus-id\tscore\r\nq\tr1\t1\r\nq\tr2\t2\r\nq\ttravel\t0\r\nq\tgone\t1\r\n")

    for path in (tmp_path, tmp_path / "queries.jsonl", qrels):
        result = corpus.eval(path)
        assert (result.queries, result.missing) == (1, ["gone"])
        assert result.ndcg == pytest.approx((1 + 2 / math.log2(3)) / (2 + 1 / math.log2(3) + 1 / 2))


def test_the_interval_tells_a_steady_gain_from_noise():
    steady, noisy = metrics.difference([0] * 40, [1, 0] * 20), metrics.difference([0, 1] * 20, [1, 0] * 20)
    assert (steady.mean, steady.low, steady.high) == pytest.approx((0.5, 0.35, 0.65), abs=0.03)
    assert noisy.low < 0 < noisy.high


def test_a_second_config_is_compared_and_leaves_the_index_as_it_was(corpus, tmp_path):
    (other := tmp_path / "tiny.toml").write_text(CONFIG + "[chunker]\nmax_tokens = 8\n")
    state = corpus.folder / ".docmill"
    before = (state / "manifest.json").read_bytes(), sorted((state / "index").glob("*.lance"))

    arguments = ["eval", corpus.folder / "queries.jsonl", "--against", other, "--project", corpus.folder]
    result = json.loads(CliRunner().invoke(main, [*map(str, arguments), "--json"]).stdout)

    change = result["difference"]["recall"]
    assert change["low"] <= change["mean"] == pytest.approx(result["against"]["recall"] - result["recall"])
    assert change["mean"] < 0
    assert "3" in [pair["after"]["id"] for pair in result["worse"]]
    assert "3: paid holiday" in CliRunner().invoke(main, list(map(str, arguments))).stdout
    assert ((state / "manifest.json").read_bytes(), sorted((state / "index").glob("*.lance"))) == before


def test_another_chunker_goes_live_only_if_it_passes_the_floor(corpus, tmp_path):
    folder = shutil.copytree(corpus.folder, tmp_path / "copy")
    gated = {"queries": "queries.jsonl", "floor": 0.95}

    refused = Corpus(folder, eval=gated, chunker={"max_tokens": 8}).sync()
    assert "under eval.floor" in " ".join(refused.warnings)
    assert not refused.ok
    assert Corpus(folder).search("holiday")[0].text == LEAVE

    assert Corpus(folder, eval=gated, chunker={"max_tokens": 100}).sync().ok


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no query"),
        ("[1]", "line 1 is not a JSON object"),
        ('\n{"query": "a"}', "line 2: the query has no `evidence`"),
        ('{"query": "a", "evidence": [{"page": 1}]}', "needs `doc`"),
        ('{"query": "a", "evidence": [{"doc": "a", "page": 0}]}', "evidence.0.page"),
        ('{"query": "a", "evidence": [{"doc": "a", "start": 5}]}', "a greater `end`"),
        ('{"query": "a", "evidence": [{"doc": "a", "quote": "b"}]}', "evidence.0.quote"),
        ('{"id": 1, "query": "a"}\n{"id": "1", "query": "b"}', "used twice"),
    ],
)
def test_a_bad_query_file_says_where_and_why(tmp_path, text, message):
    (path := tmp_path / "queries.jsonl").write_text(text)
    with pytest.raises(DocmillError, match=message):
        read_questions(path)


def test_queries_for_other_documents_are_refused_rather_than_scored_zero(corpus, tmp_path):
    with pytest.raises(DocmillError, match=r"such as other\.md"):
        corpus.eval(write(tmp_path / "q.jsonl", [{"query": "a", "evidence": [{"doc": "other.md"}]}]))
