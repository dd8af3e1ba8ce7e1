"""Sources that are named on the command line, and remembered from then on."""

import os
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

from docmill.errors import DocmillError
from docmill.sources.listing import ignored
from docmill.sources.source import Source


def remembered(memo: dict[str, str], project: Path) -> Source:
    """Where the project folder was moved, the documents are looked for beside it first."""
    path, near = memo["path"], memo.get("from_project")
    if near and (not near.startswith("..") or (project / near).exists()):
        path = near
    return Source(path=path, name=memo["name"]).placed(project)


def to_remember(place: str, known: Sequence[Source], project: Path) -> dict[str, str] | None:
    """None where a known source already covers `place`. A relative path counts from the current folder."""
    if "://" in place:
        if "?" in place or "@" in place.split("/")[2]:
            raise DocmillError(
                "A URL with a login or a query may hold a secret, so it is not remembered. "
                "Put it under [[sources]] in docmill.toml."
            )
    elif not os.path.exists(place):
        raise DocmillError(f"{place} does not exist. Name a folder, a file or a URL.")
    else:
        place = os.path.abspath(place)
    source = Source(path=place).placed(project)
    if any(_covers(other, source) for other in known):
        return None
    first = "." if source.path == str(project) else source.name
    names = (first if number == 1 else f"{source.name}-{number}" for number in count(1))
    memo = {"name": next(name for name in names if name not in {other.name for other in known}), "path": place}
    if source.is_local:
        # Windows has no relative path between drives.
        with suppress(ValueError):
            memo["from_project"] = os.path.relpath(place, project)
    return memo


def _covers(outer: Source, inner: Source) -> bool:
    if inner.urls or outer.urls:
        return bool(inner.urls) and set(inner.urls) <= set(outer.urls)
    top, path = (source.path.replace(os.sep, "/").rstrip("/") + "/" for source in (outer, inner))
    if not path.startswith(top):
        return False
    below = path.removeprefix(top).removesuffix("/" if os.path.isfile(inner.path) else "")
    return not below or (outer.wants(below) and not any(map(ignored, below.split("/"))))
