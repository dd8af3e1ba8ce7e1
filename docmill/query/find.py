"""Finds the file that a user means by a path or an id."""

import os
import unicodedata
from collections.abc import Iterable

from docmill.errors import DocmillError
from docmill.project import Project
from docmill.sources.listing import folders_above, printable
from docmill.sources.remote import url_path
from docmill.store.choices import Choices


def labels(project: Project, name: str) -> list[str]:
    """How hits could spell a path on this machine, or a URL: once for each source that it lies in, innermost first."""
    folder, file = os.path.split(os.path.abspath(name))
    # The last part stays as it is, since a link is listed under its own name.
    places = (os.path.join(os.path.realpath(folder), file), os.path.realpath(name))
    found = []
    for source in sorted(project.sources(), key=lambda source: -len(source.path)):
        if name in source.urls:
            found.append(source.label(url_path(name)))
        for place in (places if source.is_local else (name.rstrip("/"),)) if source.path else ():
            top = source.path.rstrip("/")
            if place == top:
                found.append(source.label(os.path.basename(place)) if os.path.isfile(place) else source.name)
            elif place.startswith((top + "/", top + os.sep)):
                found.append(source.label(place[len(top) + 1 :].replace(os.sep, "/")))
            else:
                continue
            break
    return found


def label(project: Project, name: str) -> str:
    return next(iter(labels(project, name)), printable(name).rstrip("/"))


def among(project: Project, name: str, sources: Iterable[str]) -> str | None:
    """The one of `sources` that is `name`, or is at that path, or else ends with it; in either Unicode form."""
    known = list(sources)
    if name in known:
        return name
    places = labels(project, name)
    if spelled := [place for place in places if place in known]:
        return spelled[0]
    plain = {source: unicodedata.normalize("NFC", source) for source in known}
    exact = {unicodedata.normalize("NFC", form) for form in (*places, printable(name))}
    ending = "/" + unicodedata.normalize("NFC", printable(name))
    found = [s for s in known if plain[s] in exact] or [s for s in known if plain[s].endswith(ending)]
    if len(found) > 1:
        raise DocmillError(f"{name} could be {found[0]} or {found[1]}. Give more of its path.")
    return found[0] if found else None


def to_purge(project: Project, name: str) -> list[str]:
    """The files and folders that `name` means. It may be gone from its source, or not synced yet."""
    from docmill.stages.purge import known_sources

    files = known_sources(project) | set(Choices.read(project.store).purged)
    known = files | {folder.rstrip("/") for file in files for folder in folders_above(file)}
    # A path that is there means itself, and never another file whose name ends the same way.
    if os.path.lexists(name):
        top = os.path.join(os.path.realpath(name), "")
        beneath = [labels(project, source.path)[0] for source in project.sources() if source.path.startswith(top)]
        places = [*labels(project, name), *beneath]
        if "." in places:
            raise DocmillError(f"{name} holds the whole project. To erase all of it, delete {project.store.location}.")
        if places:
            return [place for place in places if place in known] or places
    if found := among(project, name if "://" in name else name.rstrip("/"), known):
        return [found]
    raise DocmillError(f"No file or folder called {name} is in any source, or ever was indexed.")
