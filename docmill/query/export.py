"""The index's chunks as dicts, as a file in one of four formats, or as an Arrow dataset."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, TypedDict, Unpack, get_args

from pydantic_core import to_json

from docmill.errors import DocmillError
from docmill.formatter import Formatter, Mode
from docmill.project import Project
from docmill.query.filters import FilterOptions
from docmill.query.rows import PLACE, as_dicts, scan, with_place
from docmill.store.manifest import STAGES

if TYPE_CHECKING:
    import pyarrow as pa
    import pyarrow.dataset as ds

FORMATS = ("jsonl", "parquet", "haystack", "text")
FIELDS = ("id", "text", *PLACE, "metadata")
_VECTORS = ("vector", "sparse")
_ONLY_FOR = {"vectors": ["jsonl"], "markers": ["text"], "mode": ["text"], "append": ["jsonl", "haystack", "text"]}
# JSON allows these within a string, but readers take some for the end of a line, and terminals obey the others.
_ESCAPED = re.compile("[\x7f-\x9f\u2028\u2029]")


class ExportOptions(TypedDict, total=False):
    path: str | Sequence[str] | None
    where: Mapping[str, Any] | None
    type: str | Sequence[str] | None
    """The filter that is elsewhere called `format`."""
    vectors: bool
    """Add `vector` and `sparse` to JSON Lines. Parquet and Haystack always have them."""
    markers: bool
    """Put a line such as `### Doc: 0, pages:[1,2]` before each chunk of text."""
    mode: Mode | None
    """The metadata that stands before each chunk of text. By default none."""
    append: bool
    """Add to the file instead of replacing it."""


def rows(project: Project, **filters: Unpack[FilterOptions]) -> Iterator[dict[str, Any]]:
    return (row for part in scan(project, FIELDS, **filters) for row in as_dicts(part))


def export(
    project: Project, out: str | os.PathLike[str] | BinaryIO, format: str = "jsonl", **options: Unpack[ExportOptions]
) -> int:
    _check(format, options)
    filters: FilterOptions = {"path": options.get("path"), "format": options.get("type"), "where": options.get("where")}
    columns = _columns(format, options)
    parts = scan(project, columns, **filters)
    with _opened(out, options.get("append", False)) as file:
        if format == "parquet":
            return _parquet(parts, file)
        count = 0
        for part in parts:
            if format == "text":
                file.write(_text(part, count, project.config.formatter, options).encode())
            else:
                file.writelines(f"{line}\n".encode() for line in map(_LINES[format], as_dicts(part)))
            count += part.num_rows
        return count


def dataset(project: Project, stage: str) -> "ds.Dataset":
    import pyarrow.dataset as ds

    from docmill.store.schemas import SCHEMAS

    if stage not in STAGES:
        raise DocmillError(f"There is no stored stage {stage!r}. There are: {', '.join(STAGES)}.")
    paths: list[Any] = [project.store.root / name for name in project.current_files(stage)]
    if project.store.is_local:
        return ds.dataset(paths, SCHEMAS[stage])
    return ds.dataset([path.path for path in paths], SCHEMAS[stage], filesystem=paths[0].fs if paths else None)


def _check(format: str, options: Mapping[str, Any]) -> None:
    if format not in FORMATS:
        raise DocmillError(f"There is no export format {format!r}. There are: {', '.join(FORMATS)}.")
    for name, value in options.items():
        if name not in ExportOptions.__annotations__:
            raise DocmillError(f"There is no option `{name}`. There are: {', '.join(ExportOptions.__annotations__)}.")
        if value and format not in _ONLY_FOR.get(name, FORMATS):
            raise DocmillError(f"`{name}` applies to {' and '.join(_ONLY_FOR[name])}, not to the format {format}.")
    if (mode := options.get("mode")) and mode not in get_args(Mode):
        raise DocmillError(f"There is no export mode {mode!r}. There are: {', '.join(get_args(Mode))}.")


def _columns(format: str, options: ExportOptions) -> Sequence[str]:
    from docmill.store.schemas import SCHEMAS

    if format == "parquet":
        return list(SCHEMAS["vector_rows"].names)
    if format == "text":
        shown = {"none": ["text"], "embed": ["embedded_text"]}.get(options.get("mode") or "none")
        return [*(shown or ("text", "path", "metadata")), *(("page", "page_end") if options.get("markers") else ())]
    return (*FIELDS, *_VECTORS) if format == "haystack" or options.get("vectors") else FIELDS


def _json(row: dict[str, Any]) -> str:
    # The standard library takes several times as long to write a vector.
    line = to_json(row).decode()
    if line.isascii() and "\x7f" not in line:
        return line
    return _ESCAPED.sub(lambda match: f"\\u{ord(match[0]):04x}", line)


def _haystack(row: dict[str, Any]) -> str:
    vectors = {"embedding": row["vector"], "sparse_embedding": row["sparse"]}
    return _json({"id": row["id"], "content": row["text"], "meta": with_place(row), **vectors})


_LINES = {"jsonl": _json, "haystack": _haystack}


def _text(part: "pa.Table", first: int, formatter: Formatter, options: ExportOptions) -> str:
    texts: list[Any]
    if (mode := options.get("mode")) in ("all", "inference"):
        texts = [formatter.for_path(row["path"]).render(row["text"], row["metadata"], mode) for row in as_dicts(part)]
    else:
        texts = part[0].to_pylist()
    if options.get("markers"):
        pages = zip(texts, part["page"].to_pylist(), part["page_end"].to_pylist(), strict=True)
        texts = [
            f"### Doc: {number}{f', pages:[{page},{last}]' if page else ''}\n{text}"
            for number, (text, page, last) in enumerate(pages, first)
        ]
    return "\n\n".join([*texts, ""])


def _parquet(parts: Iterable["pa.Table"], file: BinaryIO) -> int:
    import pyarrow.parquet as pq

    from docmill.store.schemas import SCHEMAS

    schema, count = SCHEMAS["vector_rows"], 0
    with pq.ParquetWriter(file, schema, compression="zstd", use_dictionary=False) as writer:
        for part in parts:
            if part.num_rows:
                writer.write_table(part.cast(schema))
                count += part.num_rows
    return count


@contextmanager
def _opened(out: str | os.PathLike[str] | BinaryIO, append: bool) -> Iterator[BinaryIO]:
    """An export that fails leaves the file as it was."""
    if not isinstance(out, str | os.PathLike):
        yield out
    elif os.path.exists(out) and not os.path.isfile(out):
        # A pipe or a device can be neither replaced nor cut back.
        with open(out, "wb") as file:
            yield file
    elif append and os.path.exists(out):
        with _appending(out) as file:
            yield file
    else:
        with _replacing(Path(os.path.realpath(out))) as draft:
            yield draft


@contextmanager
def _appending(target: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    before = os.path.getsize(target)
    try:
        with open(target, "a+b") as file:
            file.seek(max(before - 1, 0))
            # Editors often leave the last line open, and the first new one would become part of it.
            if file.read(1) not in (b"", b"\n"):
                file.write(b"\n")
            yield file
    except BaseException:
        os.truncate(target, before)
        raise


@contextmanager
def _replacing(target: Path) -> Iterator[BinaryIO]:
    if not target.parent.is_dir():
        raise DocmillError(f"The folder {target.parent} does not exist.")
    draft = target.with_name(f".export.{os.urandom(4).hex()}.tmp")
    try:
        with draft.open("wb") as file:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            yield file
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
