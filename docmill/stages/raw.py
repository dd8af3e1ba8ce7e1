"""`raw_files`: a record of each file, with its format and the hash of its content."""

from typing import Any

import pyarrow as pa

from docmill.errors import FileError
from docmill.hashing import digest, file_hash
from docmill.readers.formats import detect
from docmill.sources.listing import printable
from docmill.sources.threads import for_each
from docmill.stages.task import Task, unopened
from docmill.store.schemas import from_rows


def record(task: Task) -> pa.Table:
    project = task.pipeline.project
    limits, version = project.config.limits, project.recipes["raw_files"]["version"]
    limit = limits.file_mb * 2**20
    fingerprints = {
        file_id: digest(file_id, entry.version, version, entry.size > limit and limit)
        for file_id, entry in task.files.items()
    }
    todo = task.reuse(fingerprints)
    task.pipeline.downloads.clear()

    def described(file_id: str) -> dict[str, Any]:
        entry = task.files[file_id]
        row = {
            "file_id": file_id,
            "source": entry.source,
            "path": printable(entry.path),
            "fingerprint": fingerprints[file_id],
            "source_name": entry.source_name,
            "version": entry.version,
            "size": entry.size,
            "modified": entry.modified_ns // 1000,
            "source_metadata": entry.metadata,
            "skipped": False,
        }
        try:
            if entry.skipped:
                raise FileError(f"It is {entry.skipped}.", skipped=True)
            source = task.pipeline.sources.get(entry.source_name)
            # A large local file may be a video, which is skipped and no failure; a remote one is not worth fetching.
            if source and not source.is_local:
                limits.check_file(entry.size)
            with task.open(entry) as file:
                row["mime_type"] = mime_type = detect(entry.path, file)
                if entry.size > limit:
                    project.router.reader_for(entry.path, mime_type)
                    limits.check_file(entry.size)
                file.seek(0)
                row["content_hash"] = file_hash(file)
        except FileError as error:
            row |= {"error": error.reason, "skipped": error.skipped}
        except OSError as error:
            row["error"] = unopened(error)
        return row

    task.advance(more=len(todo))
    rows, size = [], sum(task.files[file_id].size for file_id in todo)
    for row in for_each(described, todo, size, task.pipeline.sources.values()):
        rows.append(row)
        task.advance(1)
    task.errors.update({row["file_id"]: row["error"] for row in rows if "error" in row and not row["skipped"]})
    return from_rows(rows, task.schema)
