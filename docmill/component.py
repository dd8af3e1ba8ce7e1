"""What readers, chunkers, enrichers, embedders and writers share: options, a version and a fingerprint."""

from functools import cache
from typing import Any, ClassVar, Final

from pydantic import BaseModel, ConfigDict, model_validator

from docmill.hashing import digest

OPERATIONAL: Final = "operational"
"""Marks an option that cannot change the output, as in `workers: Annotated[int, OPERATIONAL]`. It redoes nothing."""


class Options(BaseModel):
    """A table of `docmill.toml`. Each field is one option, and the string under it is its documentation."""

    # Validators are built on first use, so a sync with nothing to do pays only for those it needs.
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _knows_each_option(cls, options: Any) -> Any:
        if isinstance(options, dict) and (unknown := [key for key in options if key not in cls.model_fields]):
            from difflib import get_close_matches

            close = get_close_matches(str(unknown[0]), cls.model_fields, 1)
            hint = f"Did you mean `{close[0]}`?" if close else f"There are: {', '.join(cls.model_fields) or 'none'}."
            raise ValueError(f"there is no option `{unknown[0]}`. {hint}")
        return options

    def effective(self) -> dict[str, Any]:
        """The options that shape the output. Unset ones are left out, so adding an option redoes nothing."""
        operational = {name for name, field in type(self).model_fields.items() if OPERATIONAL in field.metadata}
        return self.model_dump(mode="json", exclude=operational, exclude_none=True)


class Component(Options):
    """One replaceable step of the pipeline."""

    version: ClassVar[str] = "1"
    """Change it when the same input and options give another output: the stage then runs again."""

    libraries: ClassVar[tuple[str, ...]] = ()
    """Installed packages whose upgrade can change the output."""

    def recipe(self) -> dict[str, Any]:
        """All that decides the output, apart from the input. `plan` and `lineage` show it."""
        kind = type(self)
        # Built-in classes go by their bare name, so that moving one between files redoes nothing.
        module = "" if kind.__module__.startswith("docmill.") else f"{kind.__module__}:"
        return {
            "component": module + kind.__qualname__,
            "version": self.version,
            "libraries": {name: installed_version(name) for name in self.libraries},
            "options": self.effective(),
        }

    def fingerprint(self) -> str:
        return digest(self.recipe())


@cache
def installed_version(package: str) -> str:
    from importlib.metadata import version

    return version(package)
