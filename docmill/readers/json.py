"""JSON and JSON Lines, as `key: value` lines with real characters."""

import json
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Self

from pydantic import Field

from docmill.errors import FileError
from docmill.readers import mime
from docmill.readers.base import Reader
from docmill.readers.decoding import Charset, file_text, unfenced
from docmill.readers.draft import Draft
from docmill.readers.tree import Node, add_tree, branch, leaf
from docmill.records import ByteStream, Parsed

if TYPE_CHECKING:
    from docmill.readers.router import Router

_STRING = r'("(?:[^"\\]|\\.)*+"?)'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|,(?=\s*[\]}}])", re.DOTALL)
_SPACE = re.compile(r"\s*")
_LISTED_PROBLEMS = 10
_MISSING = object()


class JsonReader(Reader):
    """JSON and JSON Lines. Each line, or each item of an array, is a document."""

    version = "2"
    libraries = ("chardet",)

    charset: Charset | None = None
    """The files' charset, such as `gb18030`. By default it is detected."""
    pointer: str = Field(default="", pattern=r"^(/([^~]|~[01])*)?$")
    """A JSON Pointer to the part to read, such as `/0/sessions`. In JSON Lines it applies to each line."""
    text_keys: tuple[str, ...] = ()
    """The keys of an item that make its text, as `key: value` lines. By default, the whole item."""
    metadata_keys: tuple[str, ...] = ()
    """The keys of an item that become its metadata."""

    def read(self, stream: ByteStream, router: "Router") -> Parsed:
        draft = Draft()
        text = file_text(draft, stream.data, self.charset)
        problems: list[str] = []
        for line, value in _values(unfenced(text), stream.mime_type == mime.JSON_LINES, problems):
            for draft.place, item in self._items(line, value, problems):
                self._add(draft, item, problems)
        more = len(problems) - _LISTED_PROBLEMS
        draft.problems += problems[:_LISTED_PROBLEMS] + [f"And {more:,} more like these."] * (more > 0)
        parsed = draft.finish()
        if problems and not parsed.blocks:
            raise FileError(problems[0])
        return parsed

    def _items(self, line: str, value: Any, problems: list[str]) -> Iterator[tuple[str, Any]]:
        if self.pointer:
            from jsonpointer import EndOfList, resolve_pointer

            value = resolve_pointer(value, self.pointer, _MISSING)
            if value is _MISSING or isinstance(value, EndOfList):
                problems.append(f"The pointer {self.pointer} names nothing in {line or 'the file'}.")
                return
        # A series of numbers is one thing.
        has_items = isinstance(value, list) and not (value and all(isinstance(item, int | float) for item in value))
        if has_items and (self.pointer or not line):
            for number, item in enumerate(value, 1):
                yield ", ".join(filter(None, (line, f"item {number}"))), item
        else:
            yield line, value

    def _add(self, draft: Draft, item: Any, problems: list[str]) -> None:
        fields = item if isinstance(item, dict) else {}
        if self.text_keys:
            item = {key: fields[key] for key in self.text_keys if key in fields}
            if not item:
                problems.append(
                    f"None of the text_keys ({', '.join(self.text_keys)}) is in {draft.place or 'the file'}."
                )
        draft.section({key: fields[key] for key in self.metadata_keys if key in fields})
        add_tree(draft, _node("", item))


class _Number(float):
    """Keeps its spelling: version 1.10 is not 1.1."""

    written: str

    def __new__(cls, written: str) -> Self:
        number = super().__new__(cls, written)
        number.written = written
        return number


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A key that is given twice keeps both values."""
    if len(unique := dict(pairs)) == len(pairs):
        return unique
    groups: dict[str, list[Any]] = {}
    for key, value in pairs:
        groups.setdefault(key, []).append(value)
    return {key: values if len(values) > 1 else values[0] for key, values in groups.items()}


_DECODER = json.JSONDecoder(parse_float=_Number, object_pairs_hook=_object, strict=False)


def _values(text: str, by_line: bool, problems: list[str]) -> list[tuple[str, Any]]:
    """The top-level values with their places. The content says whether there is one or many, not the suffix."""
    try:
        values = list(_consecutive(text))
    except json.JSONDecodeError:
        try:
            # Files that people edit have comments and trailing commas.
            values = list(_consecutive(_TRAILING_COMMA.sub(_blanked, _COMMENT.sub(_blanked, text))))
        except json.JSONDecodeError as error:
            if by_line or re.match(r"\s*\{.*\}\s*\n\{", text):
                return list(_by_line(text, problems))
            raise FileError(f"Not valid JSON. {error.msg}: line {error.lineno}, column {error.colno}.") from None
    alone = len(values) == 1 and (not by_line or isinstance(values[0][1], list))
    return [("", values[0][1])] if alone else values


def _blanked(found: re.Match[str]) -> str:
    return found[1] or re.sub(".", " ", found[0])


def _consecutive(text: str) -> Iterator[tuple[str, Any]]:
    line, start, end = 1, 0, 0
    while (space := _SPACE.match(text, end)) and space.end() < len(text):
        line += text.count("\n", start, space.end())
        start = space.end()
        value, end = _DECODER.raw_decode(text, start)
        yield f"line {line}", value


def _by_line(text: str, problems: list[str]) -> Iterator[tuple[str, Any]]:
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if record := line.strip().strip("\ufeff,"):
                yield f"line {number}", _DECODER.decode(record)
        except json.JSONDecodeError as error:
            problems.append(f"Not valid JSON. {error.msg}: line {number}, column {error.colno}.")


def _node(key: str, value: Any) -> Node:
    if isinstance(value, dict):
        return branch(key, [_node(name, item) for name, item in value.items()])
    if isinstance(value, list):
        return branch(key, [_node("", item) for item in value])
    if isinstance(value, str):
        return leaf(key, value)
    return leaf(key, value.written if isinstance(value, _Number) else json.dumps(value))
