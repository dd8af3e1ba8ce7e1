"""Where the web's rules for charsets differ from those of a text file."""

from contextlib import suppress

from docmill.readers.decoding import decode, meant_by

_HEAD = 8192
# Browsers show these control characters as the quotes and dashes that Windows keeps there.
_WINDOWS = {code: bytes([code]).decode("cp1252", "replace") for code in range(0x80, 0xA0)}


def page_text(data: bytes, charset: str | None) -> tuple[str, str]:
    """The page's markup, and its charset."""
    html, found = decode(data, charset)
    if charset is None and not found.startswith(("utf", "ascii")) and (declared := _slightly_damaged(data)):
        return data.decode(declared, "replace"), declared
    return html.translate(_WINDOWS) if found == "iso8859-1" else html, found


def _slightly_damaged(data: bytes) -> str | None:
    """Sites cut a teaser off in the middle of a character. The rest is still in the charset that the page declares."""
    from bs4.dammit import EncodingDetector

    if label := EncodingDetector.find_declared_encoding(data[:_HEAD], is_html=True, search_entire_document=True):
        with suppress(LookupError):
            charset = "utf-8" if label == "utf8" else meant_by(label)[0]
            text = data.decode(charset, "replace")
            damaged, beyond_ascii = text.count("\ufffd"), len(text) - len(text.encode("ascii", "ignore"))
            # Much that is not Big5 or GBK is valid in them, so there a wrong label damages little.
            most = beyond_ascii / 2 if charset == "utf-8" else min(beyond_ascii / 2, 3 + beyond_ascii / 100)
            if 0 < damaged < most and not charset.startswith(("utf-16", "windows", "iso")):
                return charset
    return None
