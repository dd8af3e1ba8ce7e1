"""Chooses each file's reader, and does what is the same for all of them."""

import io
import json
import math
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from docmill.errors import DocmillError, FileError
from docmill.hashing import digest
from docmill.llm.options import LLM
from docmill.patterns import matches
from docmill.readers import BUILT_IN, mime
from docmill.readers.base import Limits, Reader
from docmill.readers.draft import Draft, storable
from docmill.readers.formats import detect
from docmill.readers.markdown import add_markdown
from docmill.readers.members import Members
from docmill.readers.vision import VisionReader
from docmill.records import Block, ByteStream, Metadata, Parsed

_NAMES_A_SUFFIX = re.compile(r"\.\w+$")


class Router:
    """The first of `readers` that takes a file reads it. Any other goes to a built-in reader with no options.

    A vision reader takes no file away from these: it works on what they got, with `llm`.
    """

    def __init__(self, readers: Sequence[Reader] = (), limits: Limits | None = None, llm: LLM | None = None) -> None:
        self.readers = tuple(reader for reader in readers if not isinstance(reader, VisionReader))
        self.visions = tuple(reader for reader in readers if isinstance(reader, VisionReader))
        self.llm = llm
        self.limits = limits or Limits()
        self.container: Members | None = None
        """Set on the copy of the router that reads the members of an archive or mail."""
        self._defaults: dict[str, Reader] = {}
        self._keys: dict[tuple[str, str, int], str] = {}

    def reader_for(self, path: str, mime_type: str) -> Reader:
        for reader in self.readers:
            if _takes(reader, path, mime_type):
                return reader
        if mime_type not in mime.READERS:
            raise FileError(f"Unsupported format ({mime_type}).", skipped=True)
        return self._default(mime.READERS[mime_type])

    def vision_for(self, path: str, mime_type: str) -> VisionReader | None:
        if mime.READERS.get(mime_type) not in ("pdf", "image"):
            return None
        return next((reader for reader in self.visions if not reader.match or matches(reader.match, path)), None)

    def vision_llm(self) -> LLM:
        if not self.llm:
            raise DocmillError("The vision reader needs an LLM. Add [llm] with a `base_url` and a `model`.")
        return self.llm

    def vision_recipe(self, reader: VisionReader) -> dict[str, Any]:
        return {**reader.recipe(), "llm": self.llm and reader.model_options(self.llm).effective()}

    def key(self, path: str, mime_type: str) -> str:
        """A digest of all besides the bytes that decides how this file is read, before any vision reader."""
        try:
            reader = self.reader_for(path, mime_type)
        except FileError:
            return digest(mime_type)
        suffix = mime.suffix(path)
        chosen = (suffix, mime_type, next((n for n, other in enumerate(self.readers) if other is reader), -1))
        if chosen not in self._keys:
            # A member past a limit is left out of its container's text, so there the limits shape the output too.
            sizes = self.limits.model_dump(exclude={"seconds", "memory_mb"})
            inner = (self._recipe(reader.member_types), sizes) if reader.member_types else None
            self._keys[chosen] = digest(suffix, mime_type, reader.fingerprint(), inner)
        return self._keys[chosen]

    def recipe(self) -> dict[str, Any]:
        """Every reader's recipe: the built-in ones by name, the configured ones by their place in the list."""
        visions = {
            f"vision[{n}]": {**self.vision_recipe(r), "match": list(r.match)} for n, r in enumerate(self.visions)
        }
        return self._recipe(("",)) | visions

    def read(self, stream: ByteStream) -> Parsed:
        """Reads the file in this process. Whatever goes wrong is a `FileError`."""
        path = stream.metadata.get("path", "")
        self.limits.check_file(len(stream.data))
        mime_type = stream.mime_type or ""
        if mime_type not in mime.READERS and not any(mime_type in reader.formats for reader in self.readers):
            mime_type = detect(path, io.BytesIO(stream.data))
        reader = self.reader_for(path, mime_type)
        stream = replace(stream, mime_type=mime_type)
        try:
            return self.finish(reader, stream, reader.read(stream, self))
        except (FileError, DocmillError, MemoryError, KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # A panic in a library written in Rust is no `Exception`.
            raise FileError(storable(f"Could not be read as {mime_type}: {type(error).__name__}: {error}")) from error

    def finish(self, reader: Reader, stream: ByteStream, parsed: Parsed) -> Parsed:
        """Adds the reader's own metadata and the MIME type, and leaves nothing that cannot be stored."""
        if not parsed.blocks and parsed.text.strip():
            parsed = _with_blocks(parsed)
        return replace(
            parsed,
            text=storable(parsed.text),
            sections=tuple(
                replace(section, metadata=_plain(section.metadata)) if section.metadata else section
                for section in parsed.sections
            ),
            metadata=_plain({**parsed.metadata, "mime_type": stream.mime_type, **reader.metadata}),
            problems=tuple(map(storable, parsed.problems)),
        )

    def _recipe(self, prefixes: tuple[str, ...]) -> dict[str, Any]:
        """The recipes of the readers of the MIME types that begin so."""
        types = [mime_type for mime_type in mime.READERS if mime_type.startswith(prefixes)]
        recipes = {name: self._default(name).recipe() for name in dict.fromkeys(map(mime.READERS.__getitem__, types))}
        chosen = [r for r in self.readers if "" in prefixes or any(_knows(r, mime_type) for mime_type in types)]
        return recipes | {f"readers[{n}]": {**r.recipe(), "match": list(r.match)} for n, r in enumerate(chosen)}

    def _default(self, name: str) -> Reader:
        if name not in self._defaults:
            self._defaults[name] = BUILT_IN[name]()
        return self._defaults[name]


def located(metadata: Metadata, source: str) -> Metadata:
    """Adds what depends on the path. A parse holds none of it, since it is cached by content."""
    return {**metadata, "source": source, "file_name": source.rpartition("/")[2]}


def _with_blocks(parsed: Parsed) -> Parsed:
    """The simplest reader returns Markdown and no more."""
    if parsed.sections:
        return replace(parsed, blocks=tuple(Block("paragraph", s.start, s.end) for s in parsed.sections))
    draft = Draft()
    add_markdown(draft, parsed.text.replace("\r\n", "\n"))
    found = draft.finish()
    return replace(parsed, text=found.text, blocks=found.blocks, sections=found.sections)


def _takes(reader: Reader, path: str, mime_type: str) -> bool:
    if not reader.match:
        return _knows(reader, mime_type)
    if not matches(reader.match, path):
        return False
    if _knows(reader, mime_type) or not (reader.formats or isinstance(reader, tuple(BUILT_IN.values()))):
        return True
    # `scans/**` gives the PDF reader the PDFs there, but `*.txt` gives the Markdown reader files that it would leave.
    by_suffix = tuple(filter(_NAMES_A_SUFFIX.search, reader.match))
    return matches(by_suffix, path) and not _knows(reader, mime.by_name(path) or "")


def _knows(reader: Reader, mime_type: str) -> bool:
    name = mime.READERS.get(mime_type)
    return mime_type in reader.formats or (name is not None and isinstance(reader, BUILT_IN[name]))


def _plain(value: Any) -> Any:
    """The nearest value that JSON can hold."""
    if isinstance(value, str):
        return storable(value)
    if isinstance(value, dict):
        return {storable(str(key)): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, set | frozenset):
        return sorted(map(_plain, value), key=json.dumps)
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if value is None or isinstance(value, int):
        return value
    return value.isoformat() if hasattr(value, "isoformat") else storable(str(value))
