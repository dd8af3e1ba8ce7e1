"""Finds the file that a user means by a path or an id."""

import os
import unicodedata
from collections.abc import Iterable

from docmill.errors import DocmillError
from docmill.project import Project
from docmill.sources.listing import printable
from docmill.store.choices import Choices


def label(project: Project, name: str) -> str:
    """`name` as hits spell it, if it is a path on this machine within a source. Else `name` itself."""
    folder, file = os.path.split(os.path.abspath(name))
    # The last part stays as it is, since a link is listed under its own name.
    places = (os.path.join(os.path.realpath(folder), file), os.path.realpath(name))
    for source in project.sources():
        for place in places if source.is_local else ():
            if place == source.path:
                return source.label(os.path.basename(place)) if os.path.isfile(place) else source.name
            if place.startswith(os.path.join(source.path, "")):
                return source.label(os.path.relpath(place, source.path).replace(os.sep, "/"))
    return printable(name).rstrip("/")


def among(project: Project, name: str, sources: Iterable[str]) -> str | None:
    """The one of `sources` that is `name`, or is at that path, or else ends with it; in either Unicode form."""
    known = list(sources)
    if name in known:
        return name
    if (local := label(project, name)) in known:
        return local
    plain = {source: unicodedata.normalize("NFC", source) for source in known}
    exact = {unicodedata.normalize("NFC", form) for form in (local, printable(name))}
    ending = "/" + unicodedata.normalize("NFC", printable(name))
    found = [s for s in known if plain[s] in exact] or [s for s in known if plain[s].endswith(ending)]
    if len(found) > 1:
        raise DocmillError(f"{name} could be {found[0]} or {found[1]}. Give more of its path.")
    return found[0] if found else None


def to_purge(project: Project, name: str) -> str:
    """The file or folder that `name` means. It may be gone from its source, or not synced yet."""
    from docmill.stages.purge import known_sources

    files = known_sources(project) | set(Choices.read(project.store).purged)
    folders = {"/".join(parts[:end]) for parts in (file.split("/") for file in files) for end in range(1, len(parts))}
    # A path that is there means itself, and never another file whose name ends the same way.
    here = label(project, name)
    inside = any(here.startswith(f"{source.name}/") or source.name == "." for source in project.sources())
    if os.path.lexists(name) and inside and here != ".":
        return here
    if found := among(project, name.rstrip("/"), files | folders):
        return found
    raise DocmillError(f"No file or folder called {name} is in any source, or ever was indexed.")
