"""Text that a regular expression finds."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pydantic import Field, field_validator

from docmill.enrichers.base import Enricher
from docmill.records import Chunk, Metadata

if TYPE_CHECKING:
    from docmill.records.messages import ChatMessage

SECONDS = 5
"""For one text. A pattern that backtracks without end costs that chunk, not the sync."""


class RegexEnricher(Enricher):
    """Adds the first match's first group, or the whole match, or an empty text."""

    pattern: str
    """A regular expression, as Python writes them."""
    key: str = Field(default="captured_text", min_length=1)
    """The metadata key."""
    every_match: bool = False
    """Keeps a list of all matches."""

    @field_validator("pattern")
    @classmethod
    def _compiles(cls, pattern: str) -> str:
        import regex

        try:
            regex.compile(pattern)
        except regex.error as error:
            raise ValueError(f"is not a regular expression: {error}") from None
        return pattern

    def __call__(self, source: "str | Sequence[ChatMessage]") -> str | list[str]:
        """What it finds in a text, or in the last of some messages."""
        import regex

        text = source if isinstance(source, str) else "".join(message.text for message in source[-1:])
        matches = regex.finditer(self.pattern, text, timeout=SECONDS)
        found = (next((group for group in match.groups() if group is not None), match[0]) for match in matches)
        return list(found) if self.every_match else next(found, "")

    def enrich(self, chunk: Chunk) -> Metadata:
        return {self.key: self(chunk.text)}
