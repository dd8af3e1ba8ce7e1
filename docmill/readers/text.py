"""Plain text, reStructuredText and source code. The text stays as it is; only its blocks are found."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from docmill.readers import mime
from docmill.readers.base import Reader
from docmill.readers.decoding import Charset, file_text
from docmill.readers.draft import Draft
from docmill.readers.lines import Span, add_lines
from docmill.records import ByteStream, Parsed

if TYPE_CHECKING:
    from docmill.readers.router import Router

_RULE = re.compile(r"([=\-~^+*#\"'`_.])\1{2,}")
_MARKED_HEADING = re.compile(r"(={1,6}) (\S.*?)(?: \1)?")
_LIST_ITEM = re.compile(r"(?:[-*•]|\d{1,3}[.)])\s+\S")
_LISTING = re.compile(r"-{4,}|\.{4,}")
_WORDS = re.compile(r"(?![a-z])\w[\w ,'’()-]*")
_FENCE = re.compile(r"```|~~~(?=\w)")


class TextReader(Reader):
    """Plain text, reStructuredText and source code."""

    version = "2"
    libraries = ("chardet",)

    charset: Charset | None = None
    """The files' charset, such as `gb18030`. By default it is detected."""

    def read(self, stream: ByteStream, router: "Router") -> Parsed:
        draft = Draft()
        text = file_text(draft, stream.data, self.charset)
        if stream.mime_type == mime.SOURCE_CODE:
            if language := mime.suffix(stream.metadata.get("path", "")):
                draft.metadata["lang"] = language
            lines = text.split("\n")
            add_lines(draft, lines, _code_spans(lines))
        else:
            add_text(draft, text)
        return draft.finish()


def add_text(draft: Draft, text: str) -> None:
    lines = text.split("\n")
    add_lines(draft, lines, _prose_spans(lines))


def _code_spans(lines: list[str]) -> Iterator[Span]:
    """A block starts at each unindented line after a blank one: in most languages, a definition or its comment."""
    first = 0
    for number, line in enumerate(lines):
        if number and line[:1].strip() and not lines[number - 1].strip():
            yield Span("code", first, number)
            first = number
    yield Span("code", first, len(lines))


def _prose_spans(lines: list[str]) -> Iterator[Span]:
    # As in reStructuredText, a heading's level is the order in which its kind of underline first appears.
    levels: dict[tuple[str, int], int] = {}
    at = 0
    while at < len(lines):
        line = lines[at].rstrip()
        if not line:
            at += 1
            continue
        if height := _underlined(lines, at):
            level = levels.setdefault((lines[at + height - 1][0], height), len(levels) + 1)
            span = Span("heading", at, at + height, level, lines[at + height - 2])
        elif end := _fenced(lines, at):
            span = Span("code", at, end)
        else:
            span = _paragraph(lines, at)
        yield span
        at = span.after


def _underlined(lines: list[str], at: int) -> int:
    """How many lines the heading at `at` takes: 2, 3 with a line above it as well, or 0 where there is none."""
    first, second, third = (line.rstrip() for line in [*lines[at : at + 3], "", ""][:3])
    if _RULE.fullmatch(first):
        # Between two short rules stands an AsciiDoc listing or a code fence, not a title.
        framed = first == third and first[0] not in "`." and _is_title(second.strip(), first)
        is_listing = first[0] == "-" and not (len(first) - len(second) <= 2 and _WORDS.fullmatch(second.strip()))
        return 3 if framed and not is_listing else 0
    if not _RULE.fullmatch(second) or first[0].isspace() or second == "```":
        return 0
    # A rule of another length, with text right under it, more likely opens a listing or a table's body.
    fits = abs(len(second) - len(first)) <= 2 or not third
    return 2 if fits and _is_title(first, second) else 0


def _is_title(line: str, rule: str) -> bool:
    return (
        len(line) <= min(len(rule) + 2, 120)
        and any(map(str.isalpha, line))
        and not line.endswith((",", ";"))
        and not line.startswith("[")
        and not re.search(r"\s{3}|\t|\|", line)
    )


def _fenced(lines: list[str], at: int) -> int:
    """The line after the listing that opens at `at`, or 0. The search is bounded, so that time stays linear."""
    opening = lines[at].rstrip()
    if fence := _FENCE.match(opening):
        opening = fence[0]
    elif not _LISTING.fullmatch(opening) or at + 1 == len(lines) or not lines[at + 1].strip():
        return 0
    closings = (n for n in range(at + 1, min(at + 200, len(lines))) if lines[n].rstrip() == opening)
    end = next(closings, -1) + 1
    # Rules that only divide a text have its next part right under them, as the first one has.
    return end if fence or end == len(lines) or lines[end].strip() in ("", "+", "--") else 0


def _paragraph(lines: list[str], at: int) -> Span:
    is_item = _LIST_ITEM.match(lines[at])
    end = at + 1
    while end < len(lines) and lines[end].strip() and not (is_item and _LIST_ITEM.match(lines[end])):
        if lines[end - 1].rstrip().endswith(("+", "]", ":")) and _fenced(lines, end):
            break
        end += 1
    if end == at + 1:
        if marked := _MARKED_HEADING.fullmatch(lines[at].rstrip()):
            return Span("heading", at, end, len(marked[1]), marked[2])
        if _RULE.fullmatch(lines[at].strip()):
            return Span("rule", at, end)
    return Span("list_item" if is_item else "paragraph", at, end)
