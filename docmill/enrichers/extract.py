"""Fields that a model reads out of each document or chunk, to filter on."""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import JsonValue, field_validator, model_validator

from docmill.enrichers.base import ERROR, RESPONSE, ROLE, ChunkedFile, LLMEnricher, Question, quoted
from docmill.formatter import ENRICHMENTS
from docmill.llm.options import LLM
from docmill.ranges import PageRanges, selected
from docmill.records import Metadata, Parsed
from docmill.ruler import Ruler

if TYPE_CHECKING:
    from docmill.records.messages import ChatMessage

_OURS = {*ENRICHMENTS, ERROR, RESPONSE, "source", "file_name", "mime_type", "out_of_date"}
_LONGEST_TOKEN = 8


class ExtractEnricher(LLMEnricher):
    """Adds the keys of a JSON reply. One that a chunk already has goes in as `extracted_<key>`."""

    instructions = "Reply with one JSON object and nothing else, with values in the document's language."

    prompt: str | None = None
    """A Jinja template whose one variable is `document`, with `.text` and `.metadata`. By default, the text."""
    keys: tuple[str, ...] = ()
    """The keys that a reply must have. Others are left out."""
    json_schema: dict[str, JsonValue] | None = None
    """A JSON Schema that a reply must meet."""
    per: Literal["document", "chunk"] = "document"
    """A document's fields go on all of its chunks. One too long for the window is read in parts: the first value for
    a key wins, and lists are joined."""
    pages: PageRanges = ()
    """The pages that the model reads, such as `["1-3", "5"]`. A file with no pages counts as page 1."""

    @field_validator("prompt")
    @classmethod
    def _is_a_template(cls, prompt: str | None) -> str | None:
        if prompt is not None:
            from docmill.enrichers.template import check

            check(prompt)
        return prompt

    @model_validator(mode="after")
    def _knows_what_to_extract(self) -> Self:
        if not (self.prompt or self.keys or self.json_schema):
            raise ValueError("say what to extract, with `keys`, `json_schema` or `prompt`")
        if self.keys and self.json_schema:
            raise ValueError("`keys` and `json_schema` both say what a reply holds. Choose one")
        if self.json_schema:
            from docmill.enrichers.schema import check

            check(self.json_schema)
        return self

    def questions(self, file: ChunkedFile, llm: LLM) -> Iterator[Question]:
        from docmill.llm.tokens import count

        for indexes, text in self._subjects(file):
            metadata = file.chunks[indexes[0]].metadata
            if count(whole := self._messages(text, metadata)) <= llm.room:
                yield Question(indexes, whole)
                continue
            room = llm.room - count(self._messages("", metadata))
            for part in _parts(text, room) if room > llm.room // 8 else [text]:
                yield Question(indexes, self._messages(part, metadata))

    def request_fields(self) -> dict[str, Any]:
        if not self.json_schema:
            return {"response_format": {"type": "json_object"}}
        return {
            "response_format": {"type": "json_schema", "json_schema": {"name": "fields", "schema": self.json_schema}}
        }

    def read(self, reply: str) -> Metadata:
        from docmill.llm.replies import BadReply, json_in

        fields = json_in(reply)
        if not isinstance(fields, dict):
            raise BadReply("The reply is JSON, but not an object.")
        if missing := [key for key in self.keys if key not in fields]:
            raise BadReply(f"The reply lacks {', '.join(missing)}.")
        if self.json_schema:
            from docmill.enrichers.schema import violation

            if problem := violation(self.json_schema, fields):
                raise BadReply(f"The reply does not meet the schema: {problem}")
        return {key: fields[key] for key in self.keys} or fields

    def combine(self, file: ChunkedFile, found: list[list[Metadata]]) -> list[Metadata]:
        combined: list[Metadata] = []
        for index, (chunk, parts) in enumerate(zip(file.chunks, found, strict=True)):
            if not index or parts is not found[index - 1]:
                fields = _merged(parts)
            taken = _OURS | {key for key, value in chunk.metadata.items() if value != fields.get(key)}
            combined.append({f"extracted_{key}" if key in taken else key: value for key, value in fields.items()})
        return combined

    def _subjects(self, file: ChunkedFile) -> Iterator[tuple[list[int], str]]:
        """Each text to read, with the chunks that get its fields."""
        parsed = file.parsed() if self.per == "document" else None
        last_page = max((chunk.page_end or 1 for chunk in file.chunks), default=1)
        pages = set(selected(self.pages, last_page))
        spans = [range(chunk.page or 1, (chunk.page_end or chunk.page or 1) + 1) for chunk in file.chunks]
        wanted = [index for index, span in enumerate(spans) if not self.pages or pages.intersection(span)]
        if self.per == "chunk":
            yield from (([index], file.shown(index, "none")) for index in wanted)
            return
        for indexes in file.documents(parsed):
            if parsed:
                start, end = file.chunks[indexes[0]].start, file.chunks[indexes[-1]].end
                text = _on_pages(parsed, start, end, pages) if self.pages else parsed.text[start:end]
            else:
                text = "\n\n".join(file.chunks[index].text for index in wanted)
            if text.strip():
                yield indexes, text

    def _messages(self, text: str, metadata: Metadata) -> list["ChatMessage"]:
        from docmill.enrichers.template import render
        from docmill.records.messages import ChatMessage

        user = render(self.prompt, text, metadata) if self.prompt else quoted("Document", text)
        return [ChatMessage.system(ROLE), ChatMessage.user(f"{user}\n\n{self._instructions}")]

    @property
    def _instructions(self) -> str:
        if self.json_schema:
            return f"{self.instructions} It must meet this schema: {json.dumps(self.json_schema, ensure_ascii=False)}"
        keys = (
            f" Its keys are {json.dumps(self.keys, ensure_ascii=False)}. Use null for what the document does not say."
        )
        return self.instructions + keys * bool(self.keys)


def _on_pages(parsed: Parsed, start: int, end: int, pages: set[int]) -> str:
    first = bisect_right(parsed.blocks, start, key=lambda block: block.end)
    blocks = parsed.blocks[first : bisect_left(parsed.blocks, end, key=lambda block: block.start)]
    return "\n\n".join(parsed.text[block.start : block.end] for block in blocks if (block.page or 1) in pages)


def _parts(text: str, tokens: int) -> Iterator[str]:
    """All of the text, cut at line ends where it has some."""
    at = 0
    while at < len(text):
        part = Ruler().clip(text[at : at + tokens * _LONGEST_TOKEN], tokens)
        if at + len(part) < len(text) and (line_end := part.rfind("\n")) > len(part) // 2:
            part = part[:line_end]
        at += len(part)
        if part.strip():
            yield part.strip()


def _merged(parts: list[Metadata]) -> Metadata:
    merged: Metadata = {}
    for fields in parts:
        for key, value in fields.items():
            if merged.get(key) in (None, "", [], {}):
                merged[key] = value
            elif isinstance(merged[key], list) and isinstance(value, list):
                merged[key] = [*merged[key], *(item for item in value if item not in merged[key])]
    return merged
