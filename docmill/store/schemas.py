"""The columns of every stored table. Users query these files, so each column says what it holds."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

import pyarrow as pa

to_json = json.JSONEncoder(ensure_ascii=False, sort_keys=True, allow_nan=False).encode


def _column(name: str, kind: pa.DataType, description: str) -> pa.Field:
    return pa.field(name, kind, metadata={"description": description})


_TEXT, _TEXTS, _INT = pa.string(), pa.list_(pa.string()), pa.int64()
_FILE = [
    _column("file_id", _TEXT, "Hash of the source's name and the file's path."),
    _column("source", _TEXT, "The source's name, then the file's path under it."),
    _column("path", _TEXT, "The file's path under its source."),
    _column("fingerprint", _TEXT, "Hash of all that decided this file's rows. The stage skips a file while it holds."),
    _column("run_id", _TEXT, "The Dagster run that made this file's rows."),
]
_CONTENT = [
    _column("mime_type", _TEXT, "The format, told by content and then by name."),
    _column("content_hash", _TEXT, "SHA-256 of the file's bytes."),
    _column("source_metadata", pa.json_(), "The metadata of the file's source."),
]
_OUTCOME = [
    _column("error", _TEXT, "Why the file could not be read, or was skipped."),
    _column("skipped", pa.bool_(), "The file is no document, so its `error` is no failure."),
]
_REPLIES = _column("replies", _TEXTS, "Keys of the saved LLM replies that this row was made from.")
_BLOCK = pa.struct(
    {
        "kind": _TEXT,
        "start": _INT,
        "end": _INT,
        "headings": _TEXTS,
        "page": _INT,
        "box": pa.list_(pa.float64()),
        "place": _TEXT,
        "continues": pa.bool_(),
    }
)
PARSE = pa.schema(
    [
        _column("parse_key", _TEXT, "Hash of the bytes and the reader; the same key is never parsed twice."),
        _column("text", _TEXT, "The file as Markdown. With an `error`, its last good version, if any."),
        _column("blocks", pa.list_(_BLOCK), "Headings, paragraphs, tables and so on, as spans of `text`."),
        _column("sections", pa.list_(pa.struct({"start": _INT, "end": _INT, "metadata": _TEXT})), "Its documents."),
        _column("metadata", pa.json_(), "What the file says of itself, such as its title."),
        _column("pages", _INT, "Number of pages."),
        _column("unread_pages", pa.list_(_INT), "Pages that could not be read."),
        _column("problems", _TEXTS, "What is missing from `text`, and why."),
        *_OUTCOME,
        _REPLIES,
    ]
)
_PASSAGE = [
    _column("id", _TEXT, "Hash of `file_id` and `position`."),
    *_FILE,
    _column("mime_type", _TEXT, "The file's format."),
    _column("position", _INT, "The chunk's number in its file, from 0."),
    _column("text", _TEXT, "The parsed text's [start:end]."),
    _column("start", _INT, "First character in the parsed text."),
    _column("end", _INT, "Character after the last."),
    _column("page", _INT, "First page, from 1."),
    _column("page_end", _INT, "Last page."),
    _column("headings", _TEXTS, "The headings above it, outermost first."),
    _column("place", _TEXT, "Where it is, for people."),
    _column("metadata", pa.json_(), "From the source, the reader, the chunker and the enrichers."),
]
_TEXTS_TO_INDEX = [
    _column("embedded_text", _TEXT, "Exactly what the embedder gets."),
    _column("keyword_text", _TEXT, "What keyword search sees."),
]
VECTOR = pa.schema(
    [
        _column("vector_key", _TEXT, "Hash of the embedder and `embedded_text`; the same key is never embedded twice."),
        _column("vector", pa.list_(pa.float32()), "The embedding, of unit length."),
    ]
)
_SPARSE = pa.struct({"indices": pa.list_(pa.uint32()), "values": pa.list_(pa.float32())})

SCHEMAS = {
    "raw_files": pa.schema(
        [
            *_FILE,
            _column("source_name", _TEXT, "The name of the file's source."),
            _column("version", _TEXT, "Names the listing that first saw the file as it is now."),
            _column("size", _INT, "Bytes."),
            _column("modified", pa.timestamp("us", "UTC"), "When the source says that it last changed."),
            *_CONTENT,
            *_OUTCOME,
        ]
    ),
    "parsed_documents": pa.schema([*_FILE, *_CONTENT, *PARSE]),
    "chunks": pa.schema([*_PASSAGE, _column("plain", _TEXT, "The text without markup, behind its headings.")]),
    "enriched_chunks": pa.schema(
        [*_PASSAGE, *_TEXTS_TO_INDEX, _column("error", _TEXT, "Why an enricher failed."), _REPLIES]
    ),
    "vector_rows": pa.schema(
        [*_PASSAGE, *_TEXTS_TO_INDEX, *VECTOR, _column("sparse", _SPARSE, "Term frequencies, when switched on.")]
    ),
}


def from_rows(rows: Iterable[Mapping[str, Any]], schema: pa.Schema) -> pa.Table:
    """A key that a row lacks is null; JSON columns take JSON text."""
    rows = list(rows)
    return from_columns({name: [row.get(name) for row in rows] for name in schema.names}, schema)


def from_columns(columns: Mapping[str, Any], schema: pa.Schema) -> pa.Table:
    """Each column is a list or an Arrow array."""
    arrays = (
        pa.array(values, field.type) if isinstance(values := columns[field.name], list) else values.cast(field.type)
        for field in schema
    )
    return pa.Table.from_arrays(list(arrays), schema=schema)


def with_columns(table: pa.Table, schema: pa.Schema, **columns: Any) -> pa.Table:
    """The next stage's rows: `columns`, and the rest of `schema` as `table` has it."""
    return from_columns({**dict(zip(table.column_names, table.columns, strict=True)), **columns}, schema)


def where(table: pa.Table, column: str, values: Iterable[str], keep: bool = True) -> pa.Table:
    """The rows whose `column` is one of `values`; without `keep`, the others."""
    import pyarrow.compute as pc

    found = pc.is_in(table[column], pa.array(list(values), _TEXT))
    return table.filter(found if keep else pc.invert(found))
