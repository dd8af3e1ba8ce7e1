"""The ZIP package of a newer Office file, an OpenDocument or an EPUB, with a way to change parts before conversion."""

import io
import posixpath
import re
import zipfile
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

from docmill.errors import FileError
from docmill.readers.base import Limits
from docmill.readers.xml import parse_xml
from docmill.readers.zip import open_zip, unpack

_MEDIA = re.compile(r"(?:^|/)(?:media|pictures|images|embeddings)/.*(?<!ml)(?<!htm)$", re.IGNORECASE)
# anydoc refuses a file whose pictures and films pass 128 MB, though it only needs the text around them.
_MEDIA_BYTES = 100 << 20


class Package:
    def __init__(self, data: bytes, limits: Limits) -> None:
        self._data = data
        self._archive = open_zip(data)
        self.entries = {entry.filename.replace("\\", "/"): entry for entry in self._archive.infolist()}
        limits.check_unpacked(sum(entry.file_size for entry in self.entries.values()))
        media = {name: entry.file_size for name, entry in self.entries.items() if _MEDIA.search(name)}
        self.mended: dict[str, bytes] = {}
        """Parts that take the place of the file's own."""
        self.left_out = media if sum(media.values()) > _MEDIA_BYTES else {}

    def read(self, name: str) -> bytes:
        """The part, or nothing where it is missing."""
        if name in self.mended:
            return self.mended[name]
        try:
            return unpack(self._archive, self.entries[name]) if name in self.entries else b""
        except FileError as error:
            raise FileError(f"Its part {name} is damaged. {error}") from None

    def find(self, name: str, tag: str) -> list[Any]:
        """The part's elements of this name, in any namespace."""
        xml = self.read(name)
        return list(parse_xml(xml).iter(f"{{*}}{tag}")) if xml else []

    def related(self, name: str, kind: str) -> dict[str, str]:
        """The parts of this kind that a part refers to, by the id of the reference."""
        targets = {
            item.get("Id"): posixpath.join("/", posixpath.dirname(name), unquote(item.get("Target", "")))
            for item in self.find(relations_of(name), "Relationship")
            if item.get("Type", "").endswith(f"/{kind}")
        }
        return {key: posixpath.normpath(target).lstrip("/") for key, target in targets.items()}

    def listed(self, name: str, tag: str, kind: str) -> list[tuple[Any, str]]:
        """The elements that list a part's slides or sheets, in order, each with the part that it refers to."""
        targets = self.related(name, kind)
        items = ((item, value) for item in self.find(name, tag) for key, value in item.items() if key.endswith("}id"))
        return [(item, targets[key]) for item, key in items if key in targets]

    def repacked(self, changed: Mapping[str, bytes] | None = None) -> bytes:
        if not (changed or self.mended or self.left_out):
            return self._data
        changed = changed or {}
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            for name in {**self.entries, **changed}:
                if name not in self.left_out:
                    archive.writestr(name, changed[name] if name in changed else self.read(name))
        return packed.getvalue()


def relations_of(name: str) -> str:
    folder, file = posixpath.split(name)
    return posixpath.join(folder, "_rels", f"{file}.rels")
