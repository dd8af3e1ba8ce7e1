"""What is said to an LLM and by it, and the same in OpenAI's format."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Self, TypeVar

from docmill.records.base import Metadata, Record
from docmill.records.images import ImageContent, data_url, from_data_url

Role = Literal["system", "user", "assistant", "tool"]


@dataclass(frozen=True, slots=True)
class TextContent(Record):
    text: str
    type: Literal["text"] = field(default="text", repr=False)


@dataclass(frozen=True, slots=True)
class Reasoning(Record):
    text: str
    type: Literal["reasoning"] = field(default="reasoning", repr=False)


@dataclass(frozen=True, slots=True)
class FileContent(Record):
    data: bytes = field(repr=False)
    mime_type: str = "application/pdf"
    name: str = "file"
    type: Literal["file"] = field(default="file", repr=False)


@dataclass(frozen=True, slots=True)
class ToolCall(Record):
    id: str
    name: str
    arguments: dict[str, Any] = field(default_factory=dict)
    type: Literal["tool_call"] = field(default="tool_call", repr=False)

    @classmethod
    def from_openai(cls, call: Mapping[str, Any]) -> Self:
        function = call["function"]
        arguments = function.get("arguments") or ""
        arguments = json.loads(arguments.strip() or "{}") if isinstance(arguments, str) else arguments
        if not isinstance(arguments, dict):
            raise ValueError(f"The arguments of the tool {function['name']} are not a JSON object.")
        return cls(call.get("id") or "", function["name"], arguments)

    def to_openai(self) -> dict[str, Any]:
        function = {"name": self.name, "arguments": json.dumps(self.arguments, ensure_ascii=False)}
        return {"id": self.id, "type": "function", "function": function}


@dataclass(frozen=True, slots=True)
class ToolResult(Record):
    call_id: str
    text: str
    failed: bool = False
    type: Literal["tool_result"] = field(default="tool_result", repr=False)


Part = TextContent | ImageContent | FileContent | ToolCall | ToolResult | Reasoning
P = TypeVar("P", bound=Part)
_ALLOWED: dict[str, tuple[type, ...]] = {
    "system": (TextContent,),
    "user": (TextContent, ImageContent, FileContent),
    "assistant": (TextContent, ToolCall, Reasoning),
    "tool": (ToolResult,),
}


@dataclass(frozen=True, slots=True)
class ChatMessage(Record):
    role: Role
    parts: tuple[Part, ...] = ()
    metadata: Metadata = field(default_factory=dict)
    """Never sent."""

    def __post_init__(self) -> None:
        if self.role not in _ALLOWED:
            raise ValueError(f"A message's role is {self.role!r}, but must be one of {', '.join(_ALLOWED)}.")
        if strays := [part for part in self.parts if not isinstance(part, _ALLOWED[self.role])]:
            raise ValueError(f"A {self.role} message cannot hold a {type(strays[0]).__name__}.")
        if self.role == "tool" and len(self.parts) != 1:
            raise ValueError("A tool message holds exactly one result.")

    @classmethod
    def system(cls, text: str) -> Self:
        return cls("system", (TextContent(text),))

    @classmethod
    def user(cls, *parts: str | ImageContent | FileContent) -> Self:
        return cls("user", tuple(TextContent(part) if isinstance(part, str) else part for part in parts))

    @classmethod
    def assistant(cls, text: str = "", *tool_calls: ToolCall, reasoning: str = "") -> Self:
        said: tuple[Reasoning | TextContent, ...] = (Reasoning(reasoning), TextContent(text))
        return cls("assistant", (*(part for part in said if part.text), *tool_calls))

    @classmethod
    def tool(cls, call: ToolCall, result: str, failed: bool = False) -> Self:
        return cls("tool", (ToolResult(call.id, result, failed),))

    @property
    def text(self) -> str:
        """Its text parts or its tool result; not its reasoning."""
        return "\n".join(part.text for part in self.parts if isinstance(part, TextContent | ToolResult))

    def all(self, kind: type[P]) -> list[P]:
        """Its parts of one kind, as in `message.all(ToolCall)`."""
        return [part for part in self.parts if isinstance(part, kind)]

    def to_openai(self) -> dict[str, Any]:
        """A message of a chat completion request. That format has no place for reasoning."""
        if self.role == "tool":
            return {"role": "tool", "content": self.text, "tool_call_id": self.all(ToolResult)[0].call_id}
        content = [_to_openai(p) for p in self.parts if isinstance(p, TextContent | ImageContent | FileContent)]
        # Text-only servers take a string and no list.
        is_plain = len(content) == len(self.all(TextContent)) <= 1
        message: dict[str, Any] = {"role": self.role, "content": self.text if is_plain else content}
        calls = [call.to_openai() for call in self.all(ToolCall)]
        return {**message, "tool_calls": calls} if calls else message

    @classmethod
    def from_openai(cls, message: Mapping[str, Any]) -> Self:
        role, content = message["role"], message.get("content") or ()
        parts: list[Part] = [TextContent(content)] if isinstance(content, str) else list(map(_from_openai, content))
        if role == "tool":
            return cls(role, (ToolResult(message["tool_call_id"], cls("user", tuple(parts)).text),))
        if reasoning := reasoning_of(message):
            parts.insert(0, Reasoning(reasoning))
        parts += map(ToolCall.from_openai, message.get("tool_calls") or ())
        return cls("system" if role == "developer" else role, tuple(parts))


def reasoning_of(message: Mapping[str, Any]) -> str:
    """Servers that keep a model's reasoning apart from its answer disagree on the field's name."""
    reasoning = message.get("reasoning_content") or message.get("reasoning")
    return reasoning if isinstance(reasoning, str) else ""


def _to_openai(part: TextContent | ImageContent | FileContent) -> dict[str, Any]:
    if isinstance(part, TextContent):
        return {"type": "text", "text": part.text}
    url = data_url(part.data, part.mime_type)
    if isinstance(part, FileContent):
        return {"type": "file", "file": {"file_data": url, "filename": part.name}}
    return {"type": "image_url", "image_url": {"url": url, **({"detail": part.detail} if part.detail else {})}}


def _from_openai(part: Mapping[str, Any]) -> Part:
    match part:
        case {"type": "text", "text": str(text)} | {"type": "refusal", "refusal": str(text)}:
            return TextContent(text)
        case {"type": "image_url", "image_url": {"url": str(url)} as image}:
            return ImageContent(*from_data_url(url), image.get("detail"))
        case {"type": "file", "file": {"file_data": str(url)} as file}:
            return FileContent(*from_data_url(url), file.get("filename", "file"))
    raise ValueError(f"A message has a part that is no text, image or file: {str(part)[:80]}")
