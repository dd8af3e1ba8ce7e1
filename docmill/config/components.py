"""How a table of the config becomes a component, by its `use`, and back."""

import difflib
from collections.abc import Mapping
from importlib import import_module
from typing import Any

from pydantic import BeforeValidator, ValidationInfo

from docmill.component import Component


def chosen(base: type[Component], built_in: Mapping[str, type[Any]], default: str | None = None) -> BeforeValidator:
    """Makes a table into the component that its `use` names: a built-in, an entry point or `module:Class`."""

    def build(value: Any, info: ValidationInfo) -> Any:
        if not isinstance(value, dict):
            return value
        options = dict(value)
        use = str(options.pop("use", default) or "")
        kind = built_in.get(use) or _plug_in(use, f"docmill.{base.__name__.lower()}s", built_in)
        if not (isinstance(kind, type) and issubclass(kind, base)):
            raise ValueError(f"{use} is not a subclass of {base.__module__}.{base.__name__}")
        return kind.model_validate(options, context=info.context)

    return BeforeValidator(build)


def as_table(component: Component, built_in: Mapping[str, type[Any]]) -> dict[str, Any]:
    """The table that `chosen` would make this component from."""
    kind = type(component)
    use = next((name for name, known in built_in.items() if known is kind), f"{kind.__module__}:{kind.__qualname__}")
    return {"use": use, **component.model_dump(mode="json", exclude_none=True)}


def _plug_in(use: str, group: str, built_in: Mapping[str, type[Any]]) -> Any:
    from importlib.metadata import entry_points

    module, _, name = use.partition(":")
    if name:
        try:
            return getattr(import_module(module), name)
        except Exception as error:
            raise ValueError(f"{use} cannot be imported ({type(error).__name__}: {error})") from None
    installed = entry_points(group=group)
    if use in installed.names:
        return installed[use].load()
    known = [*built_in, *installed.names]
    hint = "".join(f' Did you mean "{close}"?' for close in difflib.get_close_matches(use, known, 1))
    raise ValueError(f'`use` is "{use}", but must be one of {", ".join(known)} or "module:Class".{hint}')
