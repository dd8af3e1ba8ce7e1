"""The one client that enrichers, the vision reader and `ask` call a model through."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import WeakValueDictionary

from docmill.errors import DocmillError
from docmill.hashing import digest
from docmill.llm import tokens
from docmill.llm.completions import body, check_finished, text_of, used
from docmill.llm.ledger import Ledger
from docmill.llm.options import LLM
from docmill.llm.pool import concurrently
from docmill.llm.replies import BadReply, answer_in
from docmill.records.messages import ChatMessage
from docmill.store import replies
from docmill.store.files import Store

if TYPE_CHECKING:
    from docmill.llm.server import Server

STOPPED = "To go on past such failures, unset stop_on_failure."
_PROBE = (ChatMessage.user("Say OK."),)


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


class _Batch(NamedTuple):
    """What the calls of one `complete` share."""

    llm: LLM
    label: str
    slots: threading.Semaphore
    stop: threading.Event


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
        workers = options.workers or 4
        batch = _Batch(options, label, threading.Semaphore(workers), threading.Event())

        def work(request: Request) -> Reply:
            said = [message.to_openai() for message in request.messages]
            key = digest(options.request_fields(), request.fields, said)
            # A second request for the same reply waits for the first, and then finds it saved.
            with self._lock:
                turn = self._asking.setdefault(key, threading.Semaphore())
            with turn:
                reply = self._saved(request, key) or self._new(request, key, batch)
            if strict and reply.error:
                raise DocmillError(f"{request.source}: {label}: {reply.error} {STOPPED}")
            return reply

        # More threads than slots, so that looking up and saving replies, perhaps in a bucket, keeps no slot idle.
        return concurrently(work, requests, 2 * workers - 1, batch.stop)

    def _saved(self, request: Request, key: str) -> Reply | None:
        text = replies.find(self._store, key) if self._store else self._memory.get(key)
        # A reader that has become stricter gets a new reply.
        with suppress(ValueError):
            return None if text is None else Reply(key, request.read(text), text=text)
        return None

    def _new(self, request: Request, key: str, batch: _Batch) -> Reply:
        llm = batch.llm
        if (size := tokens.count(request.messages)) > llm.room:
            reason = f"The prompt has about {size:,} tokens and there is room for {llm.room:,}, so it was not sent."
            return Reply(key, error=f"{reason} Set `window` to what the server allows.")
        messages = [*request.messages, *request.correction]
        messages = messages if tokens.count(messages) <= llm.room else list(request.messages)
        if self.dry:
            self._plan(key, messages, llm, batch.label, request.likely_tokens)
            return Reply(key)
        text = ""
        try:
            completion = self._send(messages, request.fields, batch)
            text = text_of(completion["choices"][0]["message"])
            check_finished(completion, messages)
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

    def _send(self, messages: Sequence[ChatMessage], fields: dict[str, Any], batch: _Batch) -> dict[str, Any]:
        llm, label, slots, stop = batch
        with self._lock:
            server = self.server
        from docmill.llm.server import LOST, Rejected

        def metered(send: Callable[[], dict[str, Any]]) -> dict[str, Any]:
            with self.ledger.reserved(llm, tokens.at_most(messages) + len(str(fields or ""))):
                # The wait for the budget may have outlasted the run.
                if stop.is_set():
                    raise DocmillError("The run has stopped.")
                try:
                    completion = send()
                except LOST:
                    self.ledger.charge(label, llm, tokens.count(messages), None)
                    raise
                text = text_of(completion["choices"][0]["message"])
                self.ledger.charge(label, llm, *used(completion.get("usage"), messages, text))
                return completion

        try:
            with slots:
                return server.complete(body(llm, messages, fields), stop, metered, patient=messages is not _PROBE)
        except Rejected as error:
            if messages is _PROBE:
                raise DocmillError(str(error)) from error
            # One prompt that the server chokes on must not block every sync, and an outage must not fail every chunk.
            # A trivial request tells the two apart.
            self._send(_PROBE, {}, batch._replace(llm=llm.model_copy(update={"max_tokens": 16})))
            raise BadReply(str(error)) from error
