"""Checks replies against the JSON Schema of `extract`."""

from typing import Any

from jsonschema import Draft202012Validator, SchemaError
from jsonschema.exceptions import best_match
from jsonschema.validators import validator_for
from referencing import Registry
from referencing.exceptions import Unresolvable

from docmill.errors import DocmillError


def check(schema: dict[str, Any]) -> None:
    try:
        validator_for(schema, Draft202012Validator).check_schema(schema)
    except SchemaError as error:
        raise ValueError(f"`json_schema` is not a JSON Schema: {error.message}") from None
    if schema.get("type", "object") != "object":
        raise ValueError("`json_schema` must describe an object, since its keys become metadata")


def violation(schema: dict[str, Any], value: Any) -> str:
    """What is most wrong with `value`, or nothing."""
    # With an empty registry a `$ref` to a URL is refused. By default it would be fetched.
    validator = validator_for(schema, Draft202012Validator)(schema, registry=Registry())
    try:
        error = best_match(validator.iter_errors(value))
    except Unresolvable as unresolved:
        raise DocmillError(f"`json_schema` refers to {unresolved.ref}, which is not in it. Put it there.") from None
    return f"{error.json_path}: {error.message[:200]}." if error else ""
