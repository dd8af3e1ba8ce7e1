"""Bytes to text, for every format that is text."""

from typing import Annotated

from pydantic import AfterValidator

from docmill.errors import FileError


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

        charset = chardet.detect(data, max_bytes=len(data) or 1, prefer_superset=True, compat_names=False)["encoding"]
    if charset is None:
        raise FileError("It holds binary data, not text. If it is text, set the reader's `charset`.")
    try:
        text = data.decode(charset)
    except UnicodeDecodeError as error:
        raise FileError(
            f"Byte {error.start:,} is not valid {charset}. Save the file as UTF-8, or set the reader's `charset`."
        ) from None
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"), charset
