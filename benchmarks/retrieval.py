"""Scores search on the labelled sets, with default options and through the public interface.

    python benchmarks/retrieval.py [SET...] [--data FOLDER] [--work FOLDER] [--mode MODE]... [--rerank]

The sets are chroma, cmrc, finance, xquad-en, xquad-zh and scifact. Each set and mode prints one line of JSON: the
share of the evidence in 4,000 bytes of hits by score.py or, for scifact, nDCG@10 by `docmill eval`. The filings and
scifact take minutes to embed; with --work the indexes are kept for the next run.
"""

import argparse
import json
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import score

from docmill import Corpus

SETS = {
    "chroma": "retrieval-chroma",
    "cmrc": "retrieval-cmrc",
    "finance": "retrieval-finance",
    "xquad-en": "retrieval-xquad/en",
    "xquad-zh": "retrieval-xquad/zh",
    "scifact": "scifact",
}
HITS = 20


def as_files(records: Path, folder: Path) -> Path:
    """BEIR's corpus as one Markdown file a record, named by its id."""
    if not folder.exists():
        folder.mkdir(parents=True)
        for row in score.lines(records):
            (folder / f"{row['_id']}.md").write_text(f"# {row['title']}\n\n{row['text']}\n", encoding="utf-8")
    return folder


def measure(corpus: Corpus, data: Path, **options: Any) -> dict[str, Any]:
    if (data / "qrels").is_dir():
        result = corpus.eval(data, **options)
        return {"score": result.ndcg, "queries": result.queries}
    with (run := corpus.folder / "run.jsonl").open("w") as file:
        for row in score.lines(data / "queries.jsonl"):
            hits = [hit.to_dict() for hit in corpus.search(row["query"], k=HITS, **options)]
            print(json.dumps({"id": row["id"], "hits": hits}), file=file)
    return score.retrieval(data, run)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", nargs="*", metavar="SET")
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[2] / "shared" / "data")
    parser.add_argument("--work", type=Path)
    parser.add_argument("--mode", action="append", choices=["hybrid", "vector", "keyword"])
    parser.add_argument("--rerank", action="store_true")
    arguments = parser.parse_args()
    if unknown := set(arguments.sets) - SETS.keys():
        parser.error(f"there is no set {min(unknown)}")
    with TemporaryDirectory() as scratch:
        for name in arguments.sets or SETS:
            data, corpus = arguments.data / SETS[name], Corpus(Path(arguments.work or scratch, name))
            records = data / "corpus.jsonl"
            corpus.sync(as_files(records, corpus.folder / "docs") if records.exists() else data / "docs")
            for mode in arguments.mode or ["hybrid"]:
                started = time.process_time()
                found = measure(corpus, data, mode=mode, rerank=arguments.rerank)
                seconds = round((time.process_time() - started) / found["queries"], 4)
                line = {"set": name, "mode": mode, "rerank": arguments.rerank, **found, "cpu_s_per_query": seconds}
                print(json.dumps({**line, "score": round(found["score"], 3)}), flush=True)


if __name__ == "__main__":
    main()
