"""Prepares RTF for anydoc, which keeps deleted text, drops some fields and flattens the characters of a run."""

import re
from collections.abc import Iterator

import anydoc

from docmill.readers.draft import Draft
from docmill.readers.office.blocks import Blocks
from docmill.readers.office.characters import DOWN, RUBY_FIELD, SYMBOL_FONTS, UP, Look

# A group of text that is marked as deleted. It is turned into a kind of group that every RTF reader must ignore.
_DELETED = re.compile(r"\{(?<!\\\{)(?=(?:\\[a-z]++-?\d*+ ?|[\r\n])*?\\deleted(?![a-z0]))")
_EMPTY_FIELD = re.compile(
    r"\{\\field\{\\\*\\fldinst ?(?:\{([^{}]*)\}|([^{}]*))\}\{\\fldrslt(?:\\[a-z]+\d*)* ?(?:\{\})?\}\}"
)
_SYMBOL_FIELD = re.compile(r'\s*SYMBOL (\d{2,3}) \\f "([^"]*)".*', re.DOTALL)
_FONT = re.compile(r"\\f(\d+)(?:\\[a-z]++-?\d*+ ?|\{\\\*[^{}]*+\}| ){0,12}+(Symbol|Wingdings(?: 2)?)[;{]")
_NOT_TEXT = ("*", "fonttbl", "stylesheet", "pict", "listtext", "pntext", "fldinst")
_CONTROL = re.compile(
    r"[{}]|\\[\\{}]|\\(\*|(?:f|uc|super|sub|nosupersub|plain|footnote|shptxt|bin|%s)(?![a-z]))(\d{0,9}) ?"  # noqa: UP031
    % "|".join(_NOT_TEXT[1:])
)
_ASIDE = re.compile(rb"\{(?<!\\\{)(?:\\\*)?\\(header|footer|annotation)[lrf]?(?![a-z])")
_BRACE = re.compile(rb"\\.|[{}]", re.DOTALL)
_SHIFTS = {"super": UP, "sub": DOWN, "nosupersub": 0}


def mend_rtf(data: bytes) -> bytes:
    rtf = data.decode("latin-1")
    rtf = _DELETED.sub(r"{\\*\\gone ", rtf) if r"\deleted" in rtf else rtf
    fonts = dict(_FONT.findall(rtf))
    rtf = _EMPTY_FIELD.sub(_field, rtf)
    return (_with_looks(rtf, fonts) if fonts or r"\su" in rtf else rtf).encode("latin-1")


def rtf_asides(data: bytes) -> Iterator[tuple[str, str]]:
    """Page headers, footers and comments. Each kind is converted as a file of its own, with the same fonts."""
    groups: dict[bytes, list[bytes]] = {}
    at = 0
    while aside := _ASIDE.search(data, at):
        at = _group_end(data, aside.end())
        groups.setdefault(aside[1], []).append(b"{" + data[aside.end() : at].removeprefix(b" "))
    fonts = data.find(rb"{\fonttbl")
    head = (
        data[: _group_end(data, fonts + 1)]
        if fonts > 0
        else rb"{\rtf1" + b"".join(re.findall(rb"\\ansicpg\d+", data[:1000]))
    )
    for kind, texts in groups.items():
        document = anydoc.to_document(head + rb"\par ".join(texts) + b"}", "rtf")
        place = "comments" if kind == b"annotation" else f"page {kind.decode()}"
        yield from ((place, text) for text in Blocks(Draft(), document, lambda _: None, {}).texts(document.blocks))


def _group_end(data: bytes, at: int) -> int:
    depth = 1
    for brace in _BRACE.finditer(data, at):
        if not (depth := depth + (brace[0] == b"{") - (brace[0] == b"}")):
            return brace.end()
    return len(data)


def _field(field: re.Match[str]) -> str:
    code = (field[1] or field[2] or "").replace("\\\\", "\\")
    if ruby := RUBY_FIELD.fullmatch(code):
        return f"{{{ruby[1]}}}"
    symbol = _SYMBOL_FIELD.fullmatch(code)
    if symbol and symbol[2] in SYMBOL_FONTS:
        return _escaped(Look(symbol[2]).shown(chr(int(symbol[1]))))
    return field[0]


def _with_looks(rtf: str, fonts: dict[str, str]) -> str:
    look, is_text, fallback = Look(), True, 1
    outer: list[tuple[Look, bool, int]] = []
    parts: list[str] = []
    at = copied = 0
    while control := _CONTROL.search(rtf, at):
        if is_text and at < control.start() and look.matters:
            parts += rtf[copied:at], _shown(rtf[at : control.start()], look, fallback)
            copied = control.start()
        at, (word, number) = control.end(), control.groups()
        if control[0] == "{":
            outer.append((look, is_text, fallback))
        elif control[0] == "}" and outer:
            look, is_text, fallback = outer.pop()
        elif word == "f":
            look = Look(fonts.get(number, ""), look.shift)
        elif word in _SHIFTS:
            look = Look(look.font, 0 if number == "0" else _SHIFTS[word])
        elif word in ("plain", "footnote", "shptxt"):
            look, is_text = Look(), is_text or word != "plain"
        elif word == "uc":
            fallback = int(number or 0)
        elif word == "bin":
            at += int(number or 0)
        elif word in _NOT_TEXT:
            is_text = False
    return "".join([*parts, rtf[copied:]])


def _shown(rtf: str, look: Look, fallback: int) -> str:
    """A character in Unicode is followed by `fallback` others, for readers that know no Unicode."""
    character = rf"\\u(-?\d+) ?(?:\\'\w\w|[^\\]){{0,{fallback}}}|\\'([0-9a-fA-F]{{2}})|([^\\\r\n])"

    def shown(found: re.Match[str]) -> str:
        characters = re.findall(character, found[1] or "")
        old = "".join(plain or chr(int(code) % 2**16 if code else int(byte, 16)) for code, byte, plain in characters)
        return found[0] if (new := look.shown(old)) == old else _escaped(new)

    return re.sub(rf"((?:{character})(?:{character}|[\r\n])*)|\\[a-z]+-?\d* ?|\\.", shown, rtf)


def _escaped(text: str) -> str:
    return r"{\uc0" + "".join(rf"\u{ord(char)}" for char in text) + "}"
