"""What keyword search makes of a query. Only letters and digits reach the index, so no query is ever syntax."""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

from docmill.store.keywords import codes, terms, words

LONGEST = 2000
"""Characters of a query that count."""
_MOST_PHRASES = 8
_QUOTED = re.compile(r'(?<![0-9A-Za-z])["＂„“«]([^"＂„“”«»]+)["＂“”»]')
# The words of asking are rare in documents, so BM25 would take them for the ones that matter most.
_ASKING = re.compile("[为為]?什[么麼]|怎[么麼][样樣]?|怎[样樣]|如何|哪[些里裡个個]?|多少|[请請][问問]|[吗嗎呢谁誰]")
_STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a about after all also am an and any are as at be been being but by can could did do does for from get had
        has have he her him his how i if in into is it its many me much my no not of on or our please s she should so
        such t than that the their them then there these they this those to us was we were what when where which who
        whom whose why will with would you your""",
    )
)


@dataclass(frozen=True)
class Words:
    terms: list[str]
    """Those that say something, each once."""
    codes: list[str]
    """The part numbers and the like among them."""
    phrases: list[str]
    """What stood in quotation marks."""
    names: list[str]
    """What to look for in files' paths."""

    @classmethod
    def of(cls, query: str) -> Self:
        asked = _ASKING.sub(" ", query)
        telling = [term.lower() for term in terms(asked).split() if not _is_stop_word(term)]
        found = list(dict.fromkeys(telling or terms(query).lower().split()))
        phrases = [phrase for quoted in _QUOTED.findall(query) if (phrase := " ".join(words(quoted).lower().split()))]
        # Names run words together, as in BestBuy.pdf. A lone Chinese character would match some name by chance.
        joined = [a + b for a, b in pairwise(words(asked).lower().split()) if (a + b).isascii()]
        names = [term for term in found if len(term) > 1 or term.isascii()] or found
        return cls(found, codes(asked), phrases[:_MOST_PHRASES], list(dict.fromkeys(names + joined)))

    def spell(self, name_terms: str) -> float:
        """Near 1 when the query is little but this path, and near 0 when it only mentions it."""
        present = set(name_terms.lower().split())
        return (sum(term in present for term in self.terms) / len(self.terms)) ** 2

    def is_quoted_from(self, name_terms: str) -> bool:
        """Whether a path has every phrase."""
        return all(f" {phrase} " in f" {' '.join(name_terms.lower().split())} " for phrase in self.phrases)


def _is_stop_word(term: str) -> bool:
    # In capitals it is a name: IT, WHO, or SQL's WHERE.
    return term.lower() in _STOP_WORDS and not (len(term) > 1 and term.isupper())
