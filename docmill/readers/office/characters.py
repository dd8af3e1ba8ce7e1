"""Characters that anydoc drops or flattens. Each changes the meaning: a tick, the μ of μg, the 6 of 10⁶."""

import re
from html import escape, unescape

from docmill.readers.pdf.text import RAISED

_GREEK = "ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ"
_SIGNS = "′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…"
_SYMBOLS = {
    "Symbol": {**dict(enumerate(_GREEK, 0x41)), **dict(enumerate(_SIGNS, 0xA2)), 0x2D: "−", 0xD6: "√", 0xE5: "∑"},
    "Wingdings": {0x6F: "☐", 0xA8: "☐", 0x78: "☒", 0xFD: "☒", 0xFE: "☑", 0xFB: "✗", 0xFC: "✓", 0xE0: "→", 0xE8: "→"},
    "Wingdings 2": {0x2A: "☐", 0xA3: "☐", 0x4F: "✗", 0x50: "✓", 0x51: "☒", 0x52: "☑", 0x53: "☒", 0x54: "☒"},
}
_RUBY = re.compile(r"<w:ruby>.*?<w:rubyBase>(.*?)</w:rubyBase>\s*</w:ruby>", re.DOTALL)
_SYMBOL = re.compile(r"<w:sym ([^<>]*)/>")
_RUN = re.compile(r"(<w:rPr>((?:(?!</?w:rPr>).)*+)</w:rPr>\s*<w:t(?: [^<>]*)?>)([^<]+)", re.DOTALL)
_SYMBOL_FONT = re.compile(r'w:(?:ascii|font)="(Symbol|Wingdings(?: 2)?)"')
_SUPERSCRIPT = 'w:val="superscript"'
_EXPONENT = re.compile(r"[-−]?[0-9]+ ?")
_ODF_READING = re.compile(rb"<text:ruby-text(?: [^<>]*)?>[^<]*</text:ruby-text>")
# Word keeps a word that has its reading above it, such as pinyin, only in the code of a field.
RUBY_FIELD = re.compile(r"\s*EQ \\\* jc\d [^()]*\(\\s\\up ?\d+\([^()]*\)[,;]([^()]*)\)\s*")
_RTF_FIELD = re.compile(rb"\{\\field\{\\\*\\fldinst ?\{([^{}]*)\}\}\{\\fldrslt ?(?:\{\})?\}\}")


def mend_docx(part: bytes) -> bytes:
    xml = part.decode("utf-8", "surrogateescape")
    xml = _RUBY.sub(r"</w:r>\1<w:r>", xml).replace("<w:noBreakHyphen/>", "<w:t>-</w:t>")
    xml = _SYMBOL.sub(_symbol, xml)
    if _SUPERSCRIPT in xml or _SYMBOL_FONT.search(xml):
        xml = _RUN.sub(_run, xml)
    return xml.encode("utf-8", "surrogateescape")


def mend_odf(content: bytes) -> bytes:
    """anydoc welds a word's reading onto it."""
    return _ODF_READING.sub(b"", content)


def mend_rtf(data: bytes) -> bytes:
    def base(field: re.Match[bytes]) -> bytes:
        ruby = RUBY_FIELD.fullmatch(field[1].decode("latin-1").replace("\\\\", "\\"))
        return b"{%s}" % ruby[1].encode("latin-1") if ruby else field[0]

    return _RTF_FIELD.sub(base, data)


def _in_font(text: str, font: str) -> str:
    """Word may move a symbol font's codes up to U+F000."""
    codes = (ord(char) - 0xF000 if "\uf020" <= char <= "\uf0ff" else ord(char) for char in text)
    return "".join(_SYMBOLS[font].get(code, chr(code)) for code in codes)


def _symbol(element: re.Match[str]) -> str:
    font, code = _SYMBOL_FONT.search(element[1]), re.search(r'w:char="(?:[fF]0|00)?([0-9a-fA-F]{2})"', element[1])
    known = _SYMBOLS[font[1]].get(int(code[1], 16)) if font and code else None
    return f"<w:t>{known}</w:t>" if known else element[0]


def _run(run: re.Match[str]) -> str:
    opening, style, text = run.groups()
    if font := _SYMBOL_FONT.search(style):
        text = escape(_in_font(unescape(text), font[1]))
    return opening + (text.translate(RAISED) if _SUPERSCRIPT in style and _EXPONENT.fullmatch(text) else text)
