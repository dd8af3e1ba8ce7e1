"""Finds the file that a user means by a path or an id."""

import os
import unicodedata
from collections.abc import Iterable

from docmill.errors import DocmillError
from docmill.project import Project
from docmill.sources.listing import printable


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
