from zlib import crc32

import pytest

from docmill.embedders.sparse import term_frequencies


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("The cat, THE ｃａｔ_2!", {"the": 2, "cat": 1, "cat_2": 1}),
        ("用SQL数据库。", {"用": 1, "sql": 1, "数": 1, "据": 1, "库": 1, "数据": 1, "据库": 1}),
        ("हिन्दी cafe\u0301", {"हिन्दी": 1, "café": 1}),
        (" ... ", {}),
    ],
)
def test_terms_are_counted_under_their_documented_hash(text, terms):
    sparse = term_frequencies(text)

    assert list(zip(sparse.indices, sparse.values, strict=True)) == sorted(
        (crc32(term.encode()) % 2**31, count) for term, count in terms.items()
    )
