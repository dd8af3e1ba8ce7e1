"""Bytes to text, for every format that is text."""

from contextlib import suppress
from typing import Annotated

from pydantic import AfterValidator

from docmill.errors import FileError

# Plain ASCII that happens to hold `+AGE-` or `~{` is valid in these.
_NEVER_MEANT = ("utf-7", "hz")
_MEANT = {
    "gb2312": ("gb18030",),
    "gbk": ("gb18030",),
    "big5": ("cp950",),
    "shift_jis": ("cp932",),
    "iso-8859-1": ("utf-8", "cp1252"),
}


def _known(charset: str) -> str:
    try:
        b"    ".decode(charset, "replace")
    except LookupError:
        raise ValueError(f"{charset!r} is no charset; use a name such as utf-8, gb18030 or cp1252") from None
    return charset


Charset = Annotated[str, AfterValidator(_known)]


def decode(data: bytes, charset: str | None = None) -> tuple[str, str]:
    """The text, with `\\n` for every line end, and its charset."""
    if charset is None:
        import chardet

        found = chardet.detect(data, max_bytes=len(data) or 1, compat_names=False, exclude_encodings=_NEVER_MEANT)
        charset = found["encoding"] or "utf-8"
    try:
        text = data.decode(charset)
    except UnicodeDecodeError as error:
        raise FileError(
            f"Byte {error.start:,} is not valid {charset}. Save the file as UTF-8, or set the reader's `charset`."
        ) from None
    if text.count("\x00") * 4 > len(text):
        raise FileError("It holds binary data, not text.")
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"), charset


def meant_by(label: str) -> tuple[str, ...]:
    """The charsets that text with this label is really in, the likeliest first."""
    return _MEANT.get(label.lower(), (label.lower(),))


def decode_labelled(data: bytes, label: str | None) -> str:
    """Text within a mail, an archive or an Office file. Its label is often missing, wrong or too narrow."""
    for charset in (*meant_by(label or ""), None):
        with suppress(FileError, LookupError):
            return decode(data, charset)[0]
    return data.decode("utf-8", "replace")


def unfenced(text: str) -> str:
    """Data without the code fence that it was copied with from a chat or a wiki. Line numbers stay."""
    body = text.strip()
    return body[body.find("\n") : -3] if body.startswith("```") and body.endswith("\n```") else text
