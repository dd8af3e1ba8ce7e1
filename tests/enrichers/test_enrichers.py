import json
from dataclasses import replace
from pathlib import Path

import pytest
from llm_server import Say, in_turn, text_of

from docmill import DocmillError, Enricher
from docmill.enrichers import (
    ContextEnricher,
    ExtractEnricher,
    KeywordsEnricher,
    LLMEnricher,
    RegexEnricher,
    SummaryEnricher,
)
from docmill.enrichers.base import ERROR, RESPONSE
from docmill.enrichers.run import enrich
from docmill.llm.client import Client
from docmill.readers import Draft
from docmill.records import Chunk
from docmill.records.messages import ChatMessage

SCHEMA = {"type": "object", "properties": {"year": {"type": "integer"}}, "required": ["year"]}


def file(*texts, cuts=()):
    """A paragraph, a page and a chunk for each text. Documents start at the indexes in `cuts`."""
    draft = Draft()
    for index, text in enumerate(texts):
        if index in cuts:
            draft.section()
        draft.add("paragraph", text, page=index + 1)
    parsed = draft.finish(len(texts))
    return [
        Chunk(t, b.start, b.end, page=b.page, page_end=b.page) for t, b in zip(texts, parsed.blocks, strict=True)
    ], parsed


def metadata(server, enricher, *texts, cuts=(), **llm):
    chunks, parsed = file(*texts, cuts=cuts)
    return [chunk.metadata for chunk in enrich(chunks, enricher, llm=server.llm(workers=1, **llm), parsed=parsed)]


def echo(request):
    """The texts that a prompt quotes."""
    return "\n".join(text_of(request, "user").split('"""')[1::2]).strip()


@pytest.mark.parametrize(
    "enricher",
    [
        KeywordsEnricher(),
        KeywordsEnricher(prompt="Give {count} {kinds} of tags for: {text}"),
        SummaryEnricher(),
        ContextEnricher(),
        ExtractEnricher(prompt="Read {{ document.text }}"),
    ],
)
def test_document_text_is_never_a_template(server, enricher):
    sample = (Path(__file__).parents[1] / "samples" / "split_special_tokens.txt").read_text()
    text = sample + '{text} {count} {0} {{ 7 * 7 }} {% if %} \\1 $x """'

    metadata(server, enricher, text)

    assert text_of(server.requests[0]).count(text) == 1


@pytest.mark.parametrize(
    "enricher", [KeywordsEnricher(), SummaryEnricher(), ContextEnricher(), ExtractEnricher(keys=["a"])]
)
def test_prompts_ask_for_the_documents_language_and_hold_no_path(server, enricher):
    chunk = Chunk("年假十五天。", 0, 6, metadata={"source": "docs/手册.md", "file_name": "手册.md", "page_number": 77})

    enrich([chunk], enricher, llm=server.llm())

    assert "language" in text_of(server.requests[0])
    assert "手册" not in text_of(server.requests[0]) and "77" not in text_of(server.requests[0])


def test_keywords_are_a_list_of_at_most_the_count(server):
    server.script = lambda request: "<think>a, b</think>1. 年假\n2. 报销\n3. 仓库"

    assert metadata(server, KeywordsEnricher(count=2), "Text.") == [{"excerpt_keywords": ["年假", "报销"]}]
    assert " 2 " in text_of(server.requests[0])


def test_prose_is_no_list_of_keywords(server):
    server.script = lambda request: "The passage that you sent is mostly about the rules for taking leave."

    assert "not a list" in metadata(server, KeywordsEnricher(), "Text.")[0][ERROR]


@pytest.mark.parametrize(
    ("text", "expected", "never"),
    [
        ("The heat pump is in the cellar. If the heat pump stops, check its fuse. It is loud.", "heat pump", "the"),
        ("进入仓库必须穿安全鞋。仓库里的叉车只能由持证人员驾驶，叉车每天要检查。", "叉车", "的"),
        ("Die Pumpe steht im Keller. Wenn die Pumpe nicht läuft, ist die Sicherung zu prüfen.", "Pumpe", "nicht"),
        ("データベースの設定を変更します。データベースは毎晩保存されます。", "データベース", "します"),
    ],
)
def test_with_no_llm_keywords_are_found_by_statistics(text, expected, never):
    (chunk,) = enrich([Chunk(text, 0, len(text))], KeywordsEnricher(count=3))

    keywords = chunk.metadata["excerpt_keywords"]
    assert any(expected in keyword for keyword in keywords) and len(keywords) == 3
    assert all(keyword in text and never not in keyword.split() for keyword in keywords)


def test_summaries_of_neighbours_cost_no_call(server):
    server.script = lambda request: Say("", "length") if echo(request) == "C" else f"About {echo(request)}"

    first, second, third = metadata(server, SummaryEnricher(previous=True, next=True), "A", "B", "C")

    assert first == {"section_summary": "About A", "next_section_summary": "About B"}
    assert second == {"section_summary": "About B", "prev_section_summary": "About A"}
    assert third["prev_section_summary"] == "About B" and "cut off" in third[ERROR]
    assert len(server.requests) == 3


def test_context_sees_its_own_documents_opening_and_the_text_before(server):
    metadata(server, ContextEnricher(), "Other.", "Acme report.", "Sales.", "Costs.", "They rose.", cuts=[1])

    assert [text for text in ("Other.", "Acme", "Sales.", "Costs.") if text in echo(server.requests[-1])] == [
        "Acme",
        "Costs.",
    ]


def test_context_shortens_the_surroundings_and_never_the_passage(server):
    found = metadata(server, ContextEnricher(), "open " * 300, "near " * 300, "this " * 300, window=600, max_tokens=50)

    assert all("context" in own for own in found)
    assert echo(server.requests[-1]).count("this") == 300 and 0 < echo(server.requests[-1]).count("open") < 300


def test_extracted_fields_go_on_every_chunk_of_their_document(server):
    server.script = lambda request: f"```json\n{json.dumps({'first': echo(request)[0], 'stray': 1})}\n```"

    assert metadata(server, ExtractEnricher(keys=["first"]), "A", "B", "C", cuts=[2]) == [{"first": t} for t in "AAC"]
    assert len(server.requests) == 2


def test_extract_reads_only_the_named_pages(server):
    server.script = lambda request: json.dumps({"read": echo(request).split()})

    whole = metadata(server, ExtractEnricher(keys=["read"], pages=["1", "3-9"]), *"ABCD")
    each = metadata(server, ExtractEnricher(keys=["read"], pages=["2"], per="chunk"), *"ABC")

    assert whole == [{"read": ["A", "C", "D"]}] * 4
    assert each == [{}, {"read": ["B"]}, {}]


def test_a_document_past_the_window_is_read_in_parts_and_none_of_it_is_lost(server):
    texts = [f"Item{number} " + "word " * 50 for number in range(40)]

    def script(request):
        items = [word for word in echo(request).split() if word.startswith("Item")]
        return json.dumps({"items": items, "signer": "Ada" if "Item39" in items else None})

    server.script = script
    found = metadata(server, ExtractEnricher(keys=["items", "signer"]), *texts, window=800)

    assert found[0] == {"items": [f"Item{number}" for number in range(40)], "signer": "Ada"}
    assert len(server.requests) > 5


def test_extracted_fields_do_not_overwrite_ours(server):
    server.script = lambda request: '{"source": "Reuters", "title": "Guess", "year": 2020}'
    chunk = Chunk("Text.", 0, 5, metadata={"source": "docs/a.md", "title": "Real"})

    (chunk,) = enrich([chunk], ExtractEnricher(json_schema=SCHEMA), llm=server.llm())

    extracted = {"extracted_source": "Reuters", "extracted_title": "Guess", "year": 2020}
    assert chunk.metadata == {"source": "docs/a.md", "title": "Real", **extracted}


@pytest.mark.parametrize(
    ("options", "reply", "reason"),
    [
        ({"keys": ["year", "firm"]}, '{"year": 1}', "lacks firm"),
        ({"json_schema": SCHEMA}, '{"year": "soon"}', "$.year"),
        ({"keys": ["year"]}, "[2020]", "not an object"),
    ],
)
def test_a_reply_of_the_wrong_shape_is_kept_with_its_reason(server, options, reply, reason):
    server.script = lambda request: reply

    (found,) = metadata(server, ExtractEnricher(**options), "Text.")

    assert found.keys() == {ERROR, RESPONSE} and reason in found[ERROR] and found[RESPONSE] == reply


def test_a_retry_shows_the_model_its_failure_and_success_clears_it(server):
    server.script = in_turn("Twenty.", '{"year": 2020}')
    extract, client = ExtractEnricher(keys=["year"]), Client(server.llm())

    (chunk,) = enrich(enrich([Chunk("Text.", 0, 5)], extract, llm=client), extract, llm=client)

    assert chunk.metadata == {"year": 2020}
    assert text_of(server.requests[1], "assistant") == "Twenty." and "not valid JSON" in text_of(server.requests[1])
    assert enrich([replace(chunk, metadata={})], extract, llm=client) == [chunk] and len(server.requests) == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "say what to extract"),
        ({"prompt": "No variable"}, "has: none"),
        ({"prompt": "{{ document.text }} {{ query }}"}, "has: document, query"),
        ({"prompt": "{{ document.text"}, "not a Jinja template"),
        ({"prompt": "{{ document.txt }}"}, "uses `txt`"),
        ({"prompt": "{{ document.text.__class__ }}"}, "uses `__class__`"),
        ({"json_schema": {"type": "thing"}}, "not a JSON Schema"),
        ({"keys": ["a"], "generation": {"stream": True}}, "cannot set `stream`"),
    ],
)
def test_extracts_options_are_checked_when_they_load(options, message):
    with pytest.raises(ValueError, match=message):
        ExtractEnricher(**options)


def test_a_prompt_cannot_change_the_document(server):
    (found,) = metadata(server, ExtractEnricher(prompt="{{ document.metadata.clear() }}"), "Text.")

    assert "SecurityError" in found[ERROR] and not server.requests


def test_a_schema_never_fetches_a_reference(server):
    server.script = lambda request: "{}"

    with pytest.raises(DocmillError, match="which is not in it"):
        metadata(server, ExtractEnricher(json_schema={"$ref": f"{server.url}/schema"}), "Text.")


def test_regex_gives_the_first_group_or_the_match_or_nothing():
    text = "Orders A-12 and A-34."

    assert RegexEnricher(pattern=r"A-(\d+)")(text) == "12"
    assert RegexEnricher(pattern=r"A-\d+", every_match=True)(text) == ["A-12", "A-34"]
    assert RegexEnricher(pattern=r"A-\d+")([ChatMessage.user("A-1"), ChatMessage.assistant(text)]) == "A-12"
    assert RegexEnricher(pattern="B")([]) == ""
    assert enrich([Chunk(text, 0, 21)], RegexEnricher(pattern="B"))[0].metadata == {"captured_text": ""}
    with pytest.raises(ValueError, match="not a regular expression"):
        RegexEnricher(pattern="(")


class Inverse(Enricher):
    def enrich(self, chunk):
        return {"inverse": 1 / float(chunk.metadata["captured_text"])}


class Tone(LLMEnricher):
    key = "tone"
    instructions = "Name the tone."


def test_a_plug_in_sees_earlier_results_and_its_failure_costs_one_chunk():
    chunks, number = file("4", "0", "nan")[0], RegexEnricher(pattern=".+")

    good, raised, unstorable = enrich(chunks, number, Inverse())

    assert good.metadata["inverse"] == 0.25
    assert "inverse: ZeroDivisionError" in raised.metadata[ERROR] and "ValueError" in unstorable.metadata[ERROR]
    with pytest.raises(DocmillError, match="stop_on_failure"):
        enrich(chunks, number, Inverse(stop_on_failure=True))


def test_an_enricher_has_its_own_generation_options_and_can_stop_the_run(server):
    server.script = in_turn("Dry.", "")

    assert metadata(server, Tone(model="small", temperature=0.5), "A") == [{"tone": "Dry."}]
    assert (server.requests[0]["model"], server.take()[0]["temperature"]) == ("small", 0.5)
    with pytest.raises(DocmillError, match="tone: The reply is empty"):
        metadata(server, Tone(stop_on_failure=True), *"ABCDEFG")
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "enricher", [SummaryEnricher(), KeywordsEnricher(method="llm"), KeywordsEnricher(prompt="Tags.")]
)
def test_an_enricher_that_needs_an_llm_says_so(enricher):
    with pytest.raises(DocmillError, match=r"needs an LLM. Add \[llm\]"):
        enrich([], enricher)
