"""The charts and embedded documents of an OpenDocument, each of which is a folder in its package."""

import io
import zipfile
from collections.abc import Iterator

from docmill.errors import FileError
from docmill.readers.draft import Draft
from docmill.readers.grid import add_grid
from docmill.readers.office.margins import text_of
from docmill.readers.office.package import Package
from docmill.readers.xml import local

_SUFFIXES = {"text": "odt", "spreadsheet": "ods", "presentation": "odp"}


def objects(draft: Draft, package: Package) -> Iterator[tuple[str, str]]:
    """The folder and the kind of each. A formula has no body, and anydoc reads it."""
    for part in package.entries:
        folder, _, name = part.partition("/")
        try:
            bodies = package.find(part, "body") if name == "content.xml" else []
        except (FileError, SyntaxError):
            draft.problems.append(f"{folder}: It is damaged.")
        else:
            yield from ((folder, local(content.tag)) for body in bodies[:1] for content in body.findall("*")[:1])


def as_file(package: Package, folder: str, kind: str) -> tuple[str, bytes] | None:
    if kind not in _SUFFIXES:
        return None
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("mimetype", f"application/vnd.oasis.opendocument.{kind}")
        for part in package.entries:
            if part.startswith(f"{folder}/") and not part.endswith("/"):
                archive.writestr(part.removeprefix(f"{folder}/"), package.read(part))
    return f"{folder}.{_SUFFIXES[kind]}", packed.getvalue()


def add_chart(draft: Draft, package: Package, folder: str) -> None:
    """Its titles, and its data unless that is a copy of a sheet's cells."""
    for body in package.find(f"{folder}/content.xml", "body"):
        for paragraph in body.iter("{*}p"):
            if next(paragraph.iterancestors("{*}table"), None) is None:
                draft.add("paragraph", text_of(paragraph))
        if body.find(".//{*}table-cell//{*}desc") is None or b"<office:spreadsheet" not in package.read("content.xml"):
            rows = body.iter("{*}table-row")
            add_grid(draft, ([" ".join(map(text_of, cell.findall("{*}p"))) for cell in row] for row in rows))
