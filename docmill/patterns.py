"""Path patterns, as in `.gitignore`, for sources, readers and filters."""

import re
import unicodedata
from functools import cache

_PIECE = re.compile(r"\*\*/|\*\*|\*|\?|\[!?[^\]/]+\]|.", re.DOTALL)
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def matches(patterns: tuple[str, ...], path: str) -> bool:
    """Whether any pattern names `path` or a folder above it, in any letter case and either Unicode form.

    `*` stays within one name and `**` crosses folders. A pattern with no inner `/` applies at any depth.
    """
    return bool(patterns) and _compiled(patterns).fullmatch(unicodedata.normalize("NFC", path)) is not None


def as_regex(pattern: str) -> str:
    """A regular expression for the whole path, in the syntax that Python and SQL engines share."""
    pattern = unicodedata.normalize("NFC", pattern)
    depth = "" if "/" in pattern.rstrip("/") else "(?:.*/)?"
    below = "/.*" if pattern.endswith("/") else "(?:/.*)?"
    return depth + "".join(map(_translate, _PIECE.findall(pattern.removeprefix("./").strip("/")))) + below


def _translate(piece: str) -> str:
    if piece in _WILDCARDS:
        return _WILDCARDS[piece]
    if len(piece) == 1:
        return "\\" + piece if piece in r"\.+()[]{}|^$&~-" else piece
    negated = piece.startswith("[!") and len(piece) > 3
    members = re.findall(r"(.)(?:-(.))?", piece[2 if negated else 1 : -1], re.DOTALL)
    ranges = ("-".join(re.sub(r"([\\\[^&~|-])", r"\\\1", end) for end in sorted(filter(None, m))) for m in members)
    return f"[{'^/' if negated else ''}{''.join(ranges)}]"


@cache
def _compiled(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(map(as_regex, patterns)), re.IGNORECASE | re.DOTALL)
