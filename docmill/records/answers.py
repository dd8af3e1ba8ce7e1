"""What `ask` returns."""

from dataclasses import dataclass, field

from docmill.records.base import Record
from docmill.records.chunks import Hit
from docmill.records.messages import ChatMessage


@dataclass(frozen=True, slots=True)
class ExtractedAnswer(Record):
    """The span of a passage that best fits the query."""

    query: str
    text: str
    """Exactly the parsed text's `[start:end]`."""
    start: int
    end: int
    context: str = field(repr=False)
    """The span with the sentences around it: the parsed text's `[context_start:context_end]`."""
    context_start: int = field(repr=False)
    context_end: int = field(repr=False)
    document: Hit = field(repr=False)
    """The passage, with its file and page."""
    score: float


@dataclass(frozen=True, slots=True)
class Citation(Record):
    number: int
    """It stands in the answer's text as `[number]`."""
    document: Hit
    """The passage, with its file, page and span."""


@dataclass(frozen=True, slots=True)
class GeneratedAnswer(Record):
    query: str
    text: str
    citations: list[Citation] = field(default_factory=list)
    """The passages that `text` cites, by number."""
    answered: bool = True
    """False when the passages hold no answer. `text` then says so."""
    finish_reason: str = "stop"
    """`length` when the token limit cut the text short."""
    messages: list[ChatMessage] = field(default_factory=list, repr=False)
    """All that was said. Pass it as the next question's `history`."""
    usage: dict[str, float] = field(default_factory=dict, repr=False)
    """`calls`, `prompt_tokens`, `completion_tokens` and `cost`."""
