"""Sends requests to the server and tries them again.

The openai package's own retries are off. They wait in one thread while the others go on hitting a rate limit, cannot
be called off when the run stops, and take half a minute to report a wrong address.
"""

import json
import random
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar

import openai

from docmill.errors import DocmillError
from docmill.llm.options import LLM

T = TypeVar("T")
Try = Callable[[], dict[str, Any]]
LOST = (openai.APITimeoutError, openai.APIResponseValidationError)
"""The reply never came, or not whole, but the server may well have made and billed it."""
LONGEST_WAIT = 300
_CONNECT_SECONDS = 5
_NAMED = ("model", "messages", "stream")
_FINAL = (401, 402, 403, 404, 405)
_DISPENSABLE = ("response_format", "stream_options")


class Rejected(DocmillError):
    """The server failed this request, which may be the request's fault or the server's."""


class Server:
    def __init__(self, llm: LLM) -> None:
        self._llm = llm
        timeout = openai.Timeout(llm.timeout, connect=min(llm.timeout, _CONNECT_SECONDS))
        self._api = llm.client().with_options(max_retries=0, timeout=timeout).chat.completions
        self._paused_until = 0.0
        self._answers = 0
        self._refused_fields: set[str] = set()

    def complete(
        self, body: dict[str, Any], stop: threading.Event, metered: Callable[[Try], dict[str, Any]], patient: bool
    ) -> dict[str, Any]:
        """A chat completion as plain JSON. Each try runs in `metered`. If `patient`, a timeout gets one more."""
        return self._retried(lambda fields: metered(lambda: self._completion(fields)), body, stop, patient)

    def stream(self, body: dict[str, Any]) -> "openai.Stream[Any]":
        body = {**body, "stream": True, "stream_options": {"include_usage": True}}
        opened: openai.Stream[Any] = self._retried(lambda fields: self._api.create(**fields), body, threading.Event())
        return opened

    def _completion(self, fields: dict[str, Any]) -> dict[str, Any]:
        # The library's timeout is for each read, so a server that trickles white space would never reach it.
        deadline, data = time.monotonic() + self._llm.timeout, bytearray()
        with self._api.with_streaming_response.create(**fields) as response:
            try:
                for piece in response.iter_bytes():
                    data += piece
                    if time.monotonic() > deadline:
                        raise TimeoutError
                completion: dict[str, Any] = json.loads(data.decode(errors="replace"), strict=False)
                match completion:
                    case {"choices": [{"message": dict()}, *_]}:
                        return completion
                raise ValueError
            except Exception as error:
                if time.monotonic() > deadline:
                    raise openai.APITimeoutError(response.http_request) from error
                said = f"The reply is no whole chat completion: {data[:2000].decode(errors='replace')}"
                raise openai.APIResponseValidationError(response.http_response, said) from error

    def _retried(
        self, send: Callable[[dict[str, Any]], T], body: dict[str, Any], stop: threading.Event, patient: bool = True
    ) -> T:
        failures, timeouts, not_before = 0, 0, 0.0
        while True:
            while (wait := max(not_before, self._paused_until) - time.monotonic()) > 0 and not stop.wait(wait):
                pass
            if stop.is_set():
                raise DocmillError("The run has stopped.")
            answers, fields = self._answers, self._fields(body)
            try:
                result = send(fields)
            except openai.APIError as error:
                if self._adapts(error, fields["extra_body"]):
                    continue
                limited = getattr(error, "status_code", None) == 429
                timeouts += isinstance(error, openai.APITimeoutError)
                # A rate limit that lets other calls through is a queue, not an outage.
                failures = 1 if limited and self._answers > answers else failures + 1
                wait = _retry_after(error) or min(0.25 * 2**failures, 8) * random.uniform(0.75, 1)
                if failures > self._retries(error) or timeouts > patient or wait > LONGEST_WAIT:
                    raise self._explained(error) from error
                not_before = time.monotonic() + wait
                if limited or _retry_after(error):
                    self._paused_until = max(self._paused_until, not_before)
            else:
                self._answers += 1
                return result

    def _fields(self, body: dict[str, Any]) -> dict[str, Any]:
        extra = {name: value for name, value in body.items() if name not in (*_NAMED, *self._refused_fields)}
        if "max_tokens" in self._refused_fields:
            extra["max_completion_tokens"] = body["max_tokens"]
        return {**{name: body[name] for name in _NAMED if name in body}, "extra_body": extra}

    def _adapts(self, error: openai.APIError, sent: Mapping[str, Any]) -> bool:
        """OpenAI's newer models know `max_tokens` by another name, and not every server has every optional field."""
        if getattr(error, "status_code", None) not in (400, 422):
            return False
        said = str(error.body)
        refused = {name for name in _DISPENSABLE if name in sent and name in said}
        if "max_tokens" in sent and getattr(error, "param", None) == "max_tokens" and "max_completion_tokens" in said:
            refused.add("max_tokens")
        self._refused_fields |= refused
        return bool(refused)

    def _retries(self, error: openai.APIError) -> int:
        if isinstance(error, openai.APIStatusError):
            passing = error.status_code in (408, 409, 429) or error.status_code >= 500
            return self._llm.retries if passing and error.code != "insufficient_quota" else 0
        # A server that has never answered is more likely mistyped or not started than restarting.
        return self._llm.retries if self._answers else min(1, self._llm.retries)

    def _explained(self, error: openai.APIError) -> DocmillError:
        if isinstance(error, openai.APIResponseValidationError):
            return Rejected(str(self._llm.explain(openai.APIStatusError("", response=error.response, body=error.body))))
        explained = self._llm.explain(error)
        if getattr(error, "status_code", None) in (*_FINAL, 429):
            return explained
        return Rejected(str(explained))


def _retry_after(error: openai.APIError) -> float:
    headers: Mapping[str, str] = error.response.headers if isinstance(error, openai.APIStatusError) else {}
    with suppress(KeyError, ValueError):
        return max(0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        return max(0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return 0
