"""The pieces of an answer as it is written."""

from dataclasses import dataclass

from docmill.records.base import Record
from docmill.records.messages import ToolResult


@dataclass(frozen=True, slots=True)
class ToolCallDelta(Record):
    index: int
    """Which of the message's tool calls this adds to."""
    id: str = ""
    name: str = ""
    arguments: str = ""
    """The next piece of their JSON."""


@dataclass(frozen=True, slots=True)
class StreamingChunk(Record):
    """One of text, reasoning, a piece of a tool call or a tool's result. A reply's last has its `finish_reason`."""

    text: str = ""
    reasoning: str = ""
    tool_call: ToolCallDelta | None = None
    tool_result: ToolResult | None = None
    index: int = 0
    """Which reply it belongs to, from 0. The model replies again after each round of tool calls."""
    finish_reason: str | None = None

    def __post_init__(self) -> None:
        if sum(map(bool, (self.text, self.reasoning, self.tool_call, self.tool_result))) > 1:
            raise ValueError("A streaming chunk holds only one of text, reasoning, a tool call and a tool result.")
