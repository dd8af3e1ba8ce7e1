"""Streams the Parquet rows that the live index was built from."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Unpack

from docmill.errors import DocmillError
from docmill.project import Project
from docmill.query.filters import Filter, FilterOptions, filtered
from docmill.records import Metadata
from docmill.store.manifest import Manifest

if TYPE_CHECKING:
    import pyarrow as pa

PLACE = ("source", "start", "end", "page", "page_end", "headings", "place")
_BATCH = 1024


def live(project: Project) -> Manifest:
    manifest = Manifest.read(project.store)
    if not manifest.number:
        raise DocmillError(f"There is no index in {project.folder} yet. Run: docmill sync FOLDER")
    return manifest


def scan(project: Project, columns: Sequence[str], **filters: Unpack[FilterOptions]) -> Iterator["pa.Table"]:
    """The rows of `vector_rows` that pass, a few at a time. A file's rows come together and in order."""
    # Not a generator itself, so that a wrong filter or a missing index is refused before any output is opened.
    Filter.of(filters)
    manifest = live(project)
    needed = [*columns, *(("source", "path", "mime_type", "metadata") if any(filters.values()) else ())]
    parts = (part for shard in manifest.shards for part in _shard(project, manifest, shard, sorted(set(needed))))
    return (filtered(part, **filters).select(columns) for part in parts)


def as_dicts(rows: "pa.Table") -> list[dict[str, Any]]:
    return [{**row, "metadata": json.loads(row["metadata"])} for row in rows.to_pylist()]


def with_place(hit: Mapping[str, Any]) -> Metadata:
    """One dict for frameworks that know only text and metadata. A document's own `page` moves to `metadata_page`."""
    own = {
        (f"metadata_{key}" if key in PLACE and value != hit[key] else key): value
        for key, value in hit["metadata"].items()
    }
    return {**own, **{key: hit[key] for key in PLACE}}


def _shard(project: Project, manifest: Manifest, shard: str, columns: list[str]) -> Iterator["pa.Table"]:
    import pyarrow as pa

    name = manifest.shards[shard].files["vector_rows"]
    if not project.store.exists(name):
        # A sync has replaced the file since the scan began. Its successor will do, if the rows are of one kind.
        newer = live(project)
        if newer.recipes != manifest.recipes:
            raise DocmillError("The index was rebuilt with other options while it was being read. Try again.")
        if shard not in newer.shards:
            return
        if not project.store.exists(name := newer.shards[shard].files["vector_rows"]):
            raise DocmillError(f"{project.store.url(name)} is gone. Run: docmill sync")
    with project.store.parquet(name) as file:
        for batch in file.iter_batches(_BATCH, columns=columns):
            yield pa.Table.from_batches([batch])
