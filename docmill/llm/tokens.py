"""How many tokens a prompt has: at most, at least, and most likely. Only the last needs a vocabulary."""

import math
import re
from collections.abc import Callable, Sequence
from functools import cache

from docmill.errors import DocmillError
from docmill.records.images import ImageContent
from docmill.records.messages import ChatMessage, ToolCall
from docmill.ruler import estimate
from docmill.vocabulary import encode, load_encoding

_PER_MESSAGE, _PER_PROMPT = 4, 3
_TEMPLATE = 64
"""Room for what a server's chat template adds, such as a system prompt of its own."""
_BYTES_A_TOKEN = 4
_SMALLEST_WINDOW = 250
_WORD = re.compile(r"[\u3040-\u9fff]{1,3}|[^\s\u3040-\u9fff]+")


def count(messages: Sequence[ChatMessage], tokens: Callable[[str], int] = estimate) -> int:
    """By default it errs high. It is the same on every machine, so prompts that are cut to fit are too."""
    texts = (m.text + "".join(f"{call.name}{call.arguments}" for call in m.all(ToolCall)) for m in messages)
    images = (image for message in messages for image in message.all(ImageContent))
    return _PER_PROMPT + sum(_PER_MESSAGE + tokens(text) for text in texts) + sum(map(_image_tokens, images))


def at_most(messages: Sequence[ChatMessage]) -> int:
    """No token is shorter than a byte. Models differ widely in what they make of an image."""
    images = sum(_image_tokens(image) for message in messages for image in message.all(ImageContent))
    return _TEMPLATE + count(messages, lambda text: len(text.encode(errors="replace"))) + 3 * images


def was_cut(messages: Sequence[ChatMessage], reported: int) -> bool:
    """Whether the server read fewer tokens than the prompt has words. No window is tiny, so a tiny count is no cut."""
    return _SMALLEST_WINDOW <= reported < sum(len(_WORD.findall(message.text)) for message in messages)


@cache
def likely_counter(model: str) -> tuple[Callable[[str], int], str]:
    """tiktoken's count, or else a rougher one and the reason why."""
    import tiktoken

    try:
        name = tiktoken.encoding_name_for_model(model.rpartition("/")[2])
    except KeyError:
        name = "cl100k_base"
    try:
        encoding = load_encoding(name)
    except DocmillError as error:
        why = f"The LLM's tokens are a rough guess. {' '.join(str(error).splitlines())}"
        return lambda text: len(text.encode(errors="replace")) // _BYTES_A_TOKEN, why
    return lambda text: len(encode(encoding, text)), ""


def _image_tokens(image: ImageContent) -> int:
    """As OpenAI counts: 85, and 170 for each tile of 512 pixels once the shorter side is at most 768."""
    if image.detail == "low":
        return 85
    sides = [image.metadata.get(side, 1024) for side in ("width", "height")]
    scale = min(1, 2048 / max(sides), 768 / min(sides))
    return 85 + 170 * math.prod(math.ceil(side * scale / 512) for side in sides)
