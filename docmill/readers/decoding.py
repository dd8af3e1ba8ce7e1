"""Bytes to text, for every format that is text."""

from contextlib import suppress
from typing import Annotated, NamedTuple

from pydantic import AfterValidator

from docmill.errors import FileError
from docmill.readers.draft import Draft

_ADVICE = "Save the file as UTF-8, or set the reader's `charset`."
_DOUBT = "Its charset is not certain, for too little text or a damaged character. Read as {}, it may be garbled."


def _known(charset: str) -> str:
    try:
        b"    ".decode(charset, "replace")
    except LookupError:
        raise ValueError(f"{charset!r} is no charset; use a name such as utf-8, gb18030 or cp1252") from None
    return charset


Charset = Annotated[str, AfterValidator(_known)]


class Decoded(NamedTuple):
    text: str
    """With `\\n` for every line end."""
    charset: str
    problem: str
    """Why the text may be wrong, or nothing."""


def decode(data: bytes, charset: str | None = None, label: str | None = None) -> Decoded:
    """`charset` is the user's word, and must fit. A `label` is the sender's: often missing, wrong or too narrow."""
    found, sure = (charset, True) if charset else _detect(data, label)
    if not charset and not (found or "").startswith(("ascii", "utf")):
        found = _despite_damage(data, label, sure) or found
    name = found or "utf-8"
    problem = "" if sure else _DOUBT.format(name)
    try:
        text = data.decode(name)
    except UnicodeDecodeError as error:
        problem = f"Byte {error.start:,} is not valid {name}."
        if charset or not (found or label):
            raise FileError(f"{problem} {_ADVICE}") from None
        text, problem = data.decode(name, "replace"), f"{problem} Each such character was read as U+FFFD."
    if text.count("\x00") * 4 > len(text):
        raise FileError("It holds binary data, not text.")
    return Decoded(text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"), name, problem)


def _detect(data: bytes, label: str | None) -> tuple[str | None, bool]:
    import chardet

    # chardet weighs a label against the bytes, but takes one only as markup, which would hide UTF-16's mark.
    if label and not label.lower().startswith("utf-16"):
        data = f"<meta charset={label}>".encode("ascii", "replace") + data
    found = chardet.detect(
        data,
        max_bytes=len(data) or 1,
        compat_names=False,
        prefer_superset=not data.isascii(),
        # Plain ASCII that happens to hold `+AGE-` or `~{` is valid in these two.
        exclude_encodings=[name for name in ("utf-7", "hz") if name not in (label or "").lower()],
    )
    return found["encoding"], not data or found["confidence"] > chardet.MINIMUM_THRESHOLD


def _despite_damage(data: bytes, label: str | None, sure: bool) -> str | None:
    """chardet rules a charset out for one invalid byte, and a character cut in two must not garble the whole file."""
    # Little is UTF-8 by chance. Much has the form of GB18030, Big5 too, so that is tried only in doubt.
    for form in ("utf-8",) if sure else ("utf-8", "gb18030"):
        text = data.decode(form, "replace")
        # Damage is a small share of what is not ASCII, and a smaller one if it is to overrule a sure answer.
        if 0 < text.count("\ufffd") * (8 if sure else 4) <= len(text) - len(text.encode("ascii", "ignore")):
            found, fits = _detect(text.replace("\ufffd", "").encode(form), label)
            if fits:
                return found
    return None


def file_text(draft: Draft, data: bytes, charset: str | None) -> str:
    """A file's text. Its charset, and any doubt about it, go into the draft."""
    text, draft.metadata["charset"], problem = decode(data, charset)
    if problem:
        draft.problems.append(f"{problem} {_ADVICE}")
    return text


def decode_labelled(data: bytes, label: str | None) -> str:
    """A name or a field within a mail, an archive or an Office file. It never fails."""
    # It is too short to speak against its label: 谢谢 in GB2312 is also лл in UTF-8.
    if label and label.lower() in ("gb2312", "gbk", "cp936"):
        with suppress(UnicodeDecodeError):
            return data.decode(label)
    try:
        return decode(data, label=label).text
    except FileError:
        return data.decode("utf-8", "replace")


def unfenced(text: str) -> str:
    """Data without the code fence that it was copied with from a chat or a wiki. Line numbers stay."""
    body = text.strip()
    return body[body.find("\n") : -3] if body.startswith("```") and body.endswith("\n```") else text
