"""Internet mail: one message, or an mbox of many."""

import base64
import email.policy
import mimetypes
import quopri
import re
from collections.abc import Iterator
from email.errors import CloseBoundaryNotFoundDefect, HeaderParseError
from email.header import decode_header
from email.message import EmailMessage
from typing import Any

from docmill.readers.decoding import decode_labelled
from docmill.readers.mail.letter import HEADERS, Body, Letter

# A line of the text can begin with "From " too, but no header follows that one.
_SEPARATOR = re.compile(rb"^From .*\n(?=[!-9;-~]+:)", re.MULTILINE)
_QUOTED_FROM = re.compile(rb"^>(>*From )", re.MULTILINE)
_PADDING = re.compile(rb"(?<![ \t])[ \t]++(?=\r?\n)")
_ENCODED_WORDS = re.compile(r"{0}(?:\s*{0})*".format(r"=\?[\w*-]+\?[bq]\?[ ->@-~]*\?="), re.IGNORECASE)
_ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")


class _Policy(email.policy.EmailPolicy):
    """The default policy, for headers as mail programs really write them."""

    def header_fetch_parse(self, name: str, value: str) -> Any:
        if not value.isascii():
            value = decode_labelled(value.encode("utf-8", "surrogateescape"), None)
        # Addresses are wanted as they read. The address parser drops what it finds malformed.
        kind = name if name.lower().startswith("content-") else "subject"
        return super().header_fetch_parse(kind, _ENCODED_WORDS.sub(_in_utf8, value))


def _in_utf8(words: re.Match[str]) -> str:
    """The parser would believe each word's label, and lose a character that is split between two words."""
    try:
        text = "".join(decode_labelled(data, label) for data, label in decode_header(words[0]))
    except HeaderParseError:
        return words[0]
    return f"=?utf-8?b?{base64.b64encode(text.encode()).decode()}?="


def read_mbox(data: bytes) -> Iterator[Letter]:
    for message in _SEPARATOR.split(_trimmed(data)):
        if message.strip():
            yield read_eml(_QUOTED_FROM.sub(rb"\1", message))


def read_eml(data: bytes) -> Letter:
    policy: Any = _Policy()
    return _letter(email.message_from_bytes(_trimmed(data), policy=policy))


def _trimmed(data: bytes) -> bytes:
    """An editor's byte order mark, or a blank line, would turn the headers into text."""
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        data = data.decode("utf-16").encode()
    return data.removeprefix(b"\xef\xbb\xbf").lstrip()


def _letter(message: EmailMessage) -> Letter:
    letter = Letter({name: ", ".join(message.get_all(name, ())) for name in HEADERS})
    letter.bodies = _bodies(message, letter)
    return letter


def _bodies(part: Any, letter: Letter) -> list[list[list[Body]]]:
    """The text within this part. All else in it is attached to the letter."""
    kind, name = part.get_content_type(), part.get_filename()
    if kind in _ENCRYPTED:
        letter.problems.append("Its text is encrypted or sealed (S/MIME or PGP).")
        return []
    if kind in ("message/rfc822", "message/global") and part.is_multipart():
        inner = part.get_payload(0)
        if part.get("Content-Transfer-Encoding", "").lower() == "base64" and not inner.keys():
            inner["Content-Transfer-Encoding"] = "base64"
            letter.attachments.append((name or "attached message", read_eml(inner.get_payload(decode=True))))
        else:
            letter.attachments.append((name or "attached message", _letter(inner)))
        return []
    if part.is_multipart():
        if not letter.problems and any(isinstance(defect, CloseBoundaryNotFoundDefect) for defect in part.defects):
            letter.problems.append("It may be cut short: its last part is not closed.")
        children = [_bodies(child, letter) for child in part.get_payload()]
        if kind == "multipart/alternative":
            return [[[body for options in child for body in options[0]] for child in children if child] or [[]]]
        return [options for child in children for options in child]
    data = _content(part)
    # A multipart whose boundary never comes is left as one piece, which is its text.
    is_text = kind in ("text/plain", "text/html", "text/enriched") or kind.startswith("multipart/")
    if is_text and not (name or part.is_attachment()):
        return [[[("html" if kind == "text/html" else "plain", _text(part, data, letter))]]]
    inline = "Content-ID" in part or "Content-Location" in part or part.get_content_disposition() == "inline"
    if name or not (inline and kind == "text/css"):
        letter.attach(name or f"attachment{mimetypes.guess_extension(kind) or ''}", data, kind, inline)
    return []


def _content(part: Any) -> bytes:
    encoding = part.get("Content-Transfer-Encoding", "").strip().lower()
    del part["Content-Transfer-Encoding"]
    if encoding != "quoted-printable":
        part["Content-Transfer-Encoding"] = encoding
        return part.get_payload(decode=True) or b""
    # RFC 2045: a relay may pad lines, and a decoder must drop that. Python's does not.
    return quopri.decodestring(_PADDING.sub(b"", part.get_payload(decode=True) or b""))


def _text(part: Any, data: bytes, letter: Letter) -> str:
    text = letter.body_text(data, part.get_content_charset())
    if str(part.get_param("format")).lower() == "flowed":
        return text.replace(" \n", "" if str(part.get_param("delsp")).lower() == "yes" else " ")
    return text
