"""Sources that are named on the command line, and remembered from then on."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import count, filterfalse
from pathlib import Path

from docmill.errors import DocmillError
from docmill.sources.listing import folders_above, ignored
from docmill.sources.source import Source


def remembered(memo: dict[str, str], project: Path) -> Source:
    """Where the project folder was moved, the documents are looked for beside it first."""
    path, near = memo["path"], memo.get("from_project")
    if near and (not near.startswith("..") or (project / near).exists()):
        path = near
    return Source(path=path, name=memo["name"]).placed(project)


def to_remember(places: Iterable[str], known: Sequence[Source], project: Path) -> Iterator[dict[str, str]]:
    """Leaves out the places that a source already covers. A relative path counts from the current folder."""
    names = {source.name for source in known}
    by_top: dict[str, list[Source]] = defaultdict(list)
    for source in known:
        by_top[_top(source)].append(source)
    for place in map(_checked, places):
        source = Source(path=place).placed(project)
        tops = (_top(source), *folders_above(_top(source)))
        if any(_covers(other, source) for top in tops for other in by_top.get(top, ())):
            continue
        first = "." if source.path == str(project) else source.name
        name = next(filterfalse(names.__contains__, (f"{source.name}-{n}" if n > 1 else first for n in count(1))))
        names.add(name)
        by_top[_top(source)].append(source)
        memo = {"name": name, "path": place}
        if source.is_local:
            # Windows has no relative path between drives.
            with suppress(ValueError):
                memo["from_project"] = os.path.relpath(place, project)
        yield memo


def _checked(place: str) -> str:
    if "://" not in place:
        if not os.path.exists(place):
            raise DocmillError(f"{place} does not exist. Name a folder, a file or a URL.")
        return os.path.abspath(place)
    if "?" in place or "@" in place.split("/")[2]:
        raise DocmillError(
            "A URL with a login or a query may hold a secret, so it is not remembered. "
            "Put it under [[sources]] in docmill.toml."
        )
    return place


def _top(source: Source) -> str:
    return source.path.replace(os.sep, "/").rstrip("/") + "/"


def _covers(outer: Source, inner: Source) -> bool:
    if inner.urls or outer.urls:
        return bool(inner.urls) and set(inner.urls) <= set(outer.urls)
    below = _top(inner).removeprefix(_top(outer)).removesuffix("/" if os.path.isfile(inner.path) else "")
    return not below or (outer.wants(below) and not any(map(ignored, below.split("/"))))
