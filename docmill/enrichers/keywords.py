"""A few keywords for each chunk."""

from typing import Literal

from pydantic import Field

from docmill.enrichers.base import LLMEnricher
from docmill.llm.options import LLM
from docmill.records import Chunk, Metadata

_MOST_WORDS, _MOST_CHARACTERS = 6, 80
_MOST_IDEOGRAPHS = 20


class KeywordsEnricher(LLMEnricher):
    """Adds `excerpt_keywords`, a list."""

    libraries = ("rjieba", "stopwordsiso")
    key = "excerpt_keywords"
    instructions = (
        "List {count} keywords for this passage, in its language. Reply with them alone, separated by commas."
    )
    likely_tokens = 20

    count: int = Field(default=5, gt=0)
    """The most keywords for a chunk."""
    method: Literal["auto", "llm", "statistical"] = "auto"
    """`auto` asks the LLM if there is one. `statistical` needs no model and no network."""

    def asks(self, llm: LLM | None) -> bool:
        return self.method == "llm" or (self.method == "auto" and (llm is not None or self.prompt is not None))

    def enrich(self, chunk: Chunk) -> Metadata:
        from docmill.enrichers.phrases import key_phrases

        return {self.key: key_phrases(chunk.plain or chunk.text, self.count, chunk.headings)}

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
