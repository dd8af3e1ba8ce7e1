"""What every mail format is read into."""

from dataclasses import dataclass, field
from typing import Literal

from docmill.errors import FileError
from docmill.readers.decoding import decode

HEADERS = ("Subject", "From", "To", "Cc", "Date")

Body = tuple[Literal["plain", "html", "rtf"], str | bytes]

# Pictures this small within a mail's text are logos and icons. Reading each would cost more than all the rest.
_LOGO_BYTES = 20_000


@dataclass
class Letter:
    headers: dict[str, str] = field(default_factory=dict)
    bodies: list[list[list[Body]]] = field(default_factory=list)
    """The parts of the text in order. Each is a list of alternatives, and each of those a run of bodies."""
    attachments: "list[tuple[str, bytes | Letter]]" = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def body_text(self, data: bytes, label: str | None) -> str:
        try:
            text, _, problem = decode(data, label=label)
        except FileError:
            text, problem = "", "A part of its text is binary data."
        if problem and problem not in self.problems:
            self.problems.append(problem)
        return text

    def attach(self, name: str, data: bytes, mime_type: str, inline: bool) -> None:
        is_logo = inline and mime_type.startswith("image/") and len(data) < _LOGO_BYTES
        if not is_logo and not mime_type.endswith("-signature"):
            self.attachments.append((name, data))
