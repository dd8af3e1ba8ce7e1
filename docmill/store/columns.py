"""The LanceDB table's columns: those of `vector_rows` that a hit shows, and those made for finding it."""

import unicodedata
from collections.abc import Callable
from typing import Any

import pyarrow as pa

from docmill.store.keywords import terms
from docmill.store.labels import labels

_UNUSED = ["vector", "sparse", "embedded_text", "keyword_text", "run_id"]


def indexed(rows: pa.Table) -> pa.Table:
    positions, paths = rows["position"].to_pylist(), rows["path"].to_pylist()
    # A file has its name once, so that a search of the names finds files, and weighs a word by the files that have it.
    names = [None if position else terms(path) for position, path in zip(positions, paths, strict=True)]
    added = {
        "vector": rows["vector"].cast(pa.list_(pa.float32(), len(rows["vector"][0]))),
        "terms": _each(terms, rows["keyword_text"], pa.string()),
        "name_terms": pa.array(names, pa.string()),
        "labels": _each(labels, rows["metadata"].cast(pa.string()), pa.list_(pa.int64())),
        "nfc_path": _each(_composed, rows["path"], pa.string()),
        "nfc_source": _each(_composed, rows["source"], pa.string()),
    }
    table = rows.drop_columns(_UNUSED)
    for name, column in added.items():
        table = table.append_column(name, column)
    return table


def _each(function: Callable[[str], Any], column: pa.ChunkedArray, kind: pa.DataType) -> pa.Array:
    """Calls `function` once for each distinct value."""
    distinct = column.combine_chunks().dictionary_encode()
    return pa.array(map(function, distinct.dictionary.to_pylist()), kind).take(distinct.indices)


def _composed(path: str) -> str:
    return unicodedata.normalize("NFC", path)
