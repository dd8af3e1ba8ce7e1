"""One source of documents, as the config or the command line names it."""

import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Self

from pydantic import Field, model_validator

from docmill.component import Options
from docmill.errors import DocmillError
from docmill.patterns import matches
from docmill.records import Metadata
from docmill.sources import local
from docmill.sources.listing import Listing, printable

if TYPE_CHECKING:
    from docmill.sources.remote import Remote


class Source(Options):
    """A folder, a file, a bucket or a list of URLs."""

    path: str = ""
    """A folder or file, from the project folder; or a URL that fsspec opens, such as `s3://bucket/prefix`."""
    urls: tuple[str, ...] = ()
    """Pages and files to fetch, instead of `path`."""
    name: str = ""
    """What stands before each file's path in hits. By default the last part of `path`, or `web`."""
    include: tuple[str, ...] = ()
    """Path patterns to read. With none, all files."""
    exclude: tuple[str, ...] = ()
    """Path patterns to leave out."""
    metadata: Metadata = Field(default_factory=dict)
    """Added to every chunk, for filters."""
    options: dict[str, Any] = Field(default_factory=dict, repr=False)
    """fsspec's options, such as `endpoint_url`."""
    options_env: dict[str, str] = Field(default_factory=dict)
    """fsspec's secret options, each with the name of the environment variable that holds it."""

    @model_validator(mode="after")
    def _has_one_place(self) -> Self:
        if bool(self.path) == bool(self.urls):
            raise ValueError("a source needs either `path` or `urls`")
        return self

    def placed(self, project: Path) -> Self:
        """This source with its default name, and a local path made absolute."""
        if self.urls or self.path.startswith(("http://", "https://")):
            return self.model_copy(update={"name": self.name or "web", "urls": self.urls or (self.path,), "path": ""})
        if "://" in self.path:
            last = self.path.partition("?")[0].rstrip("/").rpartition("/")[2].rpartition("@")[2]
            return self.model_copy(update={"name": self.name or last})
        name = self.name or printable(os.path.basename(os.path.normpath(self.path))) or "."
        path = os.path.realpath(project / os.path.expanduser(self.path))
        return self.model_copy(update={"name": name, "path": path})

    @property
    def is_local(self) -> bool:
        return bool(self.path) and "://" not in self.path

    def wants(self, path: str) -> bool:
        return (not self.include or matches(self.include, path)) and not matches(self.exclude, path)

    def label(self, path: str) -> str:
        """A file's `source` in hits."""
        alone = self.name == "." or (self.name == printable(path) and self.is_local and os.path.isfile(self.path))
        return printable(path) if alone else f"{self.name}/{printable(path)}"

    def list(self) -> Listing:
        if self.urls:
            return self._remote.look_up(self._urls)
        if not self.is_local:
            return self._remote.walk(self.path, self.wants)
        if os.path.isfile(self.path):
            return local.single(self.path)
        return local.walk(self.path, self.wants, lambda folder: matches(self.exclude, folder))

    def open(self, path: str) -> BinaryIO:
        """Raises `OSError`, with no secret in its message."""
        if self.urls:
            if path not in self._urls:
                raise FileNotFoundError("it is no longer in the list of URLs")
            return self._remote.download(self._urls[path])
        if not self.is_local:
            return self._remote.download(self.path, path)
        return open(self.path, "rb") if os.path.isfile(self.path) else local.open_file(self.path, path)

    @cached_property
    def _urls(self) -> dict[str, str]:
        from docmill.sources.remote import url_path

        return {url_path(url): url for url in self.urls if self.wants(url_path(url))}

    @cached_property
    def _remote(self) -> "Remote":
        from docmill.sources.remote import Remote

        if unset := [variable for variable in self.options_env.values() if variable not in os.environ]:
            raise DocmillError(f"The source {self.name} needs the environment variable {unset[0]}, which is not set.")
        return Remote(self.options, {option: os.environ[variable] for option, variable in self.options_env.items()})
