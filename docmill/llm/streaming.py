"""A reply as it is written, with its reasoning set apart and its tool calls put together."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import openai

from docmill.errors import DocmillError
from docmill.llm.client import Client
from docmill.llm.completions import BROKEN_OFF, body, check_whole_prompt, text_of, used
from docmill.llm.replies import CLOSING, OPENING, BadReply, split_reasoning
from docmill.records.messages import ChatMessage, reasoning_of
from docmill.records.streaming import StreamingChunk, ToolCallDelta

_BROKEN = "The server broke the answer off. Ask again, or see the server's log."
_LONGEST_TAG = len("</reasoning>")


@dataclass
class Streamed:
    """A whole reply. Tool calls are in OpenAI's format, since their arguments may not be valid JSON."""

    text: str = ""
    reasoning: str = ""
    tool_calls: dict[int, dict[str, Any]] = field(default_factory=dict)
    finish_reason: str = ""
    usage: Any = None


def stream(
    client: Client, messages: Sequence[ChatMessage], fields: dict[str, Any], index: int = 0
) -> Generator[StreamingChunk, None, Streamed]:
    reply, thoughts, llm = Streamed(), _Thoughts(index), client.options
    with client.server.stream(body(llm, messages, fields)) as events:
        try:
            for event in events:
                for chunk in _read(event.to_dict(warnings=False), reply, index):
                    yield from thoughts.apart(chunk.text) if chunk.text else [chunk]
        except openai.APITimeoutError as error:
            raise llm.explain(error) from error
        except (openai.APIError, ValueError, AttributeError) as error:
            raise DocmillError(_BROKEN) from error
    client.ledger.charge("", llm, *used(reply.usage, messages, reply.text))
    if reply.finish_reason in ("", *BROKEN_OFF):
        raise DocmillError(_BROKEN)
    try:
        check_whole_prompt(reply.usage, messages)
        thought, reply.text = split_reasoning(reply.text)
    except BadReply as error:
        raise DocmillError(str(error)) from None
    reply.reasoning += thought
    yield from thoughts.apart("", last=True)
    return reply


def _read(event: dict[str, Any], reply: Streamed, index: int) -> Iterator[StreamingChunk]:
    reply.usage = event.get("usage") or reply.usage
    for choice in (event.get("choices") or ())[:1]:
        delta = choice.get("delta") or {}
        reply.finish_reason = choice.get("finish_reason") or reply.finish_reason
        if reasoning := reasoning_of(delta):
            reply.reasoning += reasoning
            yield StreamingChunk(reasoning=reasoning, index=index)
        if text := text_of(delta):
            reply.text += text
            yield StreamingChunk(text, index=index)
        for piece in delta.get("tool_calls") or ():
            yield StreamingChunk(tool_call=_add(piece, reply.tool_calls), index=index)


def _add(piece: dict[str, Any], calls: dict[int, dict[str, Any]]) -> ToolCallDelta:
    number, function, call_id = piece.get("index") or 0, piece.get("function") or {}, piece.get("id") or ""
    # Some servers number every call 0, so only a new id shows that another has begun.
    if call_id and number in calls and calls[number]["id"] not in ("", call_id):
        number = len(calls)
    delta = ToolCallDelta(number, call_id, function.get("name") or "", function.get("arguments") or "")
    call = calls.setdefault(number, {"id": "", "function": {"name": "", "arguments": ""}})
    call["id"] = call["id"] or delta.id
    call["function"]["name"] = call["function"]["name"] or delta.name
    call["function"]["arguments"] += delta.arguments
    return delta


class _Thoughts:
    """Tells text between reasoning tags from the answer, wherever the stream cuts the tags."""

    def __init__(self, index: int) -> None:
        self._index, self._held = index, ""
        self._thinking: bool | None = None

    def apart(self, piece: str, last: bool = False) -> Iterator[StreamingChunk]:
        self._held += piece
        if self._thinking is None:
            start = self._held.lstrip()
            if opened := OPENING.match(start):
                self._thinking, self._held = True, start[opened.end() :]
            elif last or len(start) >= _LONGEST_TAG or start[:1] not in ("", "<", "["):
                self._thinking = False
        if self._thinking:
            closed = CLOSING.search(self._held)
            end, rest = closed.span() if closed else (max(0, len(self._held) - _LONGEST_TAG),) * 2
            if end:
                yield StreamingChunk(reasoning=self._held[:end], index=self._index)
            self._thinking, self._held = not closed, self._held[rest:]
        if self._thinking is False and self._held:
            yield StreamingChunk(self._held, index=self._index)
            self._held = ""
