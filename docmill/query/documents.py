"""The files that are in the index, and the parsed text of one."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import Any, Unpack

from docmill.errors import DocmillError
from docmill.project import Project
from docmill.query.filters import FilterOptions
from docmill.query.find import among
from docmill.query.rows import scan
from docmill.query.search import on_live
from docmill.records import Parsed, Record
from docmill.store.manifest import Manifest


@dataclass(frozen=True, slots=True)
class IndexedFile(Record):
    source: str
    mime_type: str
    title: str | None
    chunks: int
    """Those that pass the filters."""


@dataclass(frozen=True)
class Found:
    """Where the rows of one file are."""

    manifest: Manifest
    shard: str
    source: str

    def rows(self, project: Project, stage: str, columns: list[str] | None = None) -> list[dict[str, Any]]:
        import pyarrow.compute as pc

        with project.store.parquet(self.manifest.shards[self.shard].files[stage]) as file:
            parts = (
                part.filter(pc.equal(part["source"], self.source)) for part in file.iter_batches(64, columns=columns)
            )
            return [row for part in parts for row in part.to_pylist()]


def documents(project: Project, **filters: Unpack[FilterOptions]) -> Iterator[IndexedFile]:
    parts = scan(project, ["source", "mime_type", "metadata"], **filters)
    files = groupby((row for part in parts for row in part.to_pylist()), itemgetter("source"))
    return (_listed(list(rows)) for _, rows in files)


def read(project: Project, source: str) -> Parsed:
    from docmill.store import parses

    (row,) = on_live(project, lambda live: locate(project, live, source).rows(project, "parsed_documents"))
    return parses.from_row(row)


def locate(project: Project, manifest: Manifest, name: str) -> Found:
    """Only a file with chunks in the live index is found, whatever else lies in its source."""
    shards: dict[str, str] = {}
    for key, shard in manifest.shards.items():
        sources = project.store.read_table(shard.files["chunks"], ["source"])[0].unique().to_pylist()
        if name in sources:
            return Found(manifest, key, name)
        shards |= dict.fromkeys(sources, key)
    if (source := among(project, name.replace("\0", "\ufffd"), shards)) is None:
        raise DocmillError(
            f"{name} is not in the index. `docmill status` lists every file, with the reason if it is left out."
        )
    return Found(manifest, shards[source], source)


def _listed(rows: list[dict[str, Any]]) -> IndexedFile:
    title = json.loads(rows[0]["metadata"]).get("title")
    return IndexedFile(rows[0]["source"], rows[0]["mime_type"], None if title is None else str(title), len(rows))
