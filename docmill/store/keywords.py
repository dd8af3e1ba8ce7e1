"""The words that the full-text index holds for a text. A query's words are made the same way.

LanceDB splits them at spaces, folds case and accents, and stems English. Everything else happens here.
"""

import re
import unicodedata
from functools import cache
from typing import Any

_UNSPACED = "".join(rf"\p{{sc={name}}}" for name in ("Han", "Hira", "Kana", "Hang", "Thai", "Laoo", "Khmr", "Mymr"))
_ASCII_GAPS = bytes(byte if chr(byte).isalnum() or byte > 127 else 32 for byte in range(256))
# XK-4471/B, max_wal_size, 1,577.5, FY2022 and getUserName. Possessive, so that a plain word is passed over at once.
_IDENTIFIER = re.compile(
    r"(?<![A-Za-z0-9])(?![A-Z]?[a-z]*+(?:[^\w./:-]|$))[A-Za-z0-9]++(?:(?:[_./:-]{1,2}|(?<=\d),(?=\d))[A-Za-z0-9]++)*+",
    re.ASCII,
)
_PART = re.compile(r"[A-Z]+(?![a-z]{2})[a-z]?|[A-Z]?[a-z]+|\d+")
_MOST_PARTS = 8
"""A word of more is a hash or a key, whose parts mean nothing."""
# Word processors and PDFs put these into part numbers.
_HYPHENS = re.compile("[\u2010-\u2013\u2212]")


def words(text: str) -> str:
    """In the text's order, so that a phrase is a run of them."""
    return _words(_plain(text))


def terms(text: str) -> str:
    """The words, then each identifier in one piece and in its parts.

    So XK-4471 finds XK4471 and outranks a table that has XK-12 and 4471, and `get_user` finds `getUser`.
    """
    text = _plain(text)
    found = [_words(text)]
    for identifier in _IDENTIFIER.findall(text):
        if len(pieces := _words(identifier).split()) > 1:
            found.append(_whole(identifier))
        for piece in pieces:
            if 1 < len(parts := _PART.findall(piece)) <= _MOST_PARTS:
                found += [part for part in parts if len(part) > 1]
    return " ".join(found)


def codes(text: str) -> list[str]:
    """Those of `terms` that are a whole part number, version or name from code."""
    identifiers = _IDENTIFIER.findall(_plain(text))
    return [_whole(name) for name in identifiers if not name.isalnum() and re.search(r"[\d_]", name)]


def _whole(identifier: str) -> str:
    # 2.5 is not 25, but 1,577 is 1577.
    joined = _words(identifier).replace(" ", "")
    return identifier.replace(",", "") if joined.isdigit() else joined


def _plain(text: str) -> str:
    """Full-width forms, ligatures and the like become the letters that people type."""
    return text if text.isascii() else _HYPHENS.sub("-", unicodedata.normalize("NFKC", text))


def _words(text: str) -> str:
    if not text.isascii():
        # LanceDB's own lowering would keep apart ς and σ, and İ and i.
        text = _foreign().sub(_spaced, text.replace("İ", "i").casefold())
    return text.encode().translate(_ASCII_GAPS).decode()


def _spaced(found: Any) -> str:
    """Scripts without spaces, and Korean with its particles, go by letters and pairs: no dictionary can miss a word."""
    if not (run := found[1]):
        return "" if found[2] else " "
    return " " + " ".join(run[at // 2 : at // 2 + 1 + at % 2] for at in range(2 * len(run) - 1)) + " "


@cache
def _foreign() -> Any:
    """A run of an unspaced script; or a mark within a word that people do not type; or what is no letter."""
    import regex

    unseen = r"\xad\u200c\u200d\u2060\ufe00-\ufe0f\u0640\u064b-\u0652\u05b0-\u05bd"
    return regex.compile(rf"(?V1)([[{_UNSPACED}ー]&&\w]+)|([{unseen}])|[^\w\x00-\x7f]")
