"""What a reader is, and the limits that all of them keep to."""

from abc import abstractmethod
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from pydantic import Field

from docmill.component import OPERATIONAL, Component, Options
from docmill.errors import FileError
from docmill.records import ByteStream, Metadata, Parsed

if TYPE_CHECKING:
    from docmill.readers.router import Router


class Limits(Options):
    """A file past one of these is refused, with the name of the limit."""

    file_mb: int = Field(default=1024, gt=0)
    """Size of one file."""
    unpacked_mb: int = Field(default=4096, gt=0)
    """Size of all that an archive, a mail or an Office file unpacks to."""
    nesting: int = Field(default=8, ge=0)
    """Depth of archives and attachments within each other."""
    megapixels: int = Field(default=300, gt=0)
    """Size of one image."""
    seconds: float = Field(default=600, gt=0)
    """Time to read one file, or one run of a long file's pages."""
    memory_mb: int = Field(default=4096, gt=0)
    """Memory of one parsing process."""

    def check_file(self, size: int) -> None:
        if size > self.file_mb << 20:
            raise FileError(f"It is larger than {self.file_mb} MB. Raise limits.file_mb to read it.")

    def check_unpacked(self, size: int) -> None:
        if size > self.unpacked_mb << 20:
            raise FileError(f"It unpacks to more than {self.unpacked_mb} MB. Raise limits.unpacked_mb to read it.")


class Reader(Component):
    """Turns a file's bytes into Markdown text with blocks. It runs in a worker process."""

    formats: ClassVar[tuple[str, ...]] = ()
    """The MIME types that your own reader knows. With none, it takes every file that `match` names."""
    member_types: ClassVar[tuple[str, ...]] = ()
    """How the MIME types begin of the files within a file that it hands to other readers, whose options then count."""

    match: Annotated[tuple[str, ...], OPERATIONAL] = ()
    """Path patterns that these options apply to. With none, they apply to every file of the reader's formats."""
    metadata: Metadata = Field(default_factory=dict)
    """Extra metadata for every document."""

    @abstractmethod
    def read(self, stream: ByteStream, router: "Router") -> Parsed:
        """Raises `FileError` for a file that it cannot read. `router` has the limits and reads files within files."""


class PartedReader(Reader):
    """A reader whose long files are spread over all workers. Parts and their results must pickle."""

    @abstractmethod
    def split(self, stream: ByteStream, router: "Router") -> list[Any]:
        """The parts of the file, such as runs of pages. A short file is one part."""

    @abstractmethod
    def read_part(self, stream: ByteStream, part: Any, router: "Router") -> Any: ...

    @abstractmethod
    def join(self, stream: ByteStream, results: list[Any], router: "Router") -> Parsed:
        """Makes one text of the parts' results, which come in the order of the parts."""

    def read(self, stream: ByteStream, router: "Router") -> Parsed:
        return self.join(stream, [self.read_part(stream, part, router) for part in self.split(stream, router)], router)
