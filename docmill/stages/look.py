"""The part of `parsed_documents` that a vision model does, after the usual readers and in this process."""

import hashlib
from collections.abc import Iterator
from typing import Any

from docmill.errors import FileError
from docmill.readers.vision.looking import Outcome, look
from docmill.records import ByteStream
from docmill.stages.calls import counted_calls
from docmill.stages.task import UNOPENED, Task, unopened
from docmill.store import parses

Row = dict[str, Any]


def looked_at(task: Task, files: list[tuple[Row, Row]]) -> Iterator[tuple[Row, Outcome, list[str]]]:
    """Takes files with their usual parses. Gives each with its outcome and the keys of the replies in that."""
    router = task.pipeline.project.router
    router.vision_llm()
    by_id = {file["file_id"]: file for file, _ in files}
    with counted_calls(task) as client:
        assert client
        for reader in router.visions:
            own = [pair for pair in files if router.vision_for(pair[0]["path"], pair[0]["mime_type"]) is reader]
            for seen in look(reader, router, client, _opened(task, own), task.advance):
                yield by_id[seen.stream.metadata["file_id"]], seen.outcome(router, reader), sorted(seen.replies)


def _opened(task: Task, files: list[tuple[Row, Row]]) -> Iterator[tuple[ByteStream, Outcome]]:
    for file, parse in files:
        try:
            with task.open(task.files[file["file_id"]]) as opened:
                data = opened.read()
        except OSError as error:
            file["error"] = unopened(error)
            continue
        if hashlib.sha256(data).hexdigest() != file["content_hash"]:
            file["error"] = f"{UNOPENED}: it changed while it was read. The next sync tries again."
            continue
        has_text = parse.get("text") is not None
        base = parses.from_row(parse) if has_text else FileError(parse["error"], bool(parse["skipped"]))
        yield ByteStream(data, file["mime_type"], {"path": file["path"], "file_id": file["file_id"]}), base
