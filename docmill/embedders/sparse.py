"""Term frequencies as a sparse vector, for stores that compute BM25 from one.

They are stored, and other programs encode queries for them, so they stay simpler than the index's own terms.
"""

import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import Any
from zlib import crc32

from docmill.records import SparseEmbedding

# Scripts that put no spaces between words, and Hangul, which joins particles to them.
_UNSPACED = "".join(rf"\p{{scx={name}}}" for name in ("Han", "Hira", "Kana", "Hang", "Thai", "Laoo", "Khmr", "Mymr"))


def term_frequencies(text: str) -> SparseEmbedding:
    """An index is the low 31 bits of the CRC-32 of a term's UTF-8, so any program can encode a query the same way."""
    counts: Counter[int] = Counter()
    for term, count in Counter(_terms(unicodedata.normalize("NFKC", text).casefold())).items():
        counts[crc32(term.encode()) & 0x7FFFFFFF] += count
    indices = sorted(counts)
    return SparseEmbedding(indices, [float(counts[index]) for index in indices])


def _terms(text: str) -> Iterator[str]:
    for run, word in _pattern().findall(text):
        if word:
            yield word
        else:
            yield from run
            yield from (run[at : at + 2] for at in range(len(run) - 1))


@cache
def _pattern() -> Any:
    # The standard library knows no scripts, and ends a word at each vowel sign of Hindi or Tamil.
    import regex

    return regex.compile(rf"(?V1)([\w&&[{_UNSPACED}]--\p{{Inherited}}]+)|([\w--[[{_UNSPACED}]--\p{{Inherited}}]]+)")
