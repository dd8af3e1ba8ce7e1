"""Metadata as a set of numbers, one for each key and value.

Filters compare these. So any key or value works, the index and an export agree, and no user's text enters a query.
"""

import json
import unicodedata
from collections.abc import Iterator
from hashlib import blake2b
from typing import Any


def label(key: str, value: object) -> int:
    """Values are compared as text, since a command line cannot tell 2024 from "2024"."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = json.dumps(value) if value is None or isinstance(value, bool) else str(value)
    pair = unicodedata.normalize("NFC", f"{len(key.split('='))}={key}={text}")
    return int.from_bytes(blake2b(pair.encode(errors="surrogatepass"), digest_size=8).digest()) >> 1


def labels(metadata: str) -> list[int]:
    """Of a JSON object. Each item of a list counts as a value, and an inner object's keys go by `outer.inner`."""
    return [found for key, value in json.loads(metadata).items() for found in _labels(key, value)]


def _labels(key: str, value: Any) -> Iterator[int]:
    if isinstance(value, dict):
        for inner, item in value.items():
            yield from _labels(f"{key}.{inner}", item)
    elif isinstance(value, list):
        for item in value:
            yield from _labels(key, item)
    else:
        yield label(key, value)
