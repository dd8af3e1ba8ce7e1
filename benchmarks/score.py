"""Scores any tool's output against a labelled set.

    python benchmarks/score.py phrases   SET OUT   OUT/<file>.md for each line of SET/expected.jsonl
    python benchmarks/score.py layout    SET OUT   OUT/<id>.pdf.md for each SET/truth/<id>.md
    python benchmarks/score.py article   SET OUT   OUT/<id>.html.md for each id in SET/truth.json
    python benchmarks/score.py retrieval SET RUN   RUN: a JSON line per query, {"id", "hits": [...]};
                                                   a hit is {"source", "text", "page", "page_end"}

A missing output counts as empty. The last line printed is a JSON object with a "score".
"""

import html
import json
import re
import sys
import unicodedata
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

Row = dict[str, Any]

BUDGET_BYTES = 4000  # about 1,000 tokens of context, however the tool cuts its chunks
SHINGLE = 12
MIN_EVIDENCE = 24


def lines(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]


def output(out: Path, name: str) -> str:
    path = out / f"{name}.md"
    return path.read_text(encoding="utf-8") if path.exists() else ""


def squeeze(text: str) -> str:
    return " ".join(text.split())


def unlink(markdown: str) -> str:
    return re.sub(r"\[([^\]]*)\]\([^)]*\)", r"\1", re.sub(r"!\[[^\]]*\]\([^)]*\)", "", markdown))


# phrases: must a file's text hold, or not hold, these words?


def comparable(text: str, loose: bool) -> str:
    text = re.sub(r"\\([^\w\s]|_)", r"\1", text).replace("*", "").replace("`", "")
    return "".join(unicodedata.normalize("NFKC", text).split()) if loose else squeeze(text)


def faults(case: Row, markdown: str) -> list[str]:
    loose = "origin" in case  # other projects' fixtures say nothing about spacing
    text = comparable(markdown, loose)
    unlinked = comparable(unlink(markdown), loose)
    found = [
        f"lacks {phrase!r}"
        for phrase in case["must_contain"]
        if not any(comparable(phrase, loose) in view for view in (text, unlinked))
    ]
    found += [f"has {p!r}" for p in case.get("must_not_contain", []) if comparable(p, loose) in text]
    position = 0
    for phrase in case.get("in_order", []):
        position = text.find(comparable(phrase, loose), position)
        if position < 0:
            return [*found, f"out of order at {phrase!r}"]
    return found


def phrases(data: Path, out: Path) -> Row:
    cases = lines(data / "expected.jsonl")
    failed = {c["file"]: f for c in cases if (f := faults(c, output(out, c["file"])))}
    for name, found in failed.items():
        print(f"{name}: {found[0][:110]}")
    passed = len(cases) - len(failed)
    return {"score": passed / len(cases), "passed": passed, "files": len(cases)}


# layout: reading order, first table and headings, as opendataloader-bench defines them


@dataclass
class Node:
    name: str
    text: str = ""
    children: list["Node"] = field(default_factory=list)

    def size(self) -> int:
        return 1 + sum(child.size() for child in self.children)


def tree_distance(a: Node, b: Node) -> float:
    from apted import APTED, Config
    from rapidfuzz.distance import Levenshtein

    class Costs(Config):
        def rename(self, x: Node, y: Node) -> float:
            return 1 if x.name != y.name else Levenshtein.normalized_distance(x.text, y.text)

    return APTED(a, b, Costs()).compute_edit_distance()


PIPE_TABLE = re.compile(r"^(.*\|.*)\n(?=.*\|)[ |:]*-[-|: ]*$((?:\n.*\|.*)*)", re.M)


def pipe_table_as_html(match: re.Match[str]) -> str:
    def cells(row: str) -> list[str]:
        return [c.strip() for c in row.strip().removeprefix("|").removesuffix("|").split("|")]

    head, *body = map(cells, [match[1], *match[2].splitlines()[1:]])
    if body and not any(head):
        head, *body = body
    rows = [("th", head)] + [("td", (row + [""] * len(head))[: len(head)]) for row in body]
    inner = ("".join(f"<{tag}>{html.escape(c)}</{tag}>" for c in row) for tag, row in rows)
    return "<table>" + "".join(f"<tr>{row}</tr>" for row in inner) + "</table>"


def first_table(markdown: str) -> Node | None:
    import lxml.html

    def cell(element: Any) -> Node:
        spans = f"{element.get('colspan', '1')}x{element.get('rowspan', '1')}"
        return Node(spans, squeeze(" ".join(element.itertext())))

    match = re.search(r"<table.*?</table>", markdown, re.S)
    if not match:
        return None
    rows = lxml.html.fromstring(match[0]).iter("tr")
    return Node("table", "", [Node("tr", "", [cell(c) for c in r.iter("td", "th")]) for r in rows])


def heading_tree(markdown: str) -> Node | None:
    def content(text: str) -> list[Node]:
        return [Node("content", squeeze(text))] if text.strip() else []

    lead, *rest = re.split(r"^#{1,6}[ \t]+(.*)$", markdown, flags=re.M)
    sections = [Node("heading", squeeze(h), content(t)) for h, t in zip(rest[::2], rest[1::2], strict=True)]
    return Node("root", "", content(lead) + sections) if sections else None


def similarity(truth: Node | None, guess: Node | None, ignore_root: bool) -> float | None:
    if truth is None or guess is None:
        return None if truth is None else 0.0
    return max(0.0, 1 - tree_distance(truth, guess) / (max(truth.size(), guess.size()) - ignore_root))


def layout(data: Path, out: Path) -> Row:
    from rapidfuzz import fuzz

    pages = []
    for path in sorted((data / "truth").glob("*.md")):
        pair = path.read_text(encoding="utf-8"), output(out, f"{path.stem}.pdf")
        truth, guess = (PIPE_TABLE.sub(pipe_table_as_html, text) for text in pair)
        page = {
            "order": fuzz.ratio(squeeze(truth), squeeze(guess)) / 100,
            "tables": similarity(first_table(truth), first_table(guess), ignore_root=True),
            "headings": similarity(heading_tree(truth), heading_tree(guess), ignore_root=False),
        }
        page = {name: value for name, value in page.items() if value is not None}
        pages.append({"score": fmean(page.values()), **page})
    names = ("score", "order", "tables", "headings")
    return {name: fmean(page[name] for page in pages if name in page) for name in names}


# article: F1 over four-word shingles, as article-extraction-benchmark defines it


def word_shingles(text: str) -> Counter[tuple[str, ...]]:
    words = re.findall(r"\w+", text)
    return Counter(tuple(words[i : i + 4]) for i in range(max(len(words) - 3, bool(words))))


def article(data: Path, out: Path) -> Row:
    precisions, recalls = [], []
    for name, page in json.loads((data / "truth.json").read_bytes()).items():
        truth = word_shingles(page["articleBody"])
        guess = word_shingles(unlink(output(out, f"{name}.html")))
        shared = (truth & guess).total()
        precisions += [shared / guess.total()] if guess else []
        recalls += [shared / truth.total()] if truth else []
    precision, recall = fmean(precisions or [0]), fmean(recalls)
    f1 = 2 * precision * recall / ((precision + recall) or 1)
    return {"score": f1, "precision": precision, "recall": recall}


# retrieval: the share of the labelled evidence inside the first BUDGET_BYTES of hits


def letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text))).lower()


def within_budget(hits: list[Row]) -> list[Row]:
    kept, left = [], BUDGET_BYTES
    for hit in hits:
        if left <= 0:
            break
        raw = hit["text"].encode()
        kept.append({**hit, "text": raw[:left].decode(errors="ignore")})
        left -= len(raw)
    return kept


def covered(evidence: Row, hits: list[Row], docs: Path) -> float:
    hits = [hit for hit in hits if Path(hit["source"]).name == evidence["doc"]]
    if "start" not in evidence:
        page = evidence["page"]
        return float(any(h.get("page") and h["page"] <= page <= (h.get("page_end") or h["page"]) for h in hits))
    text = (docs / evidence["doc"]).read_bytes().decode()
    start, end = evidence["start"], evidence["end"]
    # A two-letter answer stands in many places; its surroundings say which one is meant.
    while len(span := letters(text[start:end])) < MIN_EVIDENCE and (start > 0 or end < len(text)):
        start, end = max(0, start - 1), end + 1
    found = "|".join(letters(hit["text"]) for hit in hits)
    return fmean(span[i : i + SHINGLE] in found for i in range(max(1, len(span) - SHINGLE + 1)))


def retrieval(data: Path, run: Path) -> Row:
    hits = {row["id"]: within_budget(row["hits"]) for row in lines(run)}
    recalls = [
        fmean(covered(e, hits.get(query["id"], []), data / "docs") for e in query["evidence"])
        for query in lines(data / "queries.jsonl")
    ]
    return {"score": fmean(recalls), "queries": len(recalls)}


if __name__ == "__main__":
    scorers = {scorer.__name__: scorer for scorer in (phrases, layout, article, retrieval)}
    if len(sys.argv) != 4 or sys.argv[1] not in scorers:
        sys.exit(__doc__)
    result = scorers[sys.argv[1]](Path(sys.argv[2]), Path(sys.argv[3]))
    print(json.dumps({name: round(value, 3) for name, value in result.items()}))
