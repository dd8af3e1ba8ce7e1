"""Writes configuration.md from the config's classes and the string under each field: python docs/generate.py"""

import ast
import inspect
import json
import textwrap
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import pairwise
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic_core import to_jsonable_python

from docmill import chunkers, embedders, enrichers, readers, writers
from docmill.component import OPERATIONAL, Options
from docmill.config import Config

PAGE = Path(__file__).with_name("configuration.md")
FAMILIES: dict[str, Mapping[str, type[Options]]] = {
    "readers": readers.BUILT_IN,
    "chunker": chunkers.BUILT_IN,
    "embedder": embedders.BUILT_IN,
    "enrichers": enrichers.BUILT_IN,
    "writers": writers.BUILT_IN,
}
INTRODUCTION = """\
<!-- Written by docs/generate.py. To change a line, edit the string under its field and run that script. -->
# Configuration

Every option of `docmill.toml`, which lies in the project folder. The file and all its tables are optional.
A table in double brackets can be repeated. `use` chooses a component: one below, or [your own](extending.md).
From Python, a keyword argument replaces a table: `Corpus(".", chunker={"max_tokens": 128})`.

A changed option of a component redoes its stage and those after it; `docmill plan` says what that would cost.
An option marked † is no part of the component's fingerprint, so results that were cached under another value stay.
"""
_TYPES = {str: "text", int: "integer", float: "number", bool: "true or false", dict: "table", Any: "any value"}
_BOUNDS = {"gt": "above", "ge": "at least", "lt": "below", "le": "at most"}


def page() -> str:
    Config.model_rebuild()
    contents = " · ".join(f"[{name}](#{name})" for name in Config.model_fields)
    parts = [INTRODUCTION.rstrip(), contents]
    for name, field in Config.model_fields.items():
        parts += _section(name, field.annotation)
    return "\n\n".join(filter(None, parts)) + "\n"


def _described(kind: type, name: str) -> str:
    """The string under the field, in this class or the nearest base that has one."""
    return next((text for base in kind.__mro__ if (text := _strings(base).get(name))), "")


@cache
def _strings(kind: type) -> dict[str, str]:
    if not kind.__module__.startswith("docmill."):
        return {}
    (definition,) = ast.parse(textwrap.dedent(inspect.getsource(kind))).body
    return {
        field.target.id: " ".join(below.value.value.split())
        for field, below in pairwise(definition.body)
        if isinstance(field, ast.AnnAssign) and isinstance(below, ast.Expr) and isinstance(below.value, ast.Constant)
    }


def _section(path: str, annotation: Any) -> Iterator[str]:
    kind = _table_in(annotation)
    header = f"[[{path}]]" if get_origin(annotation) is tuple else f"[{path}]"
    yield f"{'###' if '.' in path else '##'} `{header}`"
    if path in FAMILIES:
        yield from _family(path, kind)
    else:
        yield _summary(kind)
        yield from _options(path, [(kind, name) for name in kind.model_fields])


def _family(path: str, base: type[Options]) -> Iterator[str]:
    """An option that several components inherit is shown once."""
    kinds, default = FAMILIES[path], Config.model_fields[path].default_factory
    names = (f"`{use}`{' (the default)' * (kind is default)}" for use, kind in kinds.items())
    yield f"`use` is one of: {', '.join(names)}."
    if base.model_fields:
        yield "Each of them takes:"
        yield from _options(path, [(base, name) for name in base.model_fields])
    users: dict[tuple[type, str], list[str]] = {}
    for use, kind in kinds.items():
        for name in kind.model_fields:
            owner = next(owner for owner in kind.__mro__ if name in inspect.get_annotations(owner))
            if owner not in base.__mro__:
                users.setdefault((owner, name), []).append(use)
    groups: dict[tuple[str, ...], list[tuple[type[Options], str]]] = {(use,): [] for use in kinds}
    for (_, name), uses in users.items():
        groups.setdefault(tuple(uses), []).append((kinds[uses[0]], name))
    for uses, fields in groups.items():
        if len(uses) == 1:
            yield from (f'### `use = "{uses[0]}"`', _summary(kinds[uses[0]]))
        else:
            yield f"### Also for {', '.join(f'`{use}`' for use in uses)}"
        yield from _options(path, fields)


def _options(path: str, fields: list[tuple[type[Options], str]]) -> Iterator[str]:
    rows = [_row(kind, name) for kind, name in fields]
    yield "\n".join(["| Option | Takes | Default | Meaning |", "|---|---|---|---|", *rows]) if rows else ""
    for kind, name in fields:
        if _table_in(annotation := kind.model_fields[name].annotation):
            yield from _section(f"{path}.{name}", annotation)


def _row(kind: type[Options], name: str) -> str:
    field = kind.model_fields[name]
    bounds = [
        f"{words} {limit}"
        for rule in field.metadata
        for key, words in _BOUNDS.items()
        if (limit := getattr(rule, key, None)) is not None
    ]
    if field.is_required():
        default = "required"
    else:
        value = to_jsonable_python(field.get_default(call_default_factory=True))
        default = "" if value in (None, [], {}, "") else f"`{json.dumps(value, ensure_ascii=False)}`"
    cells = (f"`{name}`{' †' * (OPERATIONAL in field.metadata)}", ", ".join([_type(field.annotation), *bounds]))
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in (*cells, default, _described(kind, name))) + " |"


def _type(annotation: Any) -> str:
    origin, inner = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _type(inner[0])
    if origin is Literal:
        return " or ".join(f"`{json.dumps(value)}`" for value in inner)
    if origin in (Union, UnionType):
        return " or ".join(dict.fromkeys(_type(each) for each in inner if each is not NoneType))
    if origin in (tuple, list, frozenset):
        return f"list ({_type(inner[0])})"
    return "table" if _table_in(annotation) else _TYPES.get(origin or annotation, "text")


def _table_in(annotation: Any) -> Any:
    if isinstance(annotation, type) and issubclass(annotation, Options):
        return annotation
    return next(filter(None, map(_table_in, get_args(annotation))), None)


def _summary(kind: type) -> str:
    return " ".join(inspect.cleandoc(kind.__doc__ or "").partition("\n\n")[0].split())


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
