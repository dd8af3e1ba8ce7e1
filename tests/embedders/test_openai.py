import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from pydantic import ValidationError

from docmill.embedders.openai import OpenAIEmbedder
from docmill.endpoint import Endpoint
from docmill.errors import DocmillError


class Handler(BaseHTTPRequestHandler):
    """Gives a text of n characters the vector (n, 1), and lists the vectors backwards."""

    def do_POST(self):
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
        self.server.requests.append(texts)
        self.server.seen_headers = str(self.headers)
        data = [{"index": index, "embedding": [len(text), 1]} for index, text in enumerate(texts)]
        status, reply = self.server.fault(texts) or (200, {"data": data[::-1]})
        body = json.dumps(reply).encode()
        self.send_response(status)
        for header in ("Content-Type", "application/json"), ("Content-Length", len(body)), ("Retry-After", 0.01):
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.fault = [], lambda texts: None
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def error(status, message):
    return status, {"error": {"message": message}}


def lengths(vectors):
    return np.rint(vectors[:, 0] / vectors[:, 1]).tolist()


def test_batches_keep_to_count_and_tokens_and_vectors_to_their_order(server):
    texts = ["a " * count for count in range(1, 30)]
    embedder = OpenAIEmbedder(base_url=server.url, batch=5, batch_tokens=60)

    assert lengths(embedder.passages(texts)) == [len(text) for text in texts]
    assert max(map(len, server.requests)) == 5
    assert max(sum(map(embedder.count_tokens, request)) for request in server.requests) <= 60


def test_requests_are_under_way_at_once(server):
    meeting = threading.Barrier(3, timeout=20)
    server.fault = lambda texts: meeting.wait() and None

    vectors = OpenAIEmbedder(base_url=server.url, batch=1, workers=3, retries=0).passages(["a", "bb", "ccc"])

    assert lengths(vectors) == [1, 2, 3]


def test_an_unpublished_cap_and_an_empty_text_lose_no_vector(server):
    server.fault = lambda texts: error(400, "Refused") if len(texts) > 2 or "" in texts else None

    vectors = OpenAIEmbedder(base_url=server.url).passages(["aa", "", "bbb", "cccc", "<|endoftext|>"])

    assert lengths(vectors) == [2, 1, 3, 4, 13]


def test_the_text_that_a_server_refuses_is_named(server):
    server.fault = lambda texts: error(400, "Input is not allowed") if "poison" in texts else None

    with pytest.raises(DocmillError, match=r"(?s)400: Input is not allowed.*'poison'"):
        OpenAIEmbedder(base_url=server.url).passages(["a", "b", "poison", "c"])


def test_a_rate_limit_is_waited_out_and_an_outage_stops_the_run(server):
    server.fault = lambda texts: error(429, "Slow down") if len(server.requests) < 3 else None
    assert lengths(OpenAIEmbedder(base_url=server.url).passages(["abc"])) == [3]

    server.fault = lambda texts: error(503, "Down")
    with pytest.raises(DocmillError, match="503: Down"):
        OpenAIEmbedder(base_url=server.url, retries=1).passages(["abc"])


@pytest.mark.parametrize("indices", [[0], [1, 1], [0, 2]])
def test_vectors_that_do_not_match_the_texts_are_refused(server, indices):
    server.fault = lambda texts: (200, {"data": [{"index": index, "embedding": [1, 2]} for index in indices]})

    with pytest.raises(DocmillError, match="do not match"):
        OpenAIEmbedder(base_url=server.url).passages(["a", "b"])


def test_a_server_that_ignores_the_dimensions_is_refused(server):
    with pytest.raises(DocmillError, match="dimensions is 64"):
        OpenAIEmbedder(base_url=server.url, dimensions=64).query("a")


def test_openais_credentials_go_to_no_other_server(server, monkeypatch):
    for variable in "OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID":
        monkeypatch.setenv(variable, "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: Bearer private\nX-Gateway-Key: private")

    OpenAIEmbedder(base_url=server.url).query("a")

    assert "private" not in server.seen_headers


def test_a_named_key_is_sent_but_never_shown(server, monkeypatch):
    embedder = OpenAIEmbedder(base_url=server.url, api_key_env="MY_KEY")
    with pytest.raises(DocmillError, match="MY_KEY is not set"):
        embedder.query("a")

    monkeypatch.setenv("MY_KEY", "private\n")
    server.fault = lambda texts: error(401, "Wrong key private")
    with pytest.raises(DocmillError, match=r"Wrong key \*\*\*\. Check the key in MY_KEY"):
        embedder.query("a")
    assert "Bearer private" in server.seen_headers


@pytest.mark.parametrize("options", [{"api_key_env": "sk-private"}, {"base_url": "http://me:private@127.0.0.1/v1"}])
def test_a_secret_in_an_option_is_refused_without_being_repeated(options):
    with pytest.raises(ValidationError) as refusal:
        OpenAIEmbedder(**options)

    assert "private" not in str(refusal.value)


def test_the_window_comes_from_the_model_its_tokenizer_or_the_config():
    named = OpenAIEmbedder(model="minilm", tokenizer="Xenova/all-MiniLM-L6-v2").ruler()

    assert (named.window, named.count("unbelievable")) == (256, 1)
    assert OpenAIEmbedder().ruler().window == 8191
    assert OpenAIEmbedder(model="unknown").ruler().window == 512
    assert OpenAIEmbedder(model="unknown", window=2048).ruler().window == 2048


def test_a_login_in_the_environments_address_is_never_shown(monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "http://ada:hunter2@127.0.0.1:9/v1")
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)

    with pytest.raises(DocmillError, match=r"key for http://127\.0\.0\.1:9/v1"):
        Endpoint().client()
