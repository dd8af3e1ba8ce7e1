"""A sentence that places each chunk in its document."""

from collections.abc import Iterator

from pydantic import Field

from docmill.enrichers.base import ChunkedFile, LLMEnricher, Question, quoted
from docmill.llm.options import LLM
from docmill.ruler import Ruler


class ContextEnricher(LLMEnricher):
    """Adds `context`, which is embedded and searched with the chunk.

    The model sees the document's opening and what comes just before the chunk. Were it to see all of the document,
    a file's cost would grow with the square of its length, and any edit would repeat every call.
    """

    key = "context"
    instructions = (
        "In one short sentence, in the passage's language, say which document and which part of it the passage is "
        "from, and whom or what it is about. Reply with the sentence alone."
    )
    likely_tokens = 35

    opening_chunks: int = Field(default=1, ge=0)
    """How many of the document's first chunks the model sees. An edit in them repeats all of the document's calls."""
    preceding_chunks: int = Field(default=1, ge=0)
    """How many chunks before the passage it sees."""

    def questions(self, file: ChunkedFile, llm: LLM) -> Iterator[Question]:
        from docmill.llm.tokens import count

        ruler = Ruler()
        for indexes in file.documents(file.parsed()):
            for position, index in enumerate(indexes):
                opening = min(self.opening_chunks, position)
                around = {
                    "The document's opening": indexes[:opening],
                    "The text before the passage": indexes[max(opening, position - self.preceding_chunks) : position],
                }
                passage = file.shown(index)
                # The passage is never shortened; its surroundings share what room it leaves.
                spare = (llm.room - count(self.messages(passage, "".join(quoted(label, "") for label in around)))) // 2
                texts = ("\n\n".join(file.shown(i, "none") for i in shown) for shown in around.values())
                clipped = zip(around, (ruler.clip(text, spare) for text in texts), strict=True)
                before = "".join(f"{quoted(label, text)}\n\n" for label, text in clipped if text)
                yield Question([index], self.messages(passage, before))
