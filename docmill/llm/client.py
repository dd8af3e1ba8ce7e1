"""The one client that enrichers, the vision reader and `ask` call a model through."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from docmill.errors import DocmillError
from docmill.hashing import digest
from docmill.llm import tokens
from docmill.llm.ledger import Ledger
from docmill.llm.options import LLM
from docmill.llm.pool import concurrently
from docmill.llm.replies import BadReply, answer_in
from docmill.records.messages import ChatMessage
from docmill.ruler import estimate
from docmill.store import replies
from docmill.store.files import Store

if TYPE_CHECKING:
    from docmill.llm.server import Server

STOPPED = "To go on past such failures, unset stop_on_failure."
_PROBE = (ChatMessage.user("Say OK."),)
_UNFINISHED = {
    "length": "The reply was cut off. Raise `max_tokens`.",
    "content_filter": "The server's content filter withheld the reply.",
    "tool_calls": "The model called a tool, though it was given none.",
    "abort": "The server broke the reply off.",
    "error": "The server broke the reply off.",
}


@dataclass(frozen=True, eq=False)
class Request:
    messages: Sequence[ChatMessage]
    read: Callable[[str], Any] = str
    """Makes the reply into its value, or raises a `ValueError`. Only a reply that it accepts is saved."""
    source: str = ""
    """What it is about, for messages."""
    fields: dict[str, Any] = field(default_factory=dict)
    """Further fields for the server, such as `response_format`."""
    correction: Sequence[ChatMessage] = ()
    """An earlier bad reply and what was wrong with it. It is sent after the messages, but is no part of the key."""
    likely_tokens: int = 50
    """Of the reply, for `plan`."""


@dataclass(frozen=True)
class Reply:
    """A value or an error. In a dry run, a reply that is not saved yet has neither."""

    key: str
    value: Any = None
    error: str = ""
    text: str = ""


class Client:
    def __init__(self, options: LLM, store: Store | None = None, dry: bool = False, share: float = 1.0) -> None:
        """With no `store`, replies are kept in memory. A `dry` one calls nothing, and counts what it would spend."""
        self.options, self.dry = options, dry
        self.ledger = Ledger(options, share)
        self.warnings: set[str] = set()
        self._store = store
        self._memory: dict[str, str] = {}
        self._planned: set[str] = set()
        self._asking: WeakValueDictionary[str, threading.Semaphore] = WeakValueDictionary()
        self._lock = threading.Lock()

    @cached_property
    def server(self) -> "Server":
        # Late, since a sync whose replies are all saved needs neither the openai package nor a key.
        from docmill.llm.server import Server

        return Server(self.options)

    def complete(
        self, requests: Iterable[Request], llm: LLM | None = None, label: str = "", strict: bool = False
    ) -> Iterator[tuple[Request, Reply]]:
        """Replies as they arrive. `label` names the caller in the counts. If `strict`, a failed one stops the rest."""
        options = llm or self.options

        def work(request: Request, stop: threading.Event) -> Reply:
            said = [message.to_openai() for message in request.messages]
            key = digest(options.request_fields(), request.fields, said)
            # A second request for the same reply waits for the first, and then finds it saved.
            with self._lock:
                turn = self._asking.setdefault(key, threading.Semaphore())
            with turn:
                reply = self._saved(request, key) or self._new(request, key, options, label, stop)
            if strict and reply.error:
                raise DocmillError(f"{request.source}: {label}: {reply.error} {STOPPED}")
            return reply

        return concurrently(work, requests, options.workers or 4)

    def _saved(self, request: Request, key: str) -> Reply | None:
        text = replies.find(self._store, key) if self._store else self._memory.get(key)
        # A reader that has become stricter gets a new reply.
        with suppress(ValueError):
            return None if text is None else Reply(key, request.read(text), text=text)
        return None

    def _new(self, request: Request, key: str, llm: LLM, label: str, stop: threading.Event) -> Reply:
        if (size := tokens.count(request.messages)) > llm.room:
            reason = f"The prompt has about {size:,} tokens and there is room for {llm.room:,}, so it was not sent."
            return Reply(key, error=f"{reason} Set `window` to what the server allows.")
        messages = [*request.messages, *request.correction]
        messages = messages if tokens.count(messages) <= llm.room else list(request.messages)
        if self.dry:
            self._plan(key, messages, llm, label, request.likely_tokens)
            return Reply(key)
        text = ""
        try:
            completion = self._send(messages, request.fields, llm, label, stop)
            text = text_of(completion["choices"][0]["message"])
            _check(completion, messages)
            answer = answer_in(text, messages[-1].text)
            value = request.read(answer)
        except ValueError as error:
            return Reply(key, error=str(error) or "The reply has the wrong shape.", text=text)
        if self._store:
            replies.save(self._store, key, answer)
        else:
            self._memory[key] = answer
        return Reply(key, value, text=answer)

    def _plan(self, key: str, messages: Sequence[ChatMessage], llm: LLM, label: str, likely: int) -> None:
        if key not in self._planned:
            self._planned.add(key)
            with self._lock:
                counter, warning = tokens.likely_counter(llm.model)
            self.warnings.update(filter(None, [warning]))
            self.ledger.charge(label, llm, tokens.count(messages, counter), min(likely, llm.reply_limit))

    def _send(
        self, messages: Sequence[ChatMessage], fields: dict[str, Any], llm: LLM, label: str, stop: threading.Event
    ) -> dict[str, Any]:
        with self._lock:
            server = self.server
        from docmill.llm.server import Rejected

        try:
            with self.ledger.reserved(llm, tokens.at_most(messages) + len(str(fields or ""))):
                try:
                    completion = server.complete(body(llm, messages, fields), stop)
                except Rejected as error:
                    if error.timed_out:  # It may well be billed.
                        self.ledger.charge(label, llm, tokens.count(messages), 0)
                    raise
                text = text_of(completion["choices"][0]["message"])
                self.ledger.charge(label, llm, *used(completion.get("usage"), messages, text))
                return completion
        except Rejected as error:
            if messages is _PROBE:
                raise DocmillError(str(error)) from error
            # One prompt that the server chokes on must not block every sync, and an outage must not fail every chunk.
            # A trivial request tells the two apart.
            self._send(_PROBE, {}, llm.model_copy(update={"max_tokens": 16}), label, stop)
            raise BadReply(str(error)) from error


def body(llm: LLM, messages: Sequence[ChatMessage], fields: dict[str, Any]) -> dict[str, Any]:
    said = [message.to_openai() for message in messages]
    return {**fields, **llm.request_fields(), "max_tokens": llm.reply_limit, "messages": said}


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


def _check(completion: dict[str, Any], messages: Sequence[ChatMessage]) -> None:
    choice = completion["choices"][0]
    if choice["message"].get("refusal"):
        raise BadReply("The model refused.")
    if reason := _UNFINISHED.get(str(choice.get("finish_reason"))):
        raise BadReply(reason)
    check_whole_prompt(completion.get("usage"), messages)
