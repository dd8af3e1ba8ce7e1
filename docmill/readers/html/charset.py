"""Where the web's rules for charsets differ from those of a text file."""

import re

from docmill.readers.decoding import decode

_DECLARES_UTF8 = re.compile(rb"""<meta[^<>]+charset\s*=[\s"']*utf-?8""", re.IGNORECASE)
# Browsers show these control characters as the quotes and dashes that Windows keeps there.
_WINDOWS = {code: bytes([code]).decode("cp1252", "replace") for code in range(0x80, 0xA0)}


def page_text(data: bytes, charset: str | None) -> tuple[str, str]:
    """The page's markup, and its charset."""
    html, found = decode(data, charset)
    if charset is None and not found.startswith("utf") and _DECLARES_UTF8.search(data, 0, 4096):
        # Sites cut a teaser off in the middle of a character. That does not put the rest in another charset.
        declared = data.decode("utf-8", "replace")
        beyond_ascii = len(declared) - len(declared.encode("ascii", "ignore"))
        if 2 * declared.count("\ufffd") < beyond_ascii:
            return declared, "utf-8"
    return html.translate(_WINDOWS) if found == "iso8859-1" else html, found
