"""`parsed_documents`: each file as Markdown, or the reason why it could not be read."""

import hashlib
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import pyarrow as pa

from docmill.errors import FileError
from docmill.hashing import digest
from docmill.records import ByteStream, Parsed
from docmill.stages.task import UNOPENED, Task, unopened
from docmill.store import parses
from docmill.store.schemas import PARSE, from_rows, where

Row = dict[str, Any]
# A file's keys are asked for at each turn, since they change if the file does while it is read.
_key = lru_cache(maxsize=8192)(digest)


def parse(task: Task) -> pa.Table:
    files = {row["file_id"]: row for row in task.rows.to_pylist()}
    keys = {file_id: _keys(task, row) for file_id, row in files.items()}
    clean, flawed = ({i: _fingerprint(row, keys[i][n]) for i, row in files.items()} for n in (0, 1))
    todo = task.reuse(clean, also=flawed.values())

    known = _outcomes(task, [files[file_id] for file_id in todo if not files[file_id]["error"]])
    rows = _with_last_good([_row(task, files[file_id], known) for file_id in todo], task.previous)
    outcomes = (*rows, *task.kept.select(["file_id", "error", "skipped"]).to_pylist())
    failed = [row for row in outcomes if row["error"] and not row["skipped"]]
    task.errors.update({row["file_id"]: row["error"] for row in failed})
    task.notes["unreachable"] = [row["file_id"] for row in failed if row["error"].startswith(UNOPENED)]
    return from_rows(rows, task.schema)


def _outcomes(task: Task, files: list[Row]) -> dict[str, Row]:
    """The parses of these files, by their keys."""
    router = task.pipeline.project.router
    known, unknown = _cached(task, files)
    seen = [file for file in unknown if router.vision_for(file["path"], file["mime_type"])]
    if seen:
        usual, unknown = _cached(task, unknown, usual=True)
        known |= usual
    # Identical copies are parsed once, and any of them that can be opened will do.
    copies: dict[str, list[Row]] = {}
    for file in unknown:
        copies.setdefault(_keys(task, file, usual=True)[0], []).append(file)
    if copies:
        known |= {row["parse_key"]: row for row in _parse_all(task, list(copies.values()))}
    if seen:
        from docmill.stages.look import looked_at

        readable = ((file, _keys(task, file, usual=True)) for file in seen if not file["error"])
        pairs = [(file, known.get(clean) or known[flawed]) for file, (clean, flawed) in readable]
        for file, outcome, replies in looked_at(task, pairs):
            row = _parse_row(_keys(task, file), outcome)
            known[row["parse_key"]] = {**row, "replies": replies}
    return known


def _cached(task: Task, files: list[Row], usual: bool = False) -> tuple[dict[str, Row], list[Row]]:
    """The parses that are known, by their keys, and the files that have none."""
    keys = [_keys(task, file, usual) for file in files]
    cached = task.pipeline.caches[task.stage].find([key for pair in keys for key in pair], task.previous)
    known = {row["parse_key"]: row for row in cached.to_pylist()}
    return known, [file for file, pair in zip(files, keys, strict=True) if known.keys().isdisjoint(pair)]


def _keys(task: Task, file: Row, usual: bool = False) -> tuple[str, str]:
    """A clean parse holds for as long as its reader does; a failed or partial one, until a retry or new limits.

    The `usual` parse is the one before any vision reader.
    """
    entry, project = task.files[file["file_id"]], task.pipeline.project
    if file["error"]:
        return (digest(file["error"]),) * 2
    key = _key(file["content_hash"], project.router.key(entry.path, file["mime_type"]))
    if not usual and (vision := project.router.vision_for(entry.path, file["mime_type"])):
        key = digest(key, project.router.vision_recipe(vision))
    return key, _key(key, task.limits, entry.attempt)


def _parse_row(keys: tuple[str, str], outcome: Parsed | FileError) -> Row:
    clean, flawed = keys
    if isinstance(outcome, FileError):
        return {"parse_key": flawed, "error": outcome.reason, "skipped": outcome.skipped}
    return {"parse_key": flawed if outcome.problems or outcome.unread_pages else clean, **parses.to_row(outcome)}


def _fingerprint(file: Row, key: str) -> str:
    return digest(file["file_id"], file["source"], file["source_metadata"], key)


def _parse_all(task: Task, groups: list[list[Row]]) -> Iterator[Row]:
    cache = task.pipeline.caches[task.stage]
    unsaved: list[Row] = []
    task.advance(more=len(groups))
    # Large files first, so that none is left to keep one core busy alone at the end.
    groups.sort(key=lambda copies: -copies[0]["size"])
    reading: dict[str, Row] = {}
    try:
        for stream, outcome in task.pipeline.pool.read(_streams(task, groups, reading)):
            row = _parse_row(_keys(task, reading[stream.metadata["file_id"]], usual=True), outcome)
            task.counts["parsed"] += not row.get("skipped")
            task.advance(1)
            unsaved.append(row)
            if cache.is_due:
                cache.add(from_rows(unsaved, PARSE))
                unsaved = []
            yield row
    except BaseException:
        cache.add(from_rows(unsaved, PARSE))
        raise
    # The budget or an outage can still stop this stage.
    if task.pipeline.project.router.visions:
        cache.add(from_rows(unsaved, PARSE))


def _streams(task: Task, groups: list[list[Row]], reading: dict[str, Row]) -> Iterator[ByteStream]:
    for copies in groups:
        wanted = copies[0]["content_hash"]
        for file in copies:
            entry = task.files[file["file_id"]]
            try:
                task.pipeline.project.router.reader_for(entry.path, file["mime_type"])
                with task.open(entry) as opened:
                    data = opened.read()
            except FileError as error:
                file |= {"error": error.reason, "skipped": error.skipped}
                continue
            except OSError as error:
                file["error"] = unopened(error)
                continue
            # The file may have changed since it was hashed. What was read is stored under its own hash.
            file["content_hash"] = hashlib.sha256(data).hexdigest()
            reading[file["file_id"]] = file
            yield ByteStream(data, file["mime_type"], {"path": entry.path, "file_id": file["file_id"]})
            if file["content_hash"] == wanted:
                break
        else:
            task.advance(1)


def _row(task: Task, file: Row, known: dict[str, Row]) -> Row:
    clean, flawed = _keys(task, file)
    if file["error"]:
        return {**file, "fingerprint": _fingerprint(file, clean)}
    key = clean if clean in known else flawed
    row = {**file, **known[key], "fingerprint": _fingerprint(file, key)}
    # A cached row with a text and an error is some file's last good version: the error is not about this text.
    return row if row.get("text") is None else {**row, "error": None, "skipped": False}


def _with_last_good(rows: list[Row], previous: pa.Table) -> list[Row]:
    """When an update fails, the text that was live stays."""
    failed = {row["file_id"]: row for row in rows if row["error"]}
    for old in where(previous, "file_id", failed).to_pylist():
        row = failed[old["file_id"]]
        # A file is rightly dropped when it is the same but no longer read, or has become a link or a device.
        dropped = row["skipped"] and row["content_hash"] in (None, old["content_hash"])
        if old["text"] is not None and not dropped:
            row |= {name: old[name] for name in (*PARSE.names, "content_hash", "mime_type") if name != "error"}
    return rows
