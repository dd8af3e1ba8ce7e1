"""Which charset some bytes are in. chardet decides; this keeps it from three things that mislead it.

It believes any declaration, rules a charset out for one damaged byte, and weighs only the first 16 KB, mostly ASCII.
"""

import codecs
import re

# Text with the first label is in the second charset, which has more characters.
_WIDER = {
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "big5": "cp950",
    "shift_jis": "cp932",
    "shift_jis_2004": "cp932",
    "euc_kr": "cp949",
    "iso8859-1": "cp1252",
}
# In Big5 the second byte of a character may be ASCII.
_NOT_LATIN = re.compile(rb"[\x80-\xff]{4}|(?:[\xa4-\xc6][@-\xfe]){3}")
_WORDS = re.compile(rb"(?<![A-Za-z])[A-Za-z]*+[\x80-\xff][@-\xff]*+ ?")
_LINES = re.compile(rb"(?<![^\n<>])[^\n<>\x80-\xff]*+[\x80-\xff][^\n<>]*+")
# 谢谢 in GBK is also лл in UTF-8.
_ALSO_GBK = re.compile(rb"(?:[\x00-\x7f]++|[\xc4-\xdf][\xa1-\xbf])++")
_SURE = 0.1
_NAME_BYTES, _LINE_BYTES = 8, 100


def guess(data: bytes, label: str | None = None) -> tuple[str | None, bool]:
    """The charset, or None for what is no text, and whether that is sure. `label` is what the sender calls it."""
    label = _meant(label)
    plain = data.isascii() and b"\x00" not in data
    if label and (plain or label.startswith("utf-16") or (label == "gb18030" and _ALSO_GBK.fullmatch(data))):
        return label, True
    found, _ = _detect(data)
    if data.isascii() or (found or "").startswith(("utf-16", "utf-32")):
        return found or "ascii", True
    text = data.decode("utf-8", "replace")
    damaged = text.count("\ufffd") - data.count("\ufffd".encode())
    not_latin = damaged and _NOT_LATIN.search(data)
    # In other charsets few bytes make a character of UTF-8 by chance, and in Latin ones next to none.
    per_damaged = 5 if label not in (None, "utf-8") else 3 if not_latin else 2
    if len(text) - len(text.encode("ascii", "ignore")) >= damaged * per_damaged:
        return "utf-8", bool(label or not _ALSO_GBK.fullmatch(data) or re.search(b"[A-Za-z]", data))
    if not found:
        return None, False
    # In the ASCII alone, all that chardet can find is a declaration, such as a page's <meta>.
    label = label or _meant(_detect(text[:8192].encode("ascii", "ignore"))[0])
    return _legacy(data, None if label == "utf-8" else label, _meant(found), latin=not not_latin)


def _legacy(data: bytes, label: str | None, by_whole: str | None, latin: bool) -> tuple[str | None, bool]:
    sample = b" ".join((_LINES if latin else _WORDS).findall(data))
    found, confidence = _detect(sample, without=("utf-8",))
    found = _meant(found)
    if label:
        fit, valid = _fit(sample, label)
        # Latin charsets are too alike, and a name is too short, to speak against a label that is valid.
        if valid and latin:
            return label, True
        if confidence <= 2 * fit + _SURE / 2 or (valid and len(sample) <= _NAME_BYTES):
            return label, confidence <= 2 * fit
    if confidence > _SURE:
        return found, True
    if latin:
        # Code and tables fit no language well, however long they are.
        return by_whole, by_whole == found and len(sample) > _LINE_BYTES
    fit, repaired = max((_fit(sample, charset)[0], charset) for charset in ("gb18030", "cp950", "cp932", "cp949"))
    return (repaired, True) if fit > _SURE else (found, False)


def _fit(sample: bytes, charset: str) -> tuple[float, bool]:
    """How much like a language the sample reads in this charset, apart from damage, and whether it has none."""
    whole = sample.decode(charset, "ignore").encode(charset, "ignore")
    try:
        return _detect(whole, only=(charset,))[1], len(whole) == len(sample)
    except ValueError:  # chardet knows fewer charsets than Python.
        return 1.0, True


def _detect(data: bytes, only: tuple[str] | None = None, without: tuple[str, ...] = ()) -> tuple[str | None, float]:
    import chardet

    found = chardet.detect(
        data,
        max_bytes=len(data) or 1,
        compat_names=False,
        include_encodings=only,
        # Plain ASCII that happens to hold `+AGE-` or `~{` is valid in these two.
        exclude_encodings=("utf-7", "hz", *without),
        no_match_encoding=None if only else "cp1252",
        empty_input_encoding=None,
    )
    return found["encoding"], found["confidence"]


def _meant(label: str | None) -> str | None:
    try:
        b"    ".decode(label or "", "replace")
    except (LookupError, ValueError):
        return None
    name = codecs.lookup(label or "").name
    return None if name == "ascii" else _WIDER.get(name, name)
