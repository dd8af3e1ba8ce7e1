"""A scripted OpenAI-compatible server on loopback.

Every request is checked against the openai package's own parameter types, and every sound reply is built from its
reply types, so the script cannot drift from the protocol.
"""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from openai.types.chat import ChatCompletion, ChatCompletionChunk, CompletionCreateParams
from pydantic import TypeAdapter

from docmill.llm.options import LLM

PROBE = "Say OK."


@dataclass
class Say:
    text: str | None = ""
    finish_reason: str | None = "stop"
    """With None, a stream ends without one."""
    message: dict = field(default_factory=dict)
    """Further fields, such as `refusal`."""
    tool_calls: list = field(default_factory=list)
    """Pairs of a name and the arguments as text."""
    prompt_tokens: int | None = None
    delay: float = 0


@dataclass
class Fail:
    status: int
    message: str = "scripted"
    headers: dict = field(default_factory=dict)
    details: dict = field(default_factory=dict)


@dataclass
class Raw:
    """A 200 with these pieces as its body, `pause` seconds apart. It claims `missing` more bytes than it sends."""

    pieces: list
    pause: float = 0
    missing: int = 0


def text_of(request, role=None):
    contents = [m.get("content") or "" for m in request["messages"] if role in (None, m["role"])]
    return "\n".join(c if isinstance(c, str) else " ".join(p.get("text", "") for p in c) for c in contents)


def in_turn(*replies):
    """A script that gives these replies in order, and then the last one for good."""
    left = list(replies)
    return lambda request: left.pop(0) if len(left) > 1 else left[0]


class LLMServer(ThreadingHTTPServer):
    """`script` takes a request's body, and gives a text, `Say`, `Fail` or `Raw`."""

    request_queue_size = 128

    def __init__(self, script=lambda request: "alpha, beta", checked=True):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.checked = script, checked
        self.requests, self.times, self.faults = [], [], []
        self.busy = self.most_busy = self.tokens = 0
        self.lock, self.closing = threading.Lock(), threading.Event()
        if checked:
            _request_type()  # It takes long enough to build that the first request could time out.
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()
        assert not self.faults

    def table(self, **options):
        return {"base_url": self.url, "model": "scripted", **options}

    def llm(self, **options):
        return LLM(**self.table(**options))

    def take(self):
        """The requests since they were last taken."""
        taken, self.requests = self.requests, []
        return taken

    def handle_error(self, request, client_address):
        """Clients hang up on purpose."""


@cache
def _request_type():
    return TypeAdapter(CompletionCreateParams)


def as_typed(request):
    """What is left of a request once the openai package's types have read it."""

    def exhausted(value):
        # pydantic checks an `Iterable` only as it is read.
        if isinstance(value, dict):
            return {key: exhausted(item) for key, item in value.items()}
        return list(map(exhausted, value)) if isinstance(value, Iterator | list) else value

    return exhausted(_request_type().validate_python(request))


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_POST(self):
        server, request = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.lock:
            server.requests.append(request)
            server.times.append(time.monotonic())
            server.busy += 1
            server.most_busy = max(server.most_busy, server.busy)
        try:
            with server.lock:
                assert self.path == "/v1/chat/completions"
                if server.checked:
                    assert as_typed(request) == request
                reply = server.script(request)
            reply = Say(reply) if isinstance(reply, str) else reply
            server.closing.wait(getattr(reply, "delay", 0))
        except Exception as error:
            server.faults.append(error)
            reply = Fail(404, repr(error))
        with server.lock:
            server.busy -= 1
        with suppress(OSError):
            self._answer(request, reply)

    def _answer(self, request, reply):
        if isinstance(reply, Fail):
            body = json.dumps({"error": {"message": reply.message, **reply.details}}).encode()
            return self._send(Raw([body]), reply.status, reply.headers)
        if isinstance(reply, Raw):
            return self._send(reply)
        prompt = reply.prompt_tokens or self._prompt_tokens(request)
        completion = len((reply.text or "").split()) + 1
        with self.server.lock:
            self.server.tokens += prompt + completion
        usage = {"prompt_tokens": prompt, "completion_tokens": completion, "total_tokens": prompt + completion}
        head = {"id": "scripted", "created": 0, "model": request["model"]}
        if request.get("stream"):
            return self._send(Raw(list(_events(head, reply, usage))), headers={"Content-Type": "text/event-stream"})
        message = {"role": "assistant", "content": reply.text, **reply.message}
        choice = {"index": 0, "finish_reason": reply.finish_reason, "message": message}
        whole = ChatCompletion(**head, object="chat.completion", choices=[choice], usage=usage)
        return self._send(Raw([whole.to_json().encode()]))

    def _prompt_tokens(self, request):
        if not self.server.checked:
            return len(text_of(request)) // 4
        import tiktoken

        return len(tiktoken.get_encoding("cl100k_base").encode_ordinary(text_of(request))) + 5 * len(
            request["messages"]
        )

    def _send(self, body, status=200, headers=None):
        self.send_response(status)
        length = sum(map(len, body.pieces)) + body.missing
        for name, value in {"Content-Type": "application/json", "Content-Length": length, **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        for piece in body.pieces:
            self.wfile.write(piece)
            self.server.closing.wait(body.pause)
        self.close_connection = bool(body.missing)


def _events(head, reply, usage):
    def event(delta=None, finish_reason=None, **more):
        choices = [] if delta is None else [{"index": 0, "delta": delta, "finish_reason": finish_reason}]
        chunk = ChatCompletionChunk(**head, object="chat.completion.chunk", choices=choices, **more)
        return f"data: {chunk.to_json(indent=None)}\n\n".encode()

    yield event({"role": "assistant", **reply.message})
    # Two characters at a time, so that every tag and citation is cut somewhere.
    yield from (event({"content": reply.text[at : at + 2]}) for at in range(0, len(reply.text or ""), 2))
    for index, (name, arguments) in enumerate(reply.tool_calls):
        yield event({"tool_calls": [{"index": index, "id": f"id{index}", "function": {"name": name}}]})
        for half in (arguments[:5], arguments[5:]):
            yield event({"tool_calls": [{"index": index, "function": {"arguments": half}}]})
    if reply.finish_reason:
        yield event({}, "tool_calls" if reply.tool_calls else reply.finish_reason)
        yield event(usage=usage)
        yield b"data: [DONE]\n\n"
