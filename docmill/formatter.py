"""Renders a chunk with its metadata: for the embedder, for keyword search, for an LLM or for a file."""

import json
import re
from typing import Any, Literal, Self

from pydantic import field_validator

from docmill.component import Component, Options
from docmill.patterns import matches
from docmill.records import Chunk, Metadata
from docmill.ruler import Ruler

Mode = Literal["all", "none", "embed", "inference"]

ENRICHMENTS = ("context", "excerpt_keywords", "section_summary", "prev_section_summary", "next_section_summary")
"""What enrichers write for search to find, in the order in which it gets the room left in the window."""

_SLOT = re.compile(r"\{(\w+)\}")
_SLOTS = {"entry_template": ("key", "value"), "text_template": ("metadata_string", "content")}
# These say where or when, not what. In a prompt they would make a rename or an edit elsewhere cost calls.
_BOOKKEEPING = re.compile(
    r"(?:.*_)?(?:source|path|file_?name|url|id|date|time|timestamp|created|modified|updated|at|page|pages|page_number"
    r"|charset|mime_type|extraction_error|extraction_response)"
    r"|chunk_index|total_chunks|linkurls|category|lang|level|format|line|row|replaced_characters",
    re.IGNORECASE,
)


class _Templates(Options):
    @field_validator(*_SLOTS, check_fields=False)
    @classmethod
    def _has_known_slots(cls, template: str | None, info: Any) -> str | None:
        slots = _SLOTS[info.field_name]
        if template is not None and not {slots[1]} <= set(_SLOT.findall(template)) <= set(slots):
            raise ValueError(f"must hold {{{slots[1]}}}, and no other placeholder than {{{slots[0]}}}")
        return template


class Rule(_Templates):
    """Other formatter options for some files. Those that it leaves out stay as they are."""

    match: tuple[str, ...]
    """Path patterns. The first rule that matches a file applies."""
    entry_template: str | None = None
    """Replaces `formatter.entry_template`."""
    separator: str | None = None
    """Replaces `formatter.separator`."""
    text_template: str | None = None
    """Replaces `formatter.text_template`."""
    embed_keys: tuple[str, ...] | None = None
    """Replaces `formatter.embed_keys`."""
    embed_exclude: tuple[str, ...] | None = None
    """Replaces `formatter.embed_exclude`."""
    inference_keys: tuple[str, ...] | None = None
    """Replaces `formatter.inference_keys`."""
    inference_exclude: tuple[str, ...] | None = None
    """Replaces `formatter.inference_exclude`."""


class Formatter(Component, _Templates):
    """Puts metadata in front of a chunk's text."""

    entry_template: str = "{key}: {value}"
    """One entry of metadata."""
    separator: str = "\n"
    """Between two entries."""
    text_template: str = "{metadata_string}\n\n{content}"
    """The entries and the text together. With no entries, the text stands alone."""
    embed_keys: tuple[str, ...] = ()
    """Metadata keys to embed and search, besides the enrichers' keywords, summaries and context."""
    embed_exclude: tuple[str, ...] = ()
    """Keys never to embed or search by keyword."""
    inference_keys: tuple[str, ...] = ()
    """Keys to show an LLM although they are paths, ids, positions, dates or a reader's bookkeeping."""
    inference_exclude: tuple[str, ...] = ()
    """Keys never to show an LLM."""
    rules: tuple[Rule, ...] = ()
    """Other options for the files that match a pattern."""

    def for_path(self, path: str) -> Self:
        for rule in self.rules:
            if matches(rule.match, path):
                return self.model_copy(update={**rule.model_dump(exclude={"match"}, exclude_none=True), "rules": ()})
        return self

    def withheld(self, source: str) -> set[str]:
        """The keys of a hit that no LLM may see. A `source` may or may not start with its source's name."""
        return {key for path in (source, source.split("/", 1)[-1]) for key in self.for_path(path).inference_exclude}

    def render(self, text: str, metadata: Metadata, mode: Mode = "all") -> str:
        return self._joined(self._entries(metadata, mode), text)

    def searchable(self, chunk: Chunk, enriched: Metadata) -> str:
        """The text for keyword search. It has values alone: a key's name would match every chunk."""
        if not enriched and not self.embed_keys:
            return chunk.plain
        return "\n".join((chunk.plain, *self._entries({**chunk.metadata, **enriched}, "embed").values()))

    def embedded(self, chunk: Chunk, enriched: Metadata, ruler: Ruler) -> str:
        """The exact text to embed. Metadata is shortened or left out to fit the window; the chunk never is."""
        if not enriched and not self.embed_keys:
            return chunk.plain
        kept: dict[str, str] = {}
        for key, value in self._entries({**chunk.metadata, **enriched}, "embed").items():

            def count(shortened: str, key: str = key) -> int:
                return ruler.count(self._joined({**kept, key: shortened}, chunk.plain))

            if fitting := Ruler(count).clip(value, ruler.room):
                kept[key] = fitting
            if fitting != value:
                break
        return self._joined(kept, chunk.plain)

    def _entries(self, metadata: Metadata, mode: Mode) -> dict[str, str]:
        match mode:
            case "all":
                keys = list(metadata)
            case "none":
                keys = []
            case "embed":
                keys = [key for key in (*self.embed_keys, *ENRICHMENTS) if key not in self.embed_exclude]
            case "inference":
                keys = [key for key in metadata if key in self.inference_keys or not _BOOKKEEPING.fullmatch(key)]
                keys = sorted(key for key in keys if key not in self.inference_exclude)
            case _:
                raise ValueError(f"The mode is {mode!r}, but must be all, none, embed or inference.")
        return {key: value for key in keys if (value := _as_text(metadata.get(key)))}

    def _joined(self, entries: dict[str, str], text: str) -> str:
        if not entries:
            return text
        lines = (_fill(self.entry_template, key=key, value=value) for key, value in entries.items())
        return _fill(self.text_template, metadata_string=self.separator.join(lines), content=text)


def _fill(template: str, **values: str) -> str:
    # One pass, so that braces within a value are never read as a placeholder.
    return _SLOT.sub(lambda slot: values[slot[1]], template)


def _as_text(value: object) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, list | tuple):
        return ", ".join(map(_as_text, value))
    return json.dumps(value, ensure_ascii=False, sort_keys=True, default=str)
