"""The one way that every record goes to and from a plain dict."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self

if TYPE_CHECKING:
    from pydantic import ConfigDict, TypeAdapter

Metadata = dict[str, Any]
_adapters: "dict[type, TypeAdapter[Any]]" = {}


class Record:
    """Base of the frozen dataclasses that docmill passes around."""

    __slots__ = ()
    __pydantic_config__: ClassVar["ConfigDict"] = {"ser_json_bytes": "base64", "val_json_bytes": "base64"}

    def to_dict(self) -> dict[str, Any]:
        """Only values that JSON can hold; bytes become base64."""
        plain: dict[str, Any] = _adapter(type(self)).dump_python(self, mode="json")
        return plain

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        record: Self = _adapter(cls).validate_python(dict(data))
        return record


def _adapter(kind: type) -> "TypeAdapter[Any]":
    from pydantic import TypeAdapter

    if kind not in _adapters:
        _adapters[kind] = TypeAdapter(kind)
    return _adapters[kind]
