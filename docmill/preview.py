"""Reads and cuts files as a sync would, with no project and no state."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from docmill import chunkers, embedders
from docmill.chunkers.base import Chunker
from docmill.embedders.base import Embedder
from docmill.errors import DocmillError, FileError
from docmill.llm.options import LLM
from docmill.readers.base import Limits, Reader
from docmill.readers.formats import detect
from docmill.readers.pool import Pool
from docmill.readers.router import Router, located
from docmill.records import ByteStream, Chunk, Parsed
from docmill.sources import Source
from docmill.sources.listing import printable

Place = str | os.PathLike[str]


def parse(path: Place, *readers: Reader, limits: Limits | None = None, llm: LLM | None = None) -> Parsed:
    """One file as Markdown text with blocks. `readers` give options; any other format gets its default reader."""
    if os.path.isdir(path):
        raise DocmillError(f"{path} is a folder. Name one file, or use docmill.parse_all.")
    ((_, outcome),) = parse_all([path], Router(readers, limits, llm))
    if isinstance(outcome, FileError):
        raise outcome
    return outcome


def parse_all(places: Sequence[Place], router: Router | None = None) -> Iterator[tuple[str, Parsed | FileError]]:
    """Every file in these files and folders, with its path under the one that was named, as each is done."""
    router = router or Router()
    if missing := [place for place in places if not os.path.exists(place)]:
        raise DocmillError(f"{missing[0]} does not exist.")
    refused: list[tuple[str, Parsed | FileError]] = []

    def streams() -> Iterator[ByteStream]:
        for place in places:
            source = Source(path=os.path.abspath(place)).placed(Path.cwd())
            listing = source.list()
            refused.extend((path, FileError(f"Could not be listed: {why}.")) for path, why in listing.errors.items())
            for file in sorted(listing.files):
                try:
                    if file.skipped:
                        raise FileError(f"It is {file.skipped}.", skipped=True)
                    with source.open(file.path) as opened:
                        mime_type = detect(file.path, opened)
                        router.reader_for(file.path, mime_type)
                        router.limits.check_file(file.size)
                        opened.seek(0)
                        data = opened.read()
                    yield ByteStream(data, mime_type, {"path": file.path})
                except FileError as error:
                    refused.append((file.path, error))
                except OSError as error:
                    refused.append((file.path, FileError(f"Could not be opened: {error.strerror or error}.")))

    with Pool(router) as pool:
        outcomes = pool.read(streams())
        if router.visions:
            from docmill.readers.vision.looking import previewed

            outcomes = previewed(router, outcomes)
        for stream, outcome in outcomes:
            path = stream.metadata["path"]
            if isinstance(outcome, Parsed):
                outcome = replace(outcome, metadata=located(outcome.metadata, printable(path)))
            yield path, outcome
    yield from refused


def chunk(parsed: Parsed | Place, chunker: Chunker | None = None, embedder: Embedder | None = None) -> list[Chunk]:
    """A file's chunks, measured with the embedder's tokenizer. Both components default to a sync's."""
    chunker, ruler = chunker or chunkers.BUILT_IN["structure"](), (embedder or embedders.BUILT_IN["onnx"]()).ruler()
    chunker.check(ruler)
    return chunker.chunk(parsed if isinstance(parsed, Parsed) else parse(parsed), ruler)
