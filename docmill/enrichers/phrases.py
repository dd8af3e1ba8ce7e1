"""Key phrases by statistics of one passage alone, so that an edit elsewhere changes none and re-embeds nothing.

Candidates are runs of content words, as in RAKE. Words weigh more as they are frequent, early, capitalised or in a
heading, as in YAKE.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

import regex

_LONGEST = 3
_LONGEST_WORD = 40
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー"
_LETTER = rf"[\w--[{_UNSPACED}]]"
_TOKEN = regex.compile(rf"(?V1)https?://\S+|[{_UNSPACED}]+|{_LETTER}+(?:[-.'’]{_LETTER}+)*|\n\s*|\S")
_JAPANESE = regex.compile(r"\p{Han}+|[\p{Katakana}ー]+|\p{Hiragana}+")
_IDEOGRAPHIC = regex.compile(rf"[{_UNSPACED}]")
_KANA = regex.compile(r"\p{Hiragana}")
_NOUNS = ("n", "vn", "an", "j", "l", "i", "s")
_VERB_WEIGHT = 0.4
# The usual English lists also stop words such as "index", "system", "order" and "value".
_ENGLISH = """a about above across after again against all almost along already also although always am among an and
another any are around as at be became because become becomes been before being below between both but by can cannot
could did do does doing done down during each e.g either else etc even ever every few for from further get gets given
had has have having he her here hers him his how however i i.e if in including instead into is it its itself just least
less let like made make makes many may me might more most much must my need needs neither never no nor not now of off
often on once one only onto or other others otherwise our out over own per please rather said same see several shall
she should since so some still such than that the their them themselves then there therefore these they this those
though three through thus to too two under unless until up upon us use used uses using very via was we well were what
when where whether which while who whom whose why will with within without would yes yet you your"""

Word = tuple[str, float]
"""As written, and its weight. Function words and punctuation weigh nothing, and end a phrase."""


def key_phrases(text: str, count: int, headings: Sequence[str] = ()) -> list[str]:
    """The best first. No two share most of their words."""
    words = list(_words(text))
    weights = _weights(words, " ".join(headings).casefold())
    spellings: dict[tuple[str, ...], str] = {}
    seen: Counter[tuple[str, ...]] = Counter()
    whole = set()
    for run in _runs(words):
        keys = tuple(map(_key, run))
        whole.add(keys)
        for size in range(1, _LONGEST + 1):
            for at in range(len(run) - size + 1):
                seen[keys[at : at + size]] += 1
                spellings.setdefault(keys[at : at + size], _joined(run[at : at + size]))

    def score(phrase: tuple[str, ...]) -> float:
        # Words in a row are a phrase only if they recur together, or stand alone between function words.
        bond = 1 if len(phrase) == 1 or seen[phrase] > 1 else 0.85 if phrase in whole else 0.5
        return sum(map(weights.__getitem__, phrase)) * bond * math.pow(seen[phrase], 0.25) / math.sqrt(len(phrase))

    chosen: list[str] = []
    covered: set[str] = set()
    for phrase in sorted(seen, key=score, reverse=True):
        if len(chosen) < count and len(spellings[phrase]) > 1 and 2 * len(covered.intersection(phrase)) < len(phrase):
            chosen.append(spellings[phrase])
            covered.update(phrase)
    return chosen


def _weights(words: list[Word], headings: str) -> dict[str, float]:
    counts = Counter(_key(word) for word, weight in words if weight)
    weights: dict[str, float] = {}
    for position, (word, weight) in enumerate(words):
        if weight:
            key, mid_sentence = _key(word), position and words[position - 1][0][-1:].isalnum()
            is_name = word[1:] != word[1:].lower() or (word[0].isupper() and mid_sentence)
            weight *= (1 + math.log(counts[key])) * (1.3 - 0.3 * position / len(words))
            weight *= (1.3 if is_name else 1) * (1.3 if key in headings else 1)
            weights[key] = max(weight, weights.get(key, 0))
    return weights


def _runs(words: list[Word]) -> Iterator[list[str]]:
    run: list[str] = []
    for word, weight in (*words, ("", 0)):
        # A Chinese verb is a candidate, but is no part of the noun phrase beside it.
        if run and weight < 1:
            yield run
            run = []
        if weight == 1:
            run.append(word)
        elif weight:
            yield [word]


def _words(text: str) -> Iterator[Word]:
    tokens = _TOKEN.findall(text)
    stop, japanese = _stop_words({token.casefold() for token in tokens}), _KANA.search(text)
    for token in tokens:
        if not _IDEOGRAPHIC.match(token):
            word = regex.sub(r"['’]s$", "", token) if "'" in token or "’" in token else token
            is_content = 1 < len(word) <= _LONGEST_WORD and any(map(str.isalpha, word)) and "://" not in word
            yield word, float(is_content and word.casefold() not in stop and not word.endswith(("n't", "n’t")))
            if word != token:
                yield "'", 0
        elif japanese:
            yield from ((run, float(not _KANA.match(run))) for run in _JAPANESE.findall(token))
        else:
            yield from _chinese(token)


def _chinese(text: str) -> Iterator[Word]:
    import rjieba

    for word, tag in rjieba.tag(text):
        if word in _lists()["zh"] or (len(word) == 1 and tag != "n"):
            yield word, 0
        else:
            yield word, 1 if tag.startswith(_NOUNS) or tag == "x" else _VERB_WEIGHT if tag == "v" else 0


def _stop_words(words: set[str]) -> frozenset[str]:
    """Those of the language that has the most of them here."""
    best = max(_lists().values(), key=lambda stop: len(stop & words))
    return best | _lists()["en"]


@cache
def _lists() -> dict[str, frozenset[str]]:
    import stopwordsiso

    others = sorted(stopwordsiso.langs() - {"en"})
    lists = {code: frozenset(filter(str.isalpha, stopwordsiso.stopwords(code))) for code in others}
    return {"en": frozenset(_ENGLISH.split()), **lists}


def _key(word: str) -> str:
    """The same for a word and its English plural."""
    key = word.casefold()
    return key[:-1] if len(key) > 3 and key.endswith("s") and not key.endswith("ss") else key


def _joined(words: list[str]) -> str:
    return "".join(words) if all(map(_IDEOGRAPHIC.match, words)) else " ".join(words)
