import socket
from contextlib import suppress

import pytest
from llm_server import PROBE, Fail, Raw, Say, in_turn, text_of

from docmill.errors import BudgetReached, DocmillError
from docmill.llm.client import Client, Request
from docmill.llm.options import LLM
from docmill.llm.replies import json_in
from docmill.records.messages import ChatMessage
from docmill.store import replies
from docmill.store.files import Store

SOON = {"Retry-After-Ms": "1"}


@pytest.fixture
def store(tmp_path):
    return Store(str(tmp_path))


def ask(client, *texts, read=str):
    requests = [Request([ChatMessage.user(text)], read) for text in texts]
    found = dict(client.complete(requests))
    return [found[request] for request in requests]


def numbered(count):
    return [f"Text {number}" for number in range(count)]


def test_calls_run_together_up_to_the_limit_and_each_gets_its_own_reply(server):
    server.script = lambda request: Say(text_of(request).upper(), delay=0.1)

    found = ask(Client(server.llm(workers=6)), *numbered(24))

    assert [reply.value for reply in found] == [text.upper() for text in numbered(24)]
    assert 1 < server.most_busy <= 6


def test_a_reply_is_paid_for_once_whatever_the_address_limits_or_prices(server, store):
    ask(Client(server.llm(), store), "one", "one", "two", "one")
    assert len(server.take()) == 2

    moved = server.llm(base_url=f"{server.url}/", workers=1, max_tokens=9, prompt_price_per_million_tokens=1)
    assert [reply.value for reply in ask(Client(moved, store), "one", "two")] == ["alpha, beta"] * 2
    assert not server.take()

    for changed in ({"model": "other"}, {"temperature": 0}, {"generation": {"seed": 1}}):
        ask(Client(server.llm(**changed), store), "one")
    assert [(r["model"], r.get("temperature"), r.get("seed")) for r in server.take()] == [
        ("other", None, None),
        ("scripted", 0, None),
        ("scripted", None, 1),
    ]


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (Say('{"a": 1}', "length"), "cut off"),
        (Say("{}", "content_filter"), "filter"),
        (Say(None), "empty"),
        (Say(None, message={"refusal": "No."}), "refused"),
        (Say("<think>{}"), "reasoning"),
        (Say("{"), "not valid JSON"),
    ],
)
def test_a_bad_reply_is_a_failure_that_is_counted_but_not_saved(server, store, bad, reason):
    server.script = in_turn(bad, '{"a": 2}')
    client = Client(server.llm(), store)

    assert reason in ask(client, "one", read=json_in)[0].error
    assert not store.names(replies.FOLDER)
    assert ask(client, "one", read=json_in)[0].value == {"a": 2}
    assert client.ledger.take_counts()["calls"] == 2


def test_a_damaged_saved_reply_is_asked_for_again(server, store):
    ask(Client(server.llm(), store), "one")
    (store.root / store.names(replies.FOLDER)[0]).write_text('{"te')

    assert ask(Client(server.llm(), store), "one")[0].value == "alpha, beta"
    assert len(server.requests) == 2


def test_retry_after_holds_back_every_call(server):
    server.script = in_turn(Fail(429, headers={"Retry-After": "1"}), Say("fine", delay=0.9), "fine")

    assert all(reply.value == "fine" for reply in ask(Client(server.llm(workers=2)), *numbered(4)))
    assert min(server.times[2:]) >= server.times[0] + 1


@pytest.mark.parametrize(
    "fault",
    [
        Fail(500, headers=SOON),
        Raw([b"<html>Bad gateway</html>"]),
        Raw([b'{"choices": []}']),
        Raw([b'{"choices": [{"mess'], missing=50),
        Say("late", delay=60),
        Raw([b" "] * 600, pause=0.1),
    ],
    ids=["500", "not JSON", "no choices", "cut connection", "stall", "trickle"],
)
def test_a_passing_fault_is_tried_again(server, fault):
    server.script = in_turn(fault, "fine")

    assert ask(Client(server.llm(timeout=1)), "one")[0].value == "fine"


@pytest.mark.parametrize("status", [400, 500])
def test_a_prompt_that_the_server_always_fails_costs_only_itself(server, status):
    server.script = lambda request: Fail(status, "Too odd", SOON) if text_of(request) == "odd" else "fine"

    odd, plain = ask(Client(server.llm(retries=1)), "odd", "plain")

    assert f"answered {status}: Too odd" in odd.error
    assert plain.value == "fine"


def test_an_outage_stops_the_run_and_keeps_what_arrived(server, store):
    server.script = in_turn("a", "b", "c", Fail(503, "Down", SOON))

    with pytest.raises(DocmillError, match="answered 503: Down"):
        ask(Client(server.llm(workers=1, retries=1), store), *numbered(50))

    assert len(store.names(replies.FOLDER)) == 3
    assert [text_of(request) for request in server.requests[3:]] == ["Text 3", "Text 3", PROBE, PROBE]


@pytest.mark.parametrize(
    ("refusal", "advice"),
    [
        (Fail(401, "Wrong key sk-secret"), "Check the key in TEST_LLM_KEY"),
        (Fail(404, "No such model"), "Check `model`"),
        (Fail(429, "No credit", details={"code": "insufficient_quota"}), "No credit"),
        (Fail(429, headers={"Retry-After": "Fri, 31 Dec 2100 23:59:59 GMT"}), "Try again later"),
    ],
)
def test_a_refusal_that_will_not_pass_stops_at_once_with_one_line(server, monkeypatch, refusal, advice):
    monkeypatch.setenv("TEST_LLM_KEY", "sk-secret")
    server.script = lambda request: refusal

    with pytest.raises(DocmillError, match=advice) as stopped:
        ask(Client(server.llm(api_key_env="TEST_LLM_KEY", workers=2)), *numbered(100))

    assert len(server.requests) <= 3
    assert "\n" not in str(stopped.value) and "sk-secret" not in str(stopped.value)


def test_a_server_that_never_answers_stops_the_run(server):
    server.script = lambda request: Say("late", delay=60)

    with pytest.raises(DocmillError, match=r"did not answer within 0\.2 s"):
        ask(Client(server.llm(timeout=0.2, workers=1)), *numbered(100))

    assert len(server.requests) <= 3


def test_a_server_that_is_not_there_stops_the_run():
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{not_listening.getsockname()[1]}/v1"

        with pytest.raises(DocmillError, match=f"Cannot reach {url}"):
            ask(Client(LLM(base_url=url, model="any")), *numbered(100))


def test_fields_that_the_server_does_not_take_are_renamed_or_left_out(server):
    def script(request):
        if "max_tokens" in request:
            return Fail(400, "Unsupported. Use 'max_completion_tokens' instead.", details={"param": "max_tokens"})
        return Fail(422, "Unsupported fields: response_format") if "response_format" in request else "fine"

    server.script = script
    requests = [Request([ChatMessage.user(t)], fields={"response_format": {"type": "json_object"}}) for t in "ab"]

    assert [reply.value for _, reply in Client(server.llm(workers=1)).complete(requests)] == ["fine", "fine"]
    assert [request.get("max_completion_tokens") for request in server.requests] == [None, 1024, 1024, 1024]


def test_a_prompt_past_the_window_is_not_sent(server):
    assert "was not sent" in ask(Client(server.llm(window=1000)), "word " * 600)[0].error
    assert not server.requests


def test_a_prompt_that_the_server_cut_in_silence_is_a_failure(server):
    server.script = lambda request: Say("fine", prompt_tokens=2048)

    assert "cut the prompt to 2,048" in ask(Client(server.llm(window=32_000)), "word " * 5000)[0].error


def test_a_budget_is_never_passed_and_later_runs_finish_the_work(server, store):
    llm, runs = server.llm(budget_tokens=800, max_tokens=20, workers=8), []
    while len(store.names(replies.FOLDER)) < 60:
        server.tokens = 0
        with suppress(BudgetReached):
            ask(Client(llm, store, share=0.5), *numbered(60))
        runs.append(server.tokens)

    assert len(runs) > 1 and 250 < runs[0] <= max(runs) <= 400
    assert len(server.requests) == 60


def test_a_budget_in_money_needs_prices_and_names_a_call_that_cannot_fit(server):
    prices = {"prompt_price_per_million_tokens": 1, "completion_price_per_million_tokens": 1000}

    with pytest.raises(ValueError, match="needs prompt_price"):
        server.llm(budget=1)
    with pytest.raises(BudgetReached, match=r"more than llm\.budget \(0\.5\)"):
        ask(Client(server.llm(budget=0.5, **prices)), "one")
    assert not server.requests


def test_a_plan_with_no_vocabulary_guesses_and_says_so(server, monkeypatch):
    def offline(name):
        raise ConnectionError

    monkeypatch.setattr("tiktoken.get_encoding", offline)
    client = Client(server.llm(model="one that no other test has planned for"), dry=True)

    ask(client, "Staff get 25 days of leave. " * 20)

    assert 100 < client.ledger.take_counts()["prompt_tokens"] < 200 and not server.requests
    assert "TIKTOKEN_CACHE_DIR" in client.warnings.pop()


def test_each_try_whose_reply_is_lost_counts_against_the_budget(server):
    server.script = lambda request: Raw([b'{"choices": ['], missing=99)
    client = Client(server.llm(budget_tokens=1500, max_tokens=1000))

    with pytest.raises(BudgetReached):
        ask(client, "one")

    assert len(server.requests) == client.ledger.take_counts()["calls"] == 1


def test_a_prompt_and_its_longest_reply_fit_the_window_together(server):
    client = Client(server.llm(window=1200))

    ask(client, "word " * 300)

    assert 600 <= server.requests[0]["max_tokens"] <= 1200 - client.ledger.take_counts()["prompt_tokens"]
