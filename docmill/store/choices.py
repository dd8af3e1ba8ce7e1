"""What the user decided on the command line, kept for later syncs."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

from docmill.store.files import Store

NAME = "choices.json"


@dataclass(frozen=True)
class Choices:
    sources: list[dict[str, str]] = field(default_factory=list)
    """Each has a `name` and a `path`; a local one also its path `from_project`, in case both are moved."""
    purged: list[str] = field(default_factory=list)
    """Files and folders, as hits name them, that no sync may index."""
    purged_content: list[dict[str, Any]] = field(default_factory=list)
    """The `size` and `hash` of what was purged under each `name`, so that a move does not bring it back."""
    paused: bool = False
    """Set by a rollback, so that no scheduled sync undoes it."""

    @classmethod
    def read(cls, store: Store) -> "Choices":
        return cls(**(store.read_json(NAME) or {}))

    def admitting(self, name: str) -> "Choices":
        """With a purge undone."""
        content = [each for each in self.purged_content if each["name"] != name]
        return replace(self, purged=[other for other in self.purged if other != name], purged_content=content)

    def write(self, store: Store) -> None:
        store.write_json(NAME, asdict(self))
