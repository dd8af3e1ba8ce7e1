"""`ask`: a cited answer from the LLM or, with none, the best passages' best spans."""

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from typing import Any, Unpack, cast

from docmill.errors import DocmillError
from docmill.project import Project
from docmill.query.search import Mode, SearchOptions, query_model, search
from docmill.records import Hit
from docmill.records.answers import ExtractedAnswer, GeneratedAnswer
from docmill.records.messages import ChatMessage
from docmill.records.streaming import StreamingChunk
from docmill.store.manifest import Manifest

Answer = GeneratedAnswer | list[ExtractedAnswer]
PASSAGES = 6


class AskOptions(SearchOptions, total=False):
    k: int
    """How many passages each search retrieves."""
    mode: Mode
    history: Sequence[ChatMessage | Mapping[str, Any]]
    """The conversation so far: an earlier answer's `messages`, or messages in OpenAI's format."""
    steps: int
    """How many times the model may search again before it has to answer. By default it has no tool."""
    on_chunk: Callable[[StreamingChunk], object] | None
    """Called with each piece of the answer as it is written."""


class AnswerStream:
    """Iterate over it for the pieces of an answer. With no LLM there are none."""

    def __init__(
        self, chunks: Generator[StreamingChunk, None, Answer], on_chunk: Callable[[StreamingChunk], object] | None
    ) -> None:
        self._chunks, self._on_chunk = chunks, on_chunk
        self._answer: Answer | None = None

    def __iter__(self) -> Iterator[StreamingChunk]:
        return self

    def __next__(self) -> StreamingChunk:
        try:
            chunk = next(self._chunks)
        except StopIteration as end:
            self._answer = self._answer if end.value is None else end.value
            raise StopIteration from None
        if self._on_chunk:
            self._on_chunk(chunk)
        return chunk

    def close(self) -> None:
        """Hangs up on the server."""
        self._chunks.close()

    @property
    def answer(self) -> Answer:
        """The whole answer. It waits for what is still to come."""
        for _ in self:
            pass
        if self._answer is None:
            raise DocmillError("The stream was closed or failed before its answer was whole. Ask again.")
        return self._answer


def ask(project: Project, question: str, **options: Unpack[AskOptions]) -> Answer:
    return ask_stream(project, question, **options).answer


def ask_stream(project: Project, question: str, **options: Unpack[AskOptions]) -> AnswerStream:
    if not question.strip():
        raise DocmillError("The question is empty.")
    if options.get("steps", 0) < 0:
        raise DocmillError("`steps` cannot be less than 0.")
    # A command line hands over bytes that are not UTF-8 as lone surrogates, which no request can hold.
    return AnswerStream(
        _answering(project, question.encode(errors="replace").decode(), options), options.get("on_chunk")
    )


def _answering(project: Project, question: str, options: AskOptions) -> Generator[StreamingChunk, None, Answer]:
    own = AskOptions.__annotations__.keys() - SearchOptions.__annotations__.keys()
    filters = cast(SearchOptions, {name: value for name, value in options.items() if name not in own})
    mode = options.get("mode", "hybrid")

    def retrieve(query: str) -> list[Hit]:
        return search(project, query, options.get("k", PASSAGES), mode, **filters)

    if not (llm := project.config.llm):
        from docmill.query.extractive import best_spans

        hits = retrieve(question)
        embedder = query_model(project, Manifest.read(project.store)) if hits and mode != "keyword" else None
        return best_spans(question, hits, embedder)

    from docmill.llm.client import Client
    from docmill.query.conversation import converse
    from docmill.query.passages import Passages

    history, steps = options.get("history") or (), options.get("steps", 0)
    return (yield from converse(Client(llm), question, retrieve, Passages(project.config.formatter), history, steps))
