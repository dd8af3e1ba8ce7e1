"""Lists every source. This is all that a sync with nothing to do has to do."""

import hashlib
import os
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from docmill.hashing import digest
from docmill.project import Project
from docmill.sources import Listing, Source
from docmill.sources.listing import folders_above
from docmill.store.choices import Choices


class Request(NamedTuple):
    """What the user asks for beyond an ordinary sync."""

    confirm_deletes: bool = False
    retry: bool = False
    forget: Collection[str] = ()
    """Names of sources to drop with all their files."""
    reread: Collection[str] = ()
    """Ids of files to look at again whatever their stamps say."""


@dataclass(frozen=True)
class Look:
    sources: dict[str, Source]
    listings: dict[str, Listing]
    choices: Choices

    def digest(self) -> str:
        files = hashlib.sha256()
        for name, listing in self.listings.items():
            lines = "".join([f"{file.path}\0{file.stamp}\0" for file in listing.files])
            files.update(f"{name}\0{len(listing.files)}\0{lines}".encode(errors="surrogatepass"))
            files.update(digest(self.sources[name].effective()["metadata"], listing.errors, listing.missing).encode())
        return digest(files.hexdigest(), self.choices.purged)

    def is_purged(self, source: str) -> bool:
        return bool(self.choices.purged) and any(is_under(source, name) for name in self.choices.purged)


def is_under(source: str, name: str) -> bool:
    """Whether the file is `name`, or lies in the folder `name`."""
    return source == name or source.startswith(name + "/")


def look(project: Project, choices: Choices) -> Look:
    sources = {source.name: source for source in project.sources(choices)}
    listings = {name: source.list() for name, source in sources.items()}
    own = os.path.join(project.store.location, "")
    taken: set[str] = set()
    tops = Counter([own, *(source.path.rstrip("/") + "/" for source in sources.values() if source.path)])
    nested = {top for top, count in tops.items() if count > 1}
    for top in tops:
        nested.update(each for outer in folders_above(top) if outer in tops for each in (outer, top))
    # Where one source lies within another, a file that both list belongs to the one that was named first.
    for name, source in sources.items():
        files = listings[name].files
        top = source.path.rstrip("/") + "/"
        if source.path and top in nested:
            single = source.is_local and os.path.isfile(source.path)
            places = {source.path if single else top + file.path: file for file in files}
            files[:] = [file for place, file in places.items() if place not in taken and not place.startswith(own)]
            taken.update(places)
        files.sort()
    return Look(sources, listings, choices)
