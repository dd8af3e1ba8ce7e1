"""Runs enrichers over files. Calls are concurrent across all chunks of all files."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from docmill.enrichers import check, uses_llm
from docmill.enrichers.base import ERROR, RESPONSE, ChunkedFile, Enricher, LLMEnricher, Question
from docmill.errors import DocmillError
from docmill.formatter import Formatter
from docmill.llm.client import STOPPED, Client, Reply, Request
from docmill.llm.options import LLM
from docmill.records import Chunk, Metadata, Parsed
from docmill.records.messages import ChatMessage

Advance = Callable[[int, int], None]
_LONGEST_RESPONSE = 4000


@dataclass(slots=True)
class Enrichment:
    """What the enrichers made of one chunk."""

    metadata: Metadata = field(default_factory=dict)
    replies: list[str] = field(default_factory=list)

    def fail(self, name: str, reason: str, response: str = "") -> None:
        """One line for each enricher that failed. The response is the first one's."""
        line = f"{name}: {' '.join(reason.encode(errors='replace').decode().split())}"
        lines = self.metadata.get(ERROR, "").splitlines()
        self.metadata[ERROR] = "\n".join(dict.fromkeys((*lines, line)))
        self.metadata.setdefault(RESPONSE, response[:_LONGEST_RESPONSE])


def enrich(
    chunks: Sequence[Chunk],
    *enrichers: Enricher,
    llm: LLM | Client | None = None,
    parsed: Parsed | None = None,
    formatter: Formatter | None = None,
) -> list[Chunk]:
    """One file's chunks with the enrichers' metadata. Given chunks that failed before, it tries them again.

    Without `parsed`, the text that they were cut from, the chunks together count as one document.
    """
    client = Client(llm) if isinstance(llm, LLM) else llm
    check(enrichers, client.options if client else None)
    failures = {chunk.text: chunk.metadata for chunk in chunks if ERROR in chunk.metadata}
    chunks = [replace(c, metadata={k: v for k, v in c.metadata.items() if k not in (ERROR, RESPONSE)}) for c in chunks]
    file = ChunkedFile(chunks, formatter or Formatter(), lambda: parsed, failures=failures)
    (results,) = run(enrichers, [file], client)
    return list(map(_with, chunks, results))


def run(
    enrichers: Sequence[Enricher],
    files: Sequence[ChunkedFile],
    client: Client | None,
    advance: Advance = lambda done, more: None,
) -> list[list[Enrichment]]:
    results = [[Enrichment() for _ in file.chunks] for file in files]
    names = [enricher.name for enricher in enrichers]
    for number, enricher in enumerate(enrichers):
        earlier = names[:number].count(enricher.name)
        name = f"{enricher.name}-{earlier + 1}" if earlier else enricher.name
        if client and uses_llm(enricher, client.options):
            _ask(enricher, name, files, results, client, advance)
            continue
        advance(0, sum(map(len, results)))
        for file, own in zip(files, results, strict=True):
            for chunk, result in zip(file.chunks, own, strict=True):
                _apply(enricher, name, file, chunk, result)
            advance(len(own), 0)
    return results


def _apply(enricher: Enricher, name: str, file: ChunkedFile, chunk: Chunk, result: Enrichment) -> None:
    try:
        result.metadata |= _storable(enricher.enrich(_with(chunk, result)))
    except DocmillError:
        raise
    except Exception as error:
        _fail(enricher, name, file, [result], error)


def _fail(enricher: Enricher, name: str, file: ChunkedFile, results: list[Enrichment], error: Exception) -> None:
    reason = f"{type(error).__name__}: {str(error).rstrip('.')}."
    if enricher.stop_on_failure:
        raise DocmillError(f"{file.source}: {name}: {reason} {STOPPED}") from error
    for result in results:
        result.fail(name, reason)


def _ask(
    enricher: LLMEnricher,
    name: str,
    files: Sequence[ChunkedFile],
    results: list[list[Enrichment]],
    client: Client,
    advance: Advance,
) -> None:
    llm = client.options.overridden(enricher)
    asked: list[dict[Request, Question]] = []
    for file, own in zip(files, results, strict=True):
        try:
            asked.append({_request(enricher, name, file, q): q for q in enricher.questions(file, llm)})
        except DocmillError:
            raise
        except Exception as error:
            asked.append({})
            _fail(enricher, name, file, own, error)
    advance(0, sum(map(len, asked)))
    replies = {}
    requests = (request for questions in asked for request in questions)
    for request, reply in client.complete(requests, llm, name, enricher.stop_on_failure):
        replies[request] = reply
        advance(1, 0)
    for file, own, questions in zip(files, results, asked, strict=True):
        _note(enricher, name, file, own, [(question, replies[request]) for request, question in questions.items()])


def _note(
    enricher: LLMEnricher, name: str, file: ChunkedFile, own: list[Enrichment], answered: list[tuple[Question, Reply]]
) -> None:
    # In a plan, words stand in for a reply that is yet to come, so that the embedding after it is counted too.
    stand_in = {enricher.key: "word " * enricher.likely_tokens} if enricher.key else {}
    found: list[list[Metadata]] = [[] for _ in own]
    for indexes, group in groupby(answered, lambda pair: pair[0].chunks):
        replies = [reply for _, reply in group]
        values = [stand_in if reply.value is None else reply.value for reply in replies if not reply.error]
        failed = next((reply for reply in replies if reply.error), None)
        # A document's replies are named on its first chunk alone, or the column would grow with its length squared.
        own[indexes[0]].replies += [reply.key for reply in replies if not reply.error]
        for index in indexes:
            found[index] = found[index] + values if found[index] else values
            if failed:
                own[index].fail(name, failed.error, failed.text)
    for result, metadata in zip(own, enricher.combine(file, found), strict=True):
        result.metadata |= metadata


def _request(enricher: LLMEnricher, name: str, file: ChunkedFile, question: Question) -> Request:
    def read(reply: str) -> Metadata:
        try:
            return _storable(enricher.read(reply))
        except (LookupError, TypeError, AttributeError) as error:
            raise ValueError(f"The reply could not be read ({type(error).__name__}: {error}).") from error

    correction = []
    last = file.failures.get(file.chunks[question.chunks[0]].text, {})
    failed, _, reason = last.get(ERROR, "").partition("\n")[0].partition(": ")
    if enricher.show_failure and failed == name and last.get(RESPONSE):
        advice = f"That reply could not be used: {reason}\nReply again, and only as first asked."
        correction = [ChatMessage.assistant(last[RESPONSE]), ChatMessage.user(advice)]
    return Request(question.messages, read, file.source, enricher.request_fields(), correction, enricher.likely_tokens)


def _with(chunk: Chunk, result: Enrichment) -> Chunk:
    return replace(chunk, metadata={**chunk.metadata, **result.metadata}) if result.metadata else chunk


def _storable(metadata: object) -> Metadata:
    if not isinstance(metadata, dict):
        raise TypeError(f"an enricher returns a dict of metadata, not {type(metadata).__name__}")
    plain: Metadata = json.loads(json.dumps(metadata, ensure_ascii=False, allow_nan=False).encode())
    return plain
