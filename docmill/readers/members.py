"""Files within a file. Each is read by its own reader, and all of them share one file's limits."""

from collections.abc import Callable, Sequence
from copy import copy
from typing import TYPE_CHECKING

from docmill.errors import FileError
from docmill.readers.draft import Draft
from docmill.records import ByteStream, Metadata, Parsed

if TYPE_CHECKING:
    from docmill.readers.base import Reader
    from docmill.readers.router import Router


class Members:
    """Adds the members of one file to its draft. `readers` take the place of the configured ones."""

    def __init__(self, router: "Router", draft: Draft, readers: "Sequence[Reader] | None" = None) -> None:
        outer = router.container
        self._draft = draft
        self._depth: int = outer._depth + 1 if outer else 1
        self._outermost: Members = outer._outermost if outer else self
        self._unpacked = 0
        self._router = copy(router)
        self._router.container = self
        if readers is not None:
            self._router.readers = tuple(readers)
        self.failures = 0
        """How many members are documents that could not be read."""

    def reserve(self, size: int) -> None:
        """Refuses the whole container, before anything is unpacked, if `size` more bytes would pass the limit."""
        self._router.limits.check_unpacked(self._outermost._unpacked + size)
        self._outermost._unpacked += size

    def add(
        self,
        name: str,
        load: Callable[[], bytes],
        level: int = 1,
        metadata: Metadata | None = None,
        optional: bool = False,
    ) -> None:
        """Appends a member under a heading with its name."""
        draft = self._draft
        parsed = self.read(name, load, optional)
        outer, draft.place = draft.place, self._place(name)
        if parsed:
            if parsed.blocks:
                draft.section()
                draft.heading(level, name)
            draft.include(parsed, {**(metadata or {}), "member": name})
        draft.close_headings(level)
        draft.place = outer

    def read(self, name: str, load: Callable[[], bytes], optional: bool = False) -> Parsed | None:
        """One that cannot be read becomes a problem. An `optional` one may well be no document."""
        limits = self._router.limits
        try:
            if self._depth > limits.nesting:
                raise FileError(f"It lies more than {limits.nesting} files deep. Raise limits.nesting to read it.")
            return self._router.read(ByteStream(load(), None, {"path": name}))
        except FileError as error:
            self.failures += not error.skipped
            if not (optional and error.skipped):
                self._draft.problems.append(f"{self._place(name)}: {error}")
            return None

    def _place(self, name: str) -> str:
        return ", ".join(filter(None, (self._draft.place, name)))
