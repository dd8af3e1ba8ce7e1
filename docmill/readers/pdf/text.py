"""Repairs the characters of a text layer, and joins lines into running text."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache

# NFKC maps only two of the supplementary radicals. These are the ones that look like a whole character.
_RADICALS = (
    "⺁厂⺂乛⺃乚⺄乙⺅亻⺆冂⺇几⺈刀⺉刂⺊卜⺋㔾⺌小⺍小⺎兀⺏尣⺐尢⺒巳⺓幺⺔彑⺕彐⺖忄⺗心⺘扌⺙攵⺛旡⺜日⺝月⺞歺⺠民⺡氵⺢氺⺣灬"
    "⺤爫⺥爫⺦丬⺧牛⺨犭⺩王⺪疋⺫目⺬示⺭礻⺮竹⺯糹⺰纟⺱罓⺲罒⺶羊⺷羊⺹耂⺺肀⺻聿⺼肉⺽臼⺾艹⺿艹⻀艹⻁虎⻂衤⻃覀⻄西⻅见⻆角"
    "⻈讠⻉贝⻊足⻋车⻌辶⻍辶⻎辶⻏邑⻐钅⻑長⻒镸⻓长⻔门⻕阜⻖阝⻗雨⻘青⻙韦⻚页⻛风⻜飞⻝食⻞食⻟飠⻠饣⻡首⻢马⻣骨⻤鬼⻥鱼⻦鸟"
    "⻧卤⻨麦⻩黄⻪黾⻫斉⻬齐⻭歯⻮齿⻯竜⻰龙⻱龜⻲亀"
)
# Ligatures, radicals, and the shaped forms of Hebrew and Arabic. NFKC on all text would turn 10⁶ into 106.
_FOLDED = (range(0xFB00, 0xFDFC), range(0xFE70, 0xFEFD), range(0x2F00, 0x2FD6), (0x2E9F, 0x2EF3))
_REPAIRS = {
    **{code: unicodedata.normalize("NFKC", chr(code)) for codes in _FOLDED for code in codes},
    **{ord(radical): ideograph for radical, ideograph in zip(_RADICALS[::2], _RADICALS[1::2], strict=True)},
    **dict.fromkeys(range(0x20), "\ufffd"),
    **dict.fromkeys(map(ord, "\t\n\r\xa0"), " "),
    **dict.fromkeys((0x02, 0xFFFE), "\xad"),  # PDFium's marks for a hyphen at the end of a line
    **dict.fromkeys((0xF0B7, 0xF0A7, 0xF0D8, 0xF0FC, 0xF076), "•"),  # Word's bullets, from symbol fonts
    **dict.fromkeys((0x200B, 0xFEFF), ""),
}
LEADER = re.compile(r"(?:[.·․] ?){5,}|(?<= )(?:\. ){2,}(?=\d+$)|(?:… ?){3,}[. ]*")
CAPTION = re.compile(r"(?:fig(?:ure|\.)?|table|diagram|chart|page) ?\d|(?:sources?|notes?):", re.IGNORECASE)
RAISED = str.maketrans("0123456789-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻")
"""Read flat, ten with a raised six would be a hundred and six."""
RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff]")
UNSPACED = re.compile("[\u0e00-\u0eff\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")
"""Scripts that put no spaces between words."""
_JUNK = re.compile("[\x7f-\x9f\ue000-\uf8ff\ufffd\U000f0000-\U0010ffff]|\\(cid:\\d+\\)")
_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_KEEPS_HYPHEN = frozenset(("all", "cross", "full", "half", "high", "long", "low", "non", "self", "short", "well"))


def repair(text: str) -> str:
    return text if text.isascii() and text.isprintable() else unicodedata.normalize("NFC", text.translate(_REPAIRS))


def runs_leftward(text: str) -> bool:
    return not text.isascii() and 2 * len(RIGHT_TO_LEFT.findall(text)) > sum(map(str.isalpha, text))


@lru_cache(256)
def is_bold(font: str) -> bool:
    return bool(re.search(r"bold|black|heavy|demi|-medi$|cmbx|sfbx|cmb\d", font.lower()))


@lru_cache(256)
def is_mono(font: str) -> bool:
    return bool(re.search("mono|courier|consol|menlo|cms?l?tt|sftt|nimbusmon|typewriter|sourcecode|zi4", font.lower()))


def letters(text: str) -> str:
    """For comparing texts that differ in spacing, marks and case."""
    return re.sub(r"[\W_]+", "", text).casefold()


def is_garbled(text: str, font: str = "") -> bool:
    """Whether a text layer comes from fonts whose glyphs map to no characters, or to the wrong ones."""
    solid = "".join(text.split())
    if sum(map(len, _JUNK.findall(solid))) > 0.25 * len(solid):
        return True
    # Glyph numbers taken for characters give signs in place of letters, or letters that make no syllables.
    signs = re.findall(r"[!\"#&'*+;<=>?@\\^`~\xa1-\xbf]", solid)
    if len(solid) >= 40 and len(signs) > 0.3 * len(solid) and len(set(signs)) > 6:
        return True
    latin = "".join(re.findall("[A-Za-z]{4,}", text)).lower()
    fewest = 0.15 if is_mono(font) else 0.23  # words have about 0.4 of vowels, and code fewer
    return len(latin) >= max(40, len(solid) / 3) and sum(map(latin.count, "aeiouy")) < fewest * len(latin)


class Joiner:
    """Joins lines. The file's own words tell a hyphen that belongs from one that only breaks a word."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines = lines

    @cached_property
    def _words(self) -> set[str]:
        # The halves of broken words are left out: they are no evidence.
        tokens = set(re.sub(r"[-\xad]\n\S+", "\0", "\n".join(self._lines).lower()).split())
        return {word for token in tokens if "\0" not in token for word in _WORD.findall(token)}

    def join(self, lines: Sequence[str]) -> str:
        parts: list[str] = []
        for line in filter(None, lines):
            if parts:
                parts[-1] = self.lead_into(parts[-1], line)
            parts.append(line)
        return "".join(parts).replace("\xad", "")

    def lead_into(self, line: str, following: str) -> str:
        """`line`, ending as it must for `following` to come straight after it."""
        if line[-1] not in "-\xad‐" or not line[-2:-1].isalnum():
            return line if UNSPACED.match(line[-1]) and UNSPACED.match(following) else line + " "
        head, tail = _WORD.findall(line[-40:]), _WORD.match(following)
        if not (head and tail and line[-2].isalpha()):
            return line[:-1] + "-"
        first, second = head[-1].lower(), tail[0].lower()
        if first + second in self._words:
            return line[:-1]
        if second in ("and", "or", "und", "oder"):
            return line[:-1] + "- "  # pre- and post-war
        belongs = (
            f"{first}-{second}" in self._words
            or (following[0].isupper() and line[-2].islower())
            or "-" in first
            or (len(second) > 2 and first in _KEEPS_HYPHEN)
            or (len(first) > 3 and len(second) > 3 and first in self._words and second in self._words)
        )
        return line[:-1] + "-" * belongs
