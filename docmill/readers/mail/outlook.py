"""Outlook's msg files. The numbers are the property ids of [MS-OXPROPS]."""

from email.parser import HeaderParser
from email.utils import format_datetime

from compressed_rtf import decompress
from olefile import OleFileIO
from oxmsg.properties import Properties
from oxmsg.storage import Storage

from docmill.errors import FileError
from docmill.readers.decoding import decode_labelled
from docmill.readers.mail.letter import Body, Letter

_SUBJECT, _SENT, _TRANSPORT_HEADERS, _SENDER, _SENDER_ADDRESS, _SENDER_SMTP = 0x37, 0x39, 0x7D, 0xC1A, 0xC1F, 0x5D01
_CC, _TO, _BODY, _RTF, _HTML = 0xE03, 0xE04, 0x1000, 0x1009, 0x1013
_DISPLAY_NAME, _DATA, _SHORT_NAME, _NAME, _MIME_TYPE, _CONTENT_ID = 0x3001, 0x3701, 0x3704, 0x3707, 0x370E, 0x3712
_BODY_CODE_PAGE, _CODE_PAGE = 0x3FDE, 0x3FFD


def read_msg(data: bytes) -> Letter:
    if not data.startswith(b"\xd0\xcf\x11\xe0"):
        raise FileError("It is no Outlook message, though its name says so.")
    try:
        with OleFileIO(data) as file:
            letter = _letter(Storage.from_ole(file), header_bytes=32)
    except (OSError, KeyError) as error:
        raise FileError(f"It is damaged or cut short: {error}.") from None
    if any("incomplete" in issue or "less than declared" in issue for _, issue in file.parsing_issues):
        letter.problems.append("It is cut short: its end is missing.")
    return letter


class _Fields:
    """oxmsg's own strings take 8-bit text with no code page for Latin-9, and it reads no message within a message."""

    def __init__(self, storage: Storage, code_page: int | None) -> None:
        self._streams = {stream.name.removeprefix("__substg1.0_"): stream.bytes_ for stream in storage.streams}
        self._charset = f"cp{code_page}" if code_page else None

    def binary(self, field: int) -> bytes:
        return self._streams.get(f"{field:04X}0102", b"")

    def text(self, field: int) -> str:
        if wide := self._streams.get(f"{field:04X}001F"):
            return wide.decode("utf-16-le", "replace").rstrip("\x00").replace("\r\n", "\n")
        narrow = (self._streams.get(f"{field:04X}001E") or self.binary(field)).rstrip(b"\x00")
        return decode_labelled(narrow, self._charset) if narrow else ""


def _letter(storage: Storage, header_bytes: int) -> Letter:
    properties = Properties(storage, header_bytes)
    body_code_page = properties.int_prop_value(_BODY_CODE_PAGE)
    code_page = properties.int_prop_value(_CODE_PAGE) or body_code_page
    fields = _Fields(storage, code_page)
    address = next((text for text in map(fields.text, (_SENDER_SMTP, _SENDER_ADDRESS)) if "@" in text), "")
    sent = properties.date_prop_value(_SENT)
    letter = Letter(
        {
            "Subject": fields.text(_SUBJECT),
            "From": f"{fields.text(_SENDER)} <{address}>".removesuffix("<>"),
            "To": fields.text(_TO),
            "Cc": fields.text(_CC),
            "Date": format_datetime(sent)
            if sent
            else HeaderParser().parsestr(fields.text(_TRANSPORT_HEADERS))["Date"] or "",
        }
    )
    forms: list[Body] = [("plain", fields.text(_BODY)), ("html", _Fields(storage, body_code_page).text(_HTML))]
    forms = [form for form in forms if form[1].strip()]
    if not forms and fields.binary(_RTF):
        forms = [("rtf", decompress(fields.binary(_RTF)))]
    letter.bodies = [[[form] for form in forms]] if forms else []
    for attachment in storage.iter_attachment_storages():
        _attach(letter, attachment, _Fields(attachment, code_page))
    return letter


def _attach(letter: Letter, storage: Storage, fields: _Fields) -> None:
    name = fields.text(_NAME) or fields.text(_SHORT_NAME) or fields.text(_DISPLAY_NAME) or "attachment"
    if data := fields.binary(_DATA):
        letter.attach(name, data, fields.text(_MIME_TYPE), inline=bool(fields.text(_CONTENT_ID)))
    elif inner := [s for s in storage.storages if any(one.name == "__properties_version1.0" for one in s.streams)]:
        letter.attachments.append((name, _letter(inner[0], header_bytes=24)))
    else:
        letter.problems.append(f"{name}: It is a link or an embedded object, not a file.")
