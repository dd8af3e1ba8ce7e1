"""Reads the Parquet files that the index was built from."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from docmill.errors import DocmillError
from docmill.project import Project
from docmill.store.manifest import STAGES, Manifest

if TYPE_CHECKING:
    import pyarrow.dataset as ds

FIELDS = ["id", "source", "text", "start", "end", "page", "page_end", "headings", "place", "metadata"]


def rows(project: Project) -> Iterator[dict[str, Any]]:
    manifest = Manifest.read(project.store)
    if not manifest.number:
        raise DocmillError(f"There is no index in {project.folder} yet. Run: docmill sync FOLDER")
    for name in manifest.files("vector_rows"):
        with project.store.parquet(name) as file:
            for batch in file.iter_batches(1024, columns=FIELDS):
                for row in batch.to_pylist():
                    yield {**row, "metadata": json.loads(row["metadata"])}


def dataset(project: Project, stage: str) -> "ds.Dataset":
    import pyarrow.dataset as ds

    from docmill.store.schemas import SCHEMAS

    if stage not in STAGES:
        raise DocmillError(f"There is no stored stage {stage!r}. There are: {', '.join(STAGES)}.")
    paths: list[Any] = [project.store.root / name for name in project.current_files(stage)]
    if project.store.is_local:
        return ds.dataset(paths, SCHEMAS[stage])
    return ds.dataset([path.path for path in paths], SCHEMAS[stage], filesystem=paths[0].fs if paths else None)
