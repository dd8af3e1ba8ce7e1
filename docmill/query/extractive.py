"""Answers with no LLM: the sentences of the best passages that best fit the question."""

import math
import re
from collections import Counter
from collections.abc import Iterator

from docmill.embedders.base import Embedder
from docmill.records import Hit
from docmill.records.answers import ExtractedAnswer

_END = re.compile(
    r"""(?<!\b[A-Z])(?<!\b(?:Mr|Dr|St|No|vs))(?<!\b(?:Mrs|Fig|e\.g|i\.e))[.?!]["'”’)\]]*(?=\s+[^\sa-z])"""
    r"|[。？！]+[”’）」]*|\n(?=\s*(?:\n|[-*+|>#]|\d+[.)] |```))|^#.*$",
    re.MULTILINE,
)
_HEADING_OR_RULE = re.compile(r"#{1,6} [^\n]*\Z|[\W_]*\Z")
_MOST_EMBEDDED = 32

Span = tuple[int, int]


def best_spans(query: str, hits: list[Hit], embedder: Embedder | None) -> list[ExtractedAnswer]:
    """At most one for each passage, best first."""
    sentences = [list(_sentences(hit.text)) or [(0, len(hit.text))] for hit in hits]
    places = [(number, at) for number, spans in enumerate(sentences) for at in range(len(spans))]
    texts = [hits[number].text[slice(*sentences[number][at])] for number, at in places]
    passage_scores = _scaled([hits[number].score for number, _ in places])
    scores = [words + passage for words, passage in zip(_overlaps(query, texts), passage_scores, strict=True)]
    order = sorted(range(len(texts)), key=lambda index: -scores[index])
    if embedder and texts:
        likely, ruler = order[:_MOST_EMBEDDED], embedder.ruler()
        vectors = embedder.passages([ruler.clip(texts[index], ruler.room) for index in likely])
        for index, similarity in zip(likely, (vectors @ embedder.query(query)).tolist(), strict=True):
            scores[index] += max(0, similarity)
        order.sort(key=lambda index: -scores[index])
    answers: dict[int, ExtractedAnswer] = {}
    for index in order:
        number, at = places[index]
        answer = _answer(query, hits[number], sentences[number], at, scores[index] / (3 if embedder else 2))
        # Neighbouring chunks overlap, and would give the same sentence twice.
        if number not in answers and not any(_overlap(answer, other) for other in answers.values()):
            answers[number] = answer
    return list(answers.values())


def _sentences(text: str) -> Iterator[Span]:
    start = 0
    for end in (*(found.end() for found in _END.finditer(text)), len(text)):
        sentence = text[start:end].strip()
        if not _HEADING_OR_RULE.match(sentence):
            first = text.index(sentence, start)
            yield first, first + len(sentence)
        start = end


def _overlaps(query: str, texts: list[str]) -> list[float]:
    """The share of the query's terms in each text. A term counts for more as fewer of the texts have it."""
    wanted = _terms(query)
    shared = [wanted & _terms(text) for text in texts]
    counts = Counter(term for terms in shared for term in terms)
    weights = {term: math.log(1 + len(texts) / count) for term, count in counts.items()}
    return [sum(map(weights.__getitem__, terms)) / (sum(weights.values()) or 1) for terms in shared]


def _terms(text: str) -> set[str]:
    from lancedb import tokenize

    return {token.text for token in tokenize(text, base_tokenizer="icu/split", stem=True, remove_stop_words=True)}


def _scaled(scores: list[float]) -> list[float]:
    """With 1 for the best. A reranker's scores can be below zero."""
    floor = min([0, *scores])
    span = max(scores, default=0) - floor
    return [(score - floor) / (span or 1) for score in scores]


def _answer(query: str, hit: Hit, spans: list[Span], at: int, score: float) -> ExtractedAnswer:
    (start, end), first, last = spans[at], spans[max(0, at - 1)][0], spans[at : at + 2][-1][1]
    context = (hit.text[first:last], hit.start + first, hit.start + last)
    return ExtractedAnswer(query, hit.text[start:end], hit.start + start, hit.start + end, *context, hit, score)


def _overlap(one: ExtractedAnswer, other: ExtractedAnswer) -> bool:
    return one.document.source == other.document.source and one.start < other.end and other.start < one.end
