"""Characters that anydoc flattens. Each changes the meaning: a tick, the μ of μg, the 6 of 10⁶."""

import re
from collections.abc import Callable
from typing import NamedTuple

from docmill.readers.pdf.text import RAISED

_GREEK = "ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ"
_SIGNS = "′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…"
_SETS = "⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑"
_SYMBOL = {**dict(enumerate(_GREEK, 0x41)), **dict(enumerate(_SIGNS, 0xA2)), **dict(enumerate(_SETS, 0xC4))}
_SHAPES = {0x4A: "☺", 0x4C: "☹", 0x6C: "●", 0x6E: "■", 0xA7: "▪", 0xD8: "➢", 0xE8: "→", **dict(enumerate("←→↑↓", 0xDF))}
SYMBOL_FONTS = {
    "Symbol": {**_SYMBOL, 0x22: "∀", 0x24: "∃", 0x2D: "−", 0x40: "≅", 0xF2: "∫"},
    "Wingdings": {**_SHAPES, 0x6F: "☐", 0xA8: "☐", 0x78: "☒", 0xFD: "☒", 0xFE: "☑", 0xFB: "✗", 0xFC: "✓"},
    "Wingdings 2": {0x2A: "☐", 0xA3: "☐", 0x4F: "✗", 0x50: "✓", 0x51: "☒", 0x52: "☑", 0x53: "☒", 0x54: "☒"},
}
FLATTENED = "Its raised or lowered figures and symbol fonts may be read as plain text. Save it as {}."
UP, DOWN = 1, -1
SHIFT_CODES = {1: UP, 2: DOWN}
"""As Word and Excel number them."""
_SHIFTED = {
    UP: RAISED | str.maketrans("–\x96+=().abcdefghijklmnoprstuvwxyz", "⁻⁻⁺⁼⁽⁾·ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻ"),
    DOWN: str.maketrans("0123456789-−+", "₀₁₂₃₄₅₆₇₈₉₋₋₊"),
}
# Words, such as the ending of 1st, read the same on the line. 0x96 is the dash of Windows.
_SHIFTABLE = {UP: re.compile(r"(?:[-−–\x96+=().,0-9\s]|[a-pr-z](?![a-z]))+"), DOWN: re.compile(r"[-−+0-9\s]+")}
# Word keeps a word that has its reading above it, such as pinyin, only in the code of a field.
RUBY_FIELD = re.compile(r"\s*EQ \\\* jc\d [^()]*\(\\s\\up ?\d+\([^()]*\)[,;]([^()]*)\)\s*")


class Look(NamedTuple):
    """What a run's formatting does to its characters."""

    font: str = ""
    shift: int = 0

    @property
    def matters(self) -> bool:
        return bool(self.shift) or self.font in SYMBOL_FONTS

    def shown(self, text: str) -> str:
        """The text as a reader sees it, at the same length."""
        if signs := SYMBOL_FONTS.get(self.font):
            # Word may move a symbol font's codes up to U+F000.
            codes = (ord(char) - 0xF000 if "\uf020" <= char <= "\uf0ff" else ord(char) for char in text)
            text = "".join(signs.get(code, chr(code)) for code in codes)
        if self.shift and _SHIFTABLE[self.shift].fullmatch(text) and text.strip().strip(".,"):
            return text.translate(_SHIFTED[self.shift])
        return text


class StandIns:
    """The older formats keep much text at a byte a character, and nothing in them may move.

    So a character that needs more is written as one that the file does not use, and put back after conversion.
    """

    def __init__(self) -> None:
        self.meanings: dict[int, str] = {}
        self.ran_out = False
        self._codes: dict[str, int] = {}
        self._spare = set(range(0xA1, 0x100)) - {ord("\xad")}

    def avoid(self, text: str) -> None:
        self._spare -= set(map(ord, set(text)))

    def show(self, stream: bytearray, start: int, end: int, wide: bool, shown: Callable[[str], str]) -> None:
        """Changes a run of the stream to what it shows."""
        old = stream[start:end]
        if wide:
            text = shown(old[: len(old) & ~1].decode("utf-16-le", "surrogatepass"))
            self.avoid(text)
            # A raised 2 may by now stand in for something else.
            text = "".join(chr(self._code(char, ord(char))) if ord(char) in self.meanings else char for char in text)
            new = text.encode("utf-16-le", "surrogatepass")
        else:
            pairs = zip(old, shown(old.decode("latin-1")), strict=True)
            new = bytes(
                ord(char) if char == chr(code) or char.isascii() else self._code(char, code) for code, char in pairs
            )
        stream[start : start + len(new)] = new

    def _code(self, char: str, otherwise: int) -> int:
        if char not in self._codes and self._spare:
            self._codes[char] = code = self._spare.pop()
            self.meanings[code] = char
        self.ran_out |= char not in self._codes
        return self._codes.get(char, otherwise)
