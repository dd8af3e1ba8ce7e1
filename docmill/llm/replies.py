"""Reads what models really send: reasoning before the answer, fences around it, lists in any style."""

import json
import re
from contextlib import suppress
from typing import Any, NoReturn

_TAGS = "think|thinking|thought|reasoning"
OPENING = re.compile(rf"\s*(?:<(?:{_TAGS})>|\[THINK\])", re.IGNORECASE)
CLOSING = re.compile(rf"</(?:{_TAGS})>|\[/THINK\]", re.IGNORECASE)
_FENCED = re.compile(r"(`{3,}|~{3,})([\w-]*)[ \t]*\n(.*?)\n?[ \t]*\1", re.DOTALL)
_FENCE_LINE = re.compile(r"^[ \t]*(?:```|~~~)", re.MULTILINE)
_REFUSAL = re.compile(
    r"(?:(?:I['’]m|I am) sorry|Sorry|I apologi[sz]e|Unfortunately|As an AI[^,]*)?[,. ]*(?:but )?"
    r"I(?: cannot| can['’]?t| won['’]t|(?:['’]m| am) (?:unable|not able) to) "
    r"(?:help|assist|comply|do|fulfil|provide|process|read|see|view|transcribe|summari[sz]e|extract|generate|create)"
    r"|(?:很|非常)?(?:抱歉|对不起)[，,。 ]*(?:但是?)?我(?:无法|不能)",
    re.IGNORECASE,
)
_LONGEST_REFUSAL = 400
_MARKER = re.compile(r"^\s*(?:[-*+]\s+|[•·]\s*|\(?\d{1,2}(?:[.)](?!\d)|[、）．])\s*|（\d{1,2}）)")
_NEXT_NUMBER = re.compile(r"\s(?=\d{1,2}(?:[.)]\s|、))")
# A comma between digits is part of a number, and one in brackets is part of its item.
_SEPARATOR = re.compile(r"(?:[，、;；،]|(?<!\d),|,(?!\d{3}\b))(?![^()（）]*[)）])")
_LABEL = re.compile(r"^[^\n,，:：]*(?:key ?words?|关键[词字]|關鍵[詞字]|キーワード)[^\n,，:：]*[:：]\**", re.IGNORECASE)

# What stands before the colon of a one-line list introduces it, in any language.
_HEAD = re.compile(r"^[^,，、;；:：]+(?::\**\s|：)")


class BadReply(ValueError):
    """A reply that cannot be used. It costs one chunk or page, and is never saved."""


def split_reasoning(reply: str) -> tuple[str, str]:
    """The model's thinking, and its answer."""
    opened, closed = OPENING.match(reply), CLOSING.search(reply)
    if opened and not closed:
        raise BadReply("The reply ends in the middle of its reasoning. Raise `max_tokens`.")
    if not closed:
        return "", reply.strip()
    # Some servers leave the opening tag out. A pair further in, or a tag within JSON, is the answer quoting one.
    before = reply[opened.end() if opened else 0 : closed.start()]
    if not opened and (re.search(rf"<(?:{_TAGS})>", before) or _is_json(reply)):
        return "", reply.strip()
    return before.strip(), reply[closed.end() :].strip()


def answer_in(reply: str, prompt: str = "") -> str:
    """The reply without its reasoning. Words of refusal that stand in `prompt` are a quotation, not a refusal."""
    answer = split_reasoning(reply)[1]
    if not answer:
        raise BadReply("The reply is empty.")
    if len(answer) < _LONGEST_REFUSAL and (refusal := _REFUSAL.match(answer)) and refusal[0] not in prompt:
        raise BadReply("The model refused.")
    return answer


def unfenced(reply: str) -> str:
    """Without a fence around the whole of it. One that names a programming language is content, and stays."""
    found = _FENCED.fullmatch(reply)
    if not found or found[2].lower() not in ("", "json", "markdown", "md", "text", "txt", "plaintext"):
        return reply
    # Unnamed fences with more between them are two code blocks.
    return reply if not found[2] and _FENCE_LINE.search(found[3]) else found[3].strip()


def text_in(reply: str) -> str:
    text = unfenced(reply)
    if not any(character.isalnum() for character in text):
        raise BadReply("The reply has no words.")
    return text


def json_in(reply: str) -> Any:
    """The whole reply as JSON; failing that, its one fenced block; failing that, the one object among its words."""
    candidates = [reply, unfenced(reply)]
    if len(blocks := _FENCED.findall(reply)) == 1:
        candidates.append(blocks[0][2])
    if "[" not in reply.partition("{")[0]:
        candidates.append(reply[reply.find("{") : reply.rfind("}") + 1])
    for candidate in candidates:
        with suppress(ValueError, RecursionError):
            return load_json(candidate)
    raise BadReply("The reply is not valid JSON.")


def load_json(text: str) -> Any:
    """Only values that can be stored. Models put raw line breaks into strings, so those pass."""
    value = json.loads(text, strict=False, parse_constant=_refuse)
    json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
    return value


def list_in(reply: str) -> list[str]:
    """The distinct items of a list: comma-separated in any script, numbered, bulleted or JSON."""
    text = unfenced(reply)
    if text[:1] in ("[", "{"):
        items = json_in(text)
        items = next(iter(items.values())) if isinstance(items, dict) and len(items) == 1 else items
        if not (isinstance(items, list) and all(isinstance(item, str) for item in items)):
            raise BadReply("The reply is JSON, but not a list of strings.")
    else:
        lines = [line.strip() for line in _LABEL.sub("", text).splitlines() if not _FENCE_LINE.match(line)]
        lines = [line for line in lines if line and not line.rstrip("*").endswith((":", "："))]
        if marked := [line for line in lines if _MARKER.match(line)]:
            lines = [_MARKER.sub("", item) for line in marked for item in _NEXT_NUMBER.split(line)]
        elif listed := [line for line in lines if _SEPARATOR.search(line) and not line.endswith("!")]:
            lines = listed if len(listed) > 1 else [_HEAD.sub("", listed[0])]
        items = [item for line in lines for item in _SEPARATOR.split(re.split(r"\*\*:|:\*\*|: ", line)[0])]
    bare = (" ".join(item.rstrip(" .。").strip(" *`\"'“”‘’「」").split()) for item in items)
    distinct: dict[str, str] = {}
    for item in bare:
        if any(character.isalnum() for character in item):
            distinct.setdefault(item.casefold(), item)
    return list(distinct.values())


def _is_json(text: str) -> bool:
    with suppress(ValueError, RecursionError):
        return isinstance(load_json(unfenced(text.strip())), dict | list)
    return False


def _refuse(constant: str) -> NoReturn:
    raise ValueError(constant)
