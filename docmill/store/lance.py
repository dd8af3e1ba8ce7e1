"""Imports LanceDB quietly, and in about half of the usual time."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import pydantic

from docmill.once import once


@once
def library() -> Any:
    os.environ.setdefault("LANCEDB_LOG", "error")
    os.environ.setdefault("LANCE_LOG", "error")
    # LanceDB imports this generated REST client, which builds a thousand validators that a table has no use for.
    with _validators_deferred(), suppress(ImportError):
        import lance_namespace  # noqa: F401
    import lancedb

    return lancedb


@contextmanager
def _validators_deferred() -> Iterator[None]:
    """What is defined meanwhile works as ever, but builds its validator when it is first called."""
    eager = pydantic.validate_call
    pydantic.validate_call = partial(eager, config={"defer_build": True})  # type: ignore[assignment]
    pydantic.BaseModel.model_config["defer_build"] = True
    try:
        yield
    finally:
        pydantic.validate_call = eager
        del pydantic.BaseModel.model_config["defer_build"]
