"""One self-contained page that shows a file beside its chunks."""

import hashlib
import io
import json
from base64 import b64encode
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from importlib.resources import files
from itertools import pairwise
from typing import Any, NamedTuple

from docmill.errors import DocmillError, FileError
from docmill.project import Project
from docmill.query.documents import locate
from docmill.query.rows import live
from docmill.query.search import query_model
from docmill.readers.pdf.document import PASSWORD_ENV, open_pdf
from docmill.records import Box, Parsed
from docmill.store import parses
from docmill.store.inventory import Inventory

MOST_PAGES = 1000
"""A page's picture takes about 70 KB. A longer PDF is shown as text."""
_DPI, _PIXELS, _WEBP_SIDE = 100, 1_500_000, 16_383
_CHUNK = ["id", "source", "start", "end", "text", "headings", "place", "metadata", "embedded_text", "error"]

Row = dict[str, Any]


class Picture(NamedTuple):
    width: int
    height: int
    webp: str


def page(project: Project, source: str) -> str:
    from jinja2 import Environment, StrictUndefined

    found = locate(project, live(project), source)
    (file,) = found.rows(project, "parsed_documents")
    parsed, chunks = parses.from_row(file), found.rows(project, "enriched_chunks", _CHUNK)
    ruler = query_model(project, found.manifest).ruler()
    for chunk in chunks:
        chunk["tokens"] = ruler.count(chunk["embedded_text"])
        chunk["metadata"] = json.dumps(json.loads(chunk["metadata"]), ensure_ascii=False, indent=1)
    notes = [note for note in (file["error"], *parsed.problems) if note]
    pictures: list[Picture | None] = []
    if file["mime_type"] == "application/pdf":
        try:
            pictures = _pictures(project, found.shard, file)
        except (FileError, DocmillError, OSError) as error:
            notes.append(f"The pages are not shown. {error}")
    here = files("docmill.query")
    script = (here / "viewer.js").read_text("utf-8")
    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=StrictUndefined)
    return environment.from_string((here / "viewer.html").read_text("utf-8")).render(
        source=found.source,
        model=ruler.name,
        notes=notes,
        chunks=chunks,
        pictures=pictures,
        boxes=_boxes(parsed, chunks),
        runs=((parsed.text[start:end], numbers) for start, end, numbers in _runs(len(parsed.text), chunks)),
        script=script,
        script_hash=b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _runs(length: int, chunks: list[Row]) -> Iterator[tuple[int, int, list[int]]]:
    """The text cut at every chunk's edge, each run with the numbers of the chunks that hold it. They may overlap."""
    edges = defaultdict[int, set[int]](set)
    for number, chunk in enumerate(chunks, 1):
        edges[chunk["start"]] ^= {number}
        edges[chunk["end"]] ^= {number}
    within: set[int] = set()
    for start, end in pairwise(sorted({0, length, *edges})):
        within ^= edges[start]
        yield start, end, sorted(within)


def _boxes(parsed: Parsed, chunks: list[Row]) -> dict[int | None, list[tuple[Box, list[int]]]]:
    """By page: each block's box, with the chunks that hold some of the block."""
    starts, ends = [block.start for block in parsed.blocks], [block.end for block in parsed.blocks]
    holders = defaultdict[int, list[int]](list)
    for number, chunk in enumerate(chunks, 1):
        for index in range(bisect_right(ends, chunk["start"]), bisect_left(starts, chunk["end"])):
            holders[index].append(number)
    boxes = defaultdict[int | None, list[tuple[Box, list[int]]]](list)
    for index, numbers in holders.items():
        if box := parsed.blocks[index].box:
            boxes[parsed.blocks[index].page].append((box, numbers))
    return boxes


def _pictures(project: Project, shard: str, file: Row) -> list[Picture | None]:
    if (file["pages"] or 0) > MOST_PAGES:
        raise FileError(f"There are more than {MOST_PAGES}.")
    reader = project.router.reader_for(file["path"], file["mime_type"])
    pictures: list[Picture | None] = []
    with open_pdf(_original(project, shard, file), getattr(reader, "password_env", PASSWORD_ENV)) as pdf:
        for number in range(1, len(pdf) + 1):
            try:
                image = pdf.render(number, _DPI, _PIXELS)
            except FileError:
                pictures.append(None)
                continue
            image.thumbnail((_WEBP_SIDE, _WEBP_SIDE))
            image.save(webp := io.BytesIO(), "WEBP", quality=50, method=1)
            pictures.append(Picture(*image.size, b64encode(webp.getvalue()).decode()))
    return pictures


def _original(project: Project, shard: str, file: Row) -> bytes:
    """The state holds no copy of the file, and boxes would be wrong on any other version of it."""
    inventory, sources = Inventory.read(project.store), {source.name: source for source in project.sources()}
    for entry in inventory.entries(project.store, shard) if shard in inventory.shards else ():
        if entry.source == file["source"] and entry.source_name in sources:
            with sources[entry.source_name].open(entry.path) as opened:
                data = opened.read(project.config.limits.file_mb << 20)
            if hashlib.sha256(data).hexdigest() == file["content_hash"]:
                return data
    raise FileError("The file has changed since it was indexed.")
