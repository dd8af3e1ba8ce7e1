import io
import json

import pytest
from llm_server import as_typed
from openai.types.chat import ChatCompletionMessage
from PIL import Image

from docmill.records import Hit
from docmill.records.answers import Citation, ExtractedAnswer, GeneratedAnswer
from docmill.records.images import ImageContent
from docmill.records.messages import ChatMessage, FileContent, Reasoning, ToolCall, ToolResult
from docmill.records.streaming import StreamingChunk, ToolCallDelta

CALL = ToolCall("1", "search", {"query": "年假"})
MESSAGES = [
    ChatMessage.system("Be brief."),
    ChatMessage.user(
        "Look.", ImageContent(b"\x89\xff\xfe", "image/png", "low"), FileContent(b"%PDF\xff", name="a.pdf")
    ),
    ChatMessage.user("One.", "Two."),
    ChatMessage.assistant("", CALL),
    ChatMessage.tool(CALL, "十五天"),
    ChatMessage.assistant("Fifteen days."),
]
HIT = Hit("id", "docs/a.md", "Text.", 0, 5, 1, 1, ["A"], "page 1", {"k": [1]}, 0.5)


@pytest.mark.parametrize(
    "record",
    [
        *MESSAGES,
        ChatMessage.assistant("Same words.", reasoning="Same words."),
        StreamingChunk(tool_call=ToolCallDelta(0, "1", "search", '{"q'), index=1),
        StreamingChunk(tool_result=ToolResult("1", "none", failed=True), finish_reason="stop"),
        ExtractedAnswer("q", "Text.", 0, 5, "Text.", 0, 5, HIT, 0.9),
        GeneratedAnswer("q", "So [1].", [Citation(1, HIT)], messages=MESSAGES, usage={"calls": 1}),
    ],
)
def test_a_record_comes_back_from_json_unchanged(record):
    assert type(record).from_dict(json.loads(json.dumps(record.to_dict()))) == record


@pytest.mark.parametrize("message", MESSAGES)
def test_a_message_goes_to_openais_format_and_back(message):
    sent = message.to_openai()

    assert as_typed({"model": "any", "messages": [sent]})["messages"] == [sent]
    assert ChatMessage.from_openai(sent) == message


def test_tool_arguments_keep_their_script_and_may_be_empty():
    call = {"id": "2", "type": "function", "function": {"name": "now", "arguments": ""}}
    reply = ChatCompletionMessage(role="assistant", tool_calls=[call], reasoning_content="Hm.")

    assert "年假" in CALL.to_openai()["function"]["arguments"]
    assert ChatMessage.from_openai(reply.model_dump()).parts == (Reasoning("Hm."), ToolCall("2", "now", {}))


def test_what_cannot_be_a_message_or_a_chunk_is_refused():
    with pytest.raises(ValueError, match="system message cannot hold"):
        ChatMessage("system", (CALL,))
    with pytest.raises(ValueError, match="only one"):
        StreamingChunk("text", "reasoning")
    with pytest.raises(ValueError, match="not a base64 data URL"):
        ChatMessage.from_openai({"role": "user", "content": [{"type": "image_url", "image_url": {"url": "a.png"}}]})


@pytest.mark.parametrize(("largest", "size"), [(100, (100, 25)), (1000, (400, 100))])
def test_an_image_shrinks_in_proportion_and_never_grows(largest, size):
    original = Image.new("RGB", (400, 100), "red")

    image = ImageContent.from_image(original, largest)

    assert Image.open(io.BytesIO(image.data)).size == size
    assert original.size == (400, 100)
    assert "PNG" not in repr(image)
