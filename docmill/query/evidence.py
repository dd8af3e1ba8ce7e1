"""Finds a query's evidence in the index, and tells how much of it a hit holds."""

import json
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from docmill.project import Project
from docmill.query.documents import Found
from docmill.query.questions import Evidence
from docmill.records import Hit, Metadata
from docmill.store.manifest import Manifest

SHINGLE = 12
"""A quote is found in runs of this many letters, so markup, spacing and a cut through it cost little."""
SHORTEST = 2 * SHINGLE
"""A shorter span, such as a year, stands in many places. The text around it says which one is meant."""


@dataclass(frozen=True)
class Target:
    evidence: Evidence
    parts: tuple[str, ...]
    """The runs of letters to find. A page or a document is one empty part."""

    def held_by(self, hit: Hit) -> set[int]:
        """Which of `parts`."""
        doc, page = self.evidence.doc, self.evidence.page
        if doc and _plain(doc) not in _names([hit.source, *hit.copies], hit.metadata):
            return set()
        if page and not (hit.page and hit.page <= page <= (hit.page_end or hit.page)):
            return set()
        text = _letters(hit.text) if self.parts[0] else ""
        return {number for number, part in enumerate(self.parts) if part in text}


class Library:
    """The documents of one index, by every name that evidence may call them."""

    def __init__(self, project: Project, manifest: Manifest) -> None:
        self._project, self._manifest = project, manifest
        self._text = cache(self._read)

    def lacks(self, doc: str) -> bool:
        return _plain(doc) not in self._files

    def target(self, evidence: Evidence) -> Target:
        # With a page and no span, `text` is the page as some other reader saw it.
        if evidence.start is None and (evidence.page or not evidence.text):
            return Target(evidence, ("",))
        quote = _letters(evidence.text or "")
        if len(quote) < SHORTEST and evidence.doc and evidence.start is not None and not self.lacks(evidence.doc):
            quote = _widened(self._text(_plain(evidence.doc)), evidence) or quote
        # No hit holds a space once it is reduced to letters, so evidence with nothing to look for is never found.
        quote = quote or " "
        return Target(evidence, tuple(quote[at : at + SHINGLE] for at in range(max(1, len(quote) - SHINGLE + 1))))

    @cached_property
    def _files(self) -> dict[str, Found]:
        files: dict[str, Found] = {}
        for key, shard in self._manifest.shards.items():
            rows: Any = self._project.store.read_table(shard.files["vector_rows"], ["source", "metadata"]).to_pydict()
            for source, metadata in sorted(set(zip(rows["source"], rows["metadata"], strict=True))):
                files |= dict.fromkeys(_names([source], json.loads(metadata)), Found(self._manifest, key, source))
        return files

    def _read(self, doc: str) -> str:
        return str(self._files[doc].rows(self._project, "parsed_documents", ["source", "text"])[0]["text"])


def _names(sources: Iterable[str], metadata: Metadata) -> Iterator[str]:
    """A file goes by any end of its path, with or without its suffix. A record in a file goes by its id."""
    yield from (_plain(str(metadata[key])) for key in ("_id", "id") if key in metadata)
    for source in sources:
        parts = _plain(source).split("/")
        for ending in ("/".join(parts[first:]) for first in range(len(parts))):
            yield ending
            if "." in parts[-1]:
                yield ending.rpartition(".")[0]


def _widened(text: str, evidence: Evidence) -> str:
    start, end = evidence.start or 0, evidence.end or 0
    if evidence.text:
        # Offsets into the file shift in its parsed text, so the quote's nearest place is the one meant.
        places = {text.rfind(evidence.text, 0, start + len(evidence.text)), text.find(evidence.text, start)} - {-1}
        if not places:
            return ""
        start = min(sorted(places), key=lambda place: abs(place - start))
        end = start + len(evidence.text)
    while len(quote := _letters(text[start:end])) < SHORTEST and start < len(text) and (start or end < len(text)):
        start, end = max(0, start - 1), end + 1
    return quote


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text))).lower()


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).removeprefix("./")
