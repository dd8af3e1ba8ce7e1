"""Filters by path, format and metadata, with one meaning for the index and for Parquet rows."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, Self, TypedDict, Unpack

from docmill.errors import DocmillError
from docmill.patterns import as_regex, matches
from docmill.readers import mime
from docmill.sources.listing import printable
from docmill.store.labels import label, labels

if TYPE_CHECKING:
    import pyarrow as pa


class FilterOptions(TypedDict, total=False):
    """A row has to pass each filter that is given. Of several values for one filter or key, any will do."""

    path: str | Sequence[str] | None
    """Patterns as in `.gitignore`, for a file's path with or without its source's name."""
    format: str | Sequence[str] | None
    """Suffixes such as `pdf`, or MIME types."""
    where: Mapping[str, Any] | None
    """Metadata keys and their values. A value in a list matches too."""


@dataclass(frozen=True)
class Filter:
    paths: tuple[str, ...]
    suffixes: tuple[str, ...]
    mime_types: tuple[str, ...]
    labels: tuple[frozenset[int], ...]

    @classmethod
    def of(cls, options: FilterOptions) -> Self:
        if unknown := options.keys() - FilterOptions.__annotations__:
            raise DocmillError(f"There is no option `{min(unknown)}`. The filters are: path, format, where.")
        formats = [name.lower().removeprefix(".") for name in _texts(options.get("format"))]
        if bad := [name for name in formats if not re.fullmatch(r"[\w.+-]+(/[\w.+-]+)?", name)]:
            raise DocmillError(f"{bad[0]!r} is no format. Give a suffix such as pdf, or a MIME type.")
        # All programming languages share one type, so only the suffix tells them apart.
        by_suffix = {mime.by_name(f".{name}") for name in formats} - {mime.SOURCE_CODE}
        where = options.get("where") or {}
        if not isinstance(where, Mapping):
            raise DocmillError(f'`where` is {where!r}, but takes keys and values, as in {{"author": "Ada"}}.')
        return cls(
            paths=_texts(options.get("path")),
            suffixes=tuple(name for name in formats if "/" not in name),
            mime_types=(*(name for name in formats if "/" in name), *sorted(filter(None, by_suffix))),
            labels=tuple(frozenset(label(key, value) for value in _values(key, where[key])) for key in where),
        )

    def sql(self) -> list[str]:
        """Conditions on the LanceDB table. Its typed expressions have neither patterns nor lists."""
        found = [f"array_has_any(labels, {sorted(wanted)})" if wanted else "false" for wanted in self.labels]
        if self.paths:
            regex = "|".join(map(as_regex, self.paths))
            found.append(f"({_like('nfc_path', regex)} OR {_like('nfc_source', regex)})")
        if self.suffixes or self.mime_types:
            formats = [_like("mime_type", re.escape(name)) for name in self.mime_types]
            formats += [_like("path", rf".*\.{re.escape(suffix)}") for suffix in self.suffixes]
            found.append(f"({' OR '.join(formats)})")
        return found

    def has_path(self, source: str, path: str) -> bool:
        return matches(self.paths, path) or matches(self.paths, source)

    def has_format(self, path: str, mime_type: str | None) -> bool:
        return mime_type in self.mime_types or path.lower().endswith(tuple(f".{suffix}" for suffix in self.suffixes))

    def has_metadata(self, *objects: str | None) -> bool:
        present = {found for metadata in objects for found in labels(metadata or "{}")}
        return all(wanted & present for wanted in self.labels)


def filtered(rows: "pa.Table", **options: Unpack[FilterOptions]) -> "pa.Table":
    """The rows of any stage that pass. Path and format need `source`, `path` and `mime_type`; `where` `metadata`."""
    wanted = Filter.of(options)
    if wanted.paths:
        rows = _passing(rows, ["source", "path"], wanted.has_path)
    if wanted.suffixes or wanted.mime_types:
        rows = _passing(rows, ["path", "mime_type"], wanted.has_format)
    if wanted.labels:
        columns = [name for name in ("metadata", "source_metadata") if name in rows.column_names]
        rows = _passing(rows, columns, wanted.has_metadata)
    return rows


def _passing(rows: "pa.Table", columns: list[str], test: Callable[..., bool]) -> "pa.Table":
    import pyarrow as pa

    return rows.filter(pa.array(map(cache(test), *(rows[name].to_pylist() for name in columns)), pa.bool_()))


def _like(column: str, regex: str) -> str:
    # As the regex's own escapes, quotes and control characters mean nothing to SQL.
    escaped = re.sub(r"['\x00-\x1f]", lambda found: f"\\x{ord(found[0]):02x}", regex)
    return f"regexp_like({column}, '(?is)^(?:{escaped})$')"


def _texts(given: str | Sequence[str] | None) -> tuple[str, ...]:
    several = given if isinstance(given, list | tuple | set) else () if given is None else (given,)
    return tuple(printable(str(text)) for text in several)


def _values(key: str, given: object) -> Iterable[object]:
    if isinstance(given, Mapping):
        raise DocmillError(f'`where` has an object for {key!r}. Give a value or a list; an inner key is "{key}.inner".')
    return given if isinstance(given, list | tuple | set) else (given,)
