"""A summary of each chunk, and of its neighbours."""

from collections.abc import Iterator

from docmill.enrichers.base import ChunkedFile, LLMEnricher, Question
from docmill.formatter import Mode
from docmill.llm.options import LLM
from docmill.records import Metadata


class SummaryEnricher(LLMEnricher):
    """Adds `section_summary`, with one call a chunk."""

    key = "section_summary"
    instructions = "Summarize this passage in one or two sentences, in its language. Reply with the summary alone."

    previous: bool = False
    """Also adds the summary of the chunk before it in the file, as `prev_section_summary`. It costs no call."""
    next: bool = False
    """Also adds that of the chunk after it, as `next_section_summary`."""
    mode: Mode = "inference"
    """The formatter's mode, which decides the metadata that the model sees. With `all`, a rename costs calls."""

    def questions(self, file: ChunkedFile, llm: LLM) -> Iterator[Question]:
        return (Question([index], self.messages(file.shown(index, self.mode))) for index in range(len(file.chunks)))

    def combine(self, file: ChunkedFile, found: list[list[Metadata]]) -> list[Metadata]:
        summaries = {index: own[0][self.key] for index, own in enumerate(found) if own}
        wanted = (("", 0, True), ("prev_", -1, self.previous), ("next_", 1, self.next))
        return [
            {side + self.key: summaries[index + step] for side, step, on in wanted if on and index + step in summaries}
            for index in range(len(found))
        ]
