"""The body of a chat completion request, and what is read from its reply."""

from collections.abc import Sequence
from typing import Any

from docmill.llm import tokens
from docmill.llm.options import LLM
from docmill.llm.replies import BadReply
from docmill.records.messages import ChatMessage
from docmill.ruler import estimate

BROKEN_OFF = ("abort", "error")
_UNFINISHED = {
    "length": "The reply was cut off. Raise `max_tokens`.",
    "content_filter": "The server's content filter withheld the reply.",
    "tool_calls": "The model called a tool, though it was given none.",
    **dict.fromkeys(BROKEN_OFF, "The server broke the reply off."),
}


def body(llm: LLM, messages: Sequence[ChatMessage], fields: dict[str, Any]) -> dict[str, Any]:
    said = [message.to_openai() for message in messages]
    limit = llm.reply_limit
    if llm.window:
        # vLLM refuses a request whose prompt and longest reply together pass the window.
        limit = max(1, min(limit, llm.window - tokens.count(messages) - estimate(str(fields.get("tools", "")))))
    return {**fields, **llm.request_fields(), "max_tokens": limit, "messages": said}


def used(usage: Any, messages: Sequence[ChatMessage], reply: str) -> tuple[int, int]:
    """The tokens of a prompt and its reply, estimated where the server does not say."""
    match usage:
        case {"prompt_tokens": int(prompt), "completion_tokens": int(completion)} if prompt > 0:
            return prompt, completion
    return tokens.count(messages), estimate(reply)


def check_whole_prompt(usage: Any, messages: Sequence[ChatMessage]) -> None:
    if tokens.was_cut(messages, read := used(usage, messages, "")[0]):
        raise BadReply(
            f"The server cut the prompt to {read:,} tokens. Give the model a longer context there, or set `window`."
        )


def text_of(message: dict[str, Any]) -> str:
    content = message.get("content") or message.get("refusal") or ""
    if isinstance(content, list):
        content = "".join(part.get("text", "") for part in content if isinstance(part, dict))
    # JSON can spell half a surrogate pair, which nothing can store.
    return str(content).encode(errors="replace").decode().replace("\0", "")


def check_finished(completion: dict[str, Any], messages: Sequence[ChatMessage]) -> None:
    choice = completion["choices"][0]
    if choice["message"].get("refusal"):
        raise BadReply("The model refused.")
    if reason := _UNFINISHED.get(str(choice.get("finish_reason"))):
        raise BadReply(reason)
    check_whole_prompt(completion.get("usage"), messages)
