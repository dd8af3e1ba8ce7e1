"""A few keywords for each chunk."""

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from docmill.enrichers.base import PASSAGE, SAME_LANGUAGE, LLMEnricher
from docmill.llm.options import LLM
from docmill.records import Chunk, Metadata

if TYPE_CHECKING:
    from docmill.records.messages import ChatMessage

_MOST_WORDS, _MOST_CHARACTERS = 8, 80
_MOST_IDEOGRAPHS = 20


class KeywordsEnricher(LLMEnricher):
    """Adds `excerpt_keywords`, a list. An own `prompt` may also hold `{count}`."""

    key = "excerpt_keywords"
    instructions = (
        f"{PASSAGE} Choose the {{count}} keywords or short phrases that someone would search for to find it. "
        f"{SAME_LANGUAGE} Reply with the keywords alone, separated by commas."
    )
    likely_tokens = 20

    count: int = Field(5, gt=0)
    """The most keywords for a chunk."""
    method: Literal["auto", "llm", "statistical"] = "auto"
    """`auto` asks the LLM if there is one. `statistical` needs no model and no network."""

    def asks(self, llm: LLM | None) -> bool:
        return self.method == "llm" or (self.method == "auto" and (llm is not None or self.prompt is not None))

    def enrich(self, chunk: Chunk) -> Metadata:
        from docmill.enrichers.phrases import key_phrases

        return {self.key: key_phrases(chunk.plain or chunk.text, self.count, chunk.headings)}

    def messages(self, text: str, **values: object) -> list["ChatMessage"]:
        return super().messages(text, count=self.count)

    def read(self, reply: str) -> Metadata:
        from docmill.llm.replies import BadReply, list_in

        items = list_in(reply)
        keywords = list(filter(_is_short, items))
        if len(keywords) * 2 <= len(items):
            raise BadReply("The reply is not a list of keywords.")
        return {self.key: keywords[: self.count]}


def _is_short(item: str) -> bool:
    ideographs = sum("\u3040" <= character <= "\u9fff" for character in item)
    return len(item.split()) <= _MOST_WORDS and len(item) <= _MOST_CHARACTERS and ideographs <= _MOST_IDEOGRAPHS
