"""The one hash behind ids, fingerprints and cache keys. Stored state depends on it, so it never changes."""

import hashlib
import json
from typing import BinaryIO

_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


def sha256(*parts: object) -> str:
    """The hex SHA-256 of JSON values, whatever the order of their keys."""
    return hashlib.sha256(_canonical(parts).encode()).hexdigest()


def digest(*parts: object) -> str:
    """The first 128 bits of `sha256`: every stored row carries several of these."""
    return sha256(*parts)[:32]


def file_hash(file: BinaryIO) -> str:
    """The hex SHA-256 of what is left to read."""
    content = hashlib.sha256()
    while block := file.read(2**18):
        content.update(block)
    return content.hexdigest()
