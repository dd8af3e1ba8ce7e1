"""What a look at a source finds, and which names are never documents."""

import os
import re
from dataclasses import dataclass, field
from typing import NamedTuple

# Hidden files and folders (our own state among them), Office's locks, editors' backups and desktop litter.
_IGNORED = re.compile(r"\..*|~\$.*|~.*\.tmp|.*~|#.*#|thumbs\.db|desktop\.ini|__macosx|docmill\.toml", re.I | re.S)


class Listed(NamedTuple):
    path: str
    """Under its source, with `/` between names, exactly as the source spells it."""
    size: int
    modified_ns: int
    stamp: str
    """Changes when the content may have."""
    settled: bool = True
    """False when the content could change and leave the stamp as it is. Its hash is then compared too."""
    skipped: str = ""


@dataclass
class Listing:
    files: list[Listed] = field(default_factory=list)
    errors: dict[str, str] = field(default_factory=dict)
    """What could not be listed, by path under the source; "" is the source itself."""
    missing: bool = False


def ignored(name: str) -> bool:
    return _IGNORED.fullmatch(name) is not None


def printable(path: str) -> str:
    """A name that Arrow and terminals accept: bytes that are not UTF-8 become `\\xNN`."""
    return path if path.isascii() else os.fsencode(path).decode(errors="backslashreplace")


def folders_above(path: str) -> list[str]:
    """Each with its closing `/`."""
    return [path[: at + 1] for at, character in enumerate(path.rstrip("/")) if character == "/"]
