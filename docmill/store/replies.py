"""Saved LLM replies, one small file each, so that every reply is safe the moment it arrives."""

import time
from contextlib import suppress

from docmill.errors import DocmillError
from docmill.store.files import Store
from docmill.store.history import sweep

FOLDER = "cache/replies"
COLLECTED = "cache/replies.json"
COLLECT_SECONDS = 24 * 3600
"""Collecting lists every reply and reads a column of every shard, which one edit should not have to pay for."""
_STAGES = ("parsed_documents", "enriched_chunks")


def find(store: Store, key: str) -> str | None:
    # A damaged file is only a miss: the new reply replaces it.
    with suppress(DocmillError):
        match store.read_json(_name(key)):
            case {"text": str(text)}:
                return text
    return None


def save(store: Store, key: str, text: str) -> None:
    store.write_json(_name(key), {"text": text})


def collect(store: Store, thorough: bool = False) -> None:
    """Removes the replies that no kept row names: once a day, or at once and without exception if `thorough`."""
    if not store.exists(FOLDER):
        return
    if thorough:
        for name in set(store.names(FOLDER)) - _named(store):
            store.remove(name)
        return
    # While some file is damaged, nobody knows which replies its repair will need.
    with suppress(DocmillError):
        if abs(time.time() - (store.read_json(COLLECTED) or 0)) > COLLECT_SECONDS:
            sweep(store, FOLDER, _named(store))
            store.write_json(COLLECTED, time.time())


def _name(key: str) -> str:
    return f"{FOLDER}/{key}.json"


def _named(store: Store) -> set[str]:
    import pyarrow.compute as pc

    folders = (*_STAGES, *(f"history/{stage}" for stage in _STAGES))
    files = (name for folder in folders for name in store.names(folder) if name.endswith(".parquet"))
    columns = (pc.list_flatten(store.read_table(name, ["replies"])[0]) for name in files)
    return {_name(key) for column in columns for key in column.unique().to_pylist()}
