"""Reads files in memory, and checks what holds for every parse."""

import io
import json
import zipfile
from pathlib import Path

from docmill.readers import Limits
from docmill.readers.router import Router
from docmill.records import ByteStream

SAMPLES = Path(__file__).parent / "samples"
FILES = Path(__file__).parent / "readers/files"


def read(name, content, *readers, **limits):
    data = content.encode() if isinstance(content, str) else content
    parsed = Router(readers, Limits(**limits)).read(ByteStream(data, None, {"path": name}))
    end = 0
    for block in parsed.blocks:
        assert end <= block.start < block.end
        assert not parsed.text[end : block.start].strip()
        end = block.end
    assert end == len(parsed.text)
    held = [block for s in parsed.sections for block in parsed.blocks if s.start <= block.start and block.end <= s.end]
    assert held == list(parsed.blocks)
    json.dumps([document.metadata for document in parsed.documents], allow_nan=False, ensure_ascii=False).encode()
    return parsed


def read_file(path, *readers):
    return read(path.name, path.read_bytes(), *readers)


def blocks(parsed):
    return [(block.kind, parsed.text[block.start : block.end]) for block in parsed.blocks]


def block_with(parsed, words):
    return next(block for block in parsed.blocks if words in parsed.text[block.start : block.end])


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def changed(name, parts):
    """The package with some parts added, or rewritten by a function."""
    with zipfile.ZipFile(FILES / name) as package:
        old = {part: package.read(part) for part in package.namelist()}
    return zipped(old | {part: new(old[part]) if callable(new) else new for part, new in parts.items()})
