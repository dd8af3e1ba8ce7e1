"""What a reader is, and the limits that all of them keep to."""

from abc import abstractmethod
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from docmill.component import OPERATIONAL, Component, Options
from docmill.records import ByteStream, Metadata, Parsed

if TYPE_CHECKING:
    from docmill.readers.router import Router


class Limits(Options):
    """A file past one of these is refused, with the name of the limit."""

    file_mb: int = Field(1024, gt=0)
    """Size of one file."""
    unpacked_mb: int = Field(4096, gt=0)
    """Size of all that an archive, a mail or an Office file unpacks to."""
    nesting: int = Field(8, ge=0)
    """Depth of archives and attachments within each other."""
    megapixels: int = Field(300, gt=0)
    """Size of one image."""
    seconds: float = Field(600, gt=0)
    """Time to read one file, or one run of a long file's pages."""
    memory_mb: int = Field(4096, gt=0)
    """Memory of one parsing process."""


class Reader(Component):
    """Turns a file's bytes into Markdown text with blocks. It runs in a worker process."""

    match: Annotated[tuple[str, ...], OPERATIONAL] = ()
    """Path patterns that these options apply to. With none, they apply to every file of the reader's formats."""
    metadata: Metadata = Field(default_factory=dict)
    """Extra metadata for every document."""

    @abstractmethod
    def read(self, stream: ByteStream, router: "Router") -> Parsed:
        """Raises `FileError` for a file that it cannot read. `router` has the limits and reads files within files."""
