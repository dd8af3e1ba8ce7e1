"""Lets only those citations through that name a retrieved passage, also while the text is still being written."""

import re
from collections.abc import Container

NO_ANSWER = "NO_ANSWER"
_LABEL = r"(?:\^|(?:passage|source|doc|document|ref|citation)s?[ :#]*)?"
_NUMBERS = rf"{_LABEL}\d{{1,3}}(?:\s*(?:[,;，、–-]|and)\s*{_LABEL}\d{{1,3}})*"
_CODE = r"```.*?```|`[^`\n]+`"
# Passages count from 1, so `argv[0]`, `[0, 1]` and `[0-9]` are what the answer says.
_FROM_ZERO = r"(?<=[a-z_])\[0\]|\[0\s*[,–-]\s*\d+\]"
_PLACE = r"†[^\]】］\n]{0,40}|[,:;]\s*(?:pp?\.?|pages?)\s*\d[\d ,–-]{0,20}"
# In code, `rows[7]` is no citation.
_CODE_OR_CITATION = re.compile(
    rf"{_CODE}|[ \t]*(?:{_FROM_ZERO})|(?P<space>[ \t]*)[\[【［]\s*(?P<numbers>{_NUMBERS})(?:{_PLACE})?\s*[\]】］]",
    re.DOTALL | re.I,
)
_WITHIN_PLACE = re.compile(r"(?:†.*|\bpp?)\Z", re.I)
_CLOSED_CODE = re.compile(r"```.*?```|(?<!`)`[^`\n]+`", re.DOTALL)
_OPEN_CODE = re.compile(r"```|`+[^`\n]*\Z")
_OPENERS, _CLOSERS = "[【［", "]】］"
_DECLINED = re.compile(rf"\W*{NO_ANSWER}")


def checked(text: str, known: Container[int], cited: set[int]) -> str:
    """`text` with each citation as `[n]`, and without those of other numbers. Adds those that stay to `cited`."""

    def keep(found: re.Match[str]) -> str:
        if not found["numbers"]:
            return found[0]
        spans = re.findall(r"(\d+)(?:\s*[–-]\s*(\d+))?", found["numbers"])
        numbers = [n for first, last in spans for n in range(int(first), int(last or first) + 1) if n in known]
        cited.update(numbers)
        return found["space"] + "".join(f"[{n}]" for n in dict.fromkeys(numbers)) if numbers else ""

    text = re.sub(rf"[ \t]*{NO_ANSWER}", "", text)
    # Taking one out can leave another, as in `[[9]9]`.
    while (cleaned := _CODE_OR_CITATION.sub(keep, text)) != text:
        text = cleaned
    return text


def declines(text: str) -> bool:
    return bool(_DECLINED.match(text))


class CitationFilter:
    """Holds back whatever could still become a citation, or the model's word for having no answer."""

    def __init__(self, known: Container[int]) -> None:
        self._known, self._held, self._started = known, "", False
        self._letter = ""
        """The letter just before what is held, which tells `argv[0]` from a citation."""

    def feed(self, piece: str, last: bool = False) -> str:
        self._held += piece
        if not self._started:
            self._held = self._held.lstrip()
            if declines(self._held) or (not last and NO_ANSWER.startswith(re.sub(r"^\W+", "", self._held))):
                return ""
            self._started = True
        end = len(self._held.rstrip()) if last else self._settled()
        ready, self._held = self._held[:end], self._held[end:]
        shown = checked(self._letter + ready, self._known, set())[len(self._letter) :]
        if ready:
            self._letter = "a" if re.match("[a-z_]", ready[-1], re.I) else ""
        return shown

    def _settled(self) -> int:
        prose = _CLOSED_CODE.sub(lambda code: "x" * len(code[0]), self._held)
        end = code.start() if (code := _OPEN_CODE.search(prose)) else len(prose)
        opened: list[int] = []
        for at, character in enumerate(prose[:end]):
            if character in _OPENERS:
                opened.append(at)
            elif character in _CLOSERS and opened:
                opened.pop()
            elif character in ".。" and opened and not _WITHIN_PLACE.search(prose, opened[0], at):
                opened.clear()
        prose = prose[: opened[0] if opened else end]
        begun = next(size for size in reversed(range(len(NO_ANSWER))) if prose.endswith(NO_ANSWER[:size]))
        return len(prose[: len(prose) - begun].rstrip())
