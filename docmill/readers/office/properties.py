"""An Office file's own title, author and dates."""

import re
from datetime import datetime

import anydoc
from olefile import OleFileIO

from docmill.readers.decoding import decode_labelled
from docmill.readers.office.package import Package
from docmill.records import Metadata

_OFFICE = {"title": "title", "author": "creator", "created": "created", "modified": "modified"}
_OPEN_DOCUMENT = {"title": "title", "author": "initial-creator", "created": "creation-date", "modified": "date"}
_EPUB = {"title": "title", "author": "creator", "created": "date"}
_SUMMARY = {"title": 2, "author": 4, "created": 12, "modified": 13}
_TEMPLATE_TITLE = re.compile(r"PowerPoint[ -]\w+|Word Document|(?:Slide|幻灯片) 1|Untitled", re.IGNORECASE)


def properties(data: bytes, package: Package | None) -> Metadata:
    try:
        found = _of_package(package) if package else _of_rtf(data) if data.startswith(b"{") else _of_compound(data)
    except Exception:  # The text has been read by now, and damaged properties are no reason to lose it.
        return {}
    if _TEMPLATE_TITLE.fullmatch(found.get("title", "")):
        del found["title"]
    return {key: " ".join(value.split()) for key, value in found.items() if value.strip()}


def _of_package(package: Package) -> dict[str, str]:
    books = [(item.get("full-path"), _EPUB) for item in package.find("META-INF/container.xml", "rootfile")]
    parts = [("docProps/core.xml", _OFFICE), ("meta.xml", _OPEN_DOCUMENT), *books[:1]]
    return {
        key: element.text or ""
        for part, tags in parts
        for key, tag in tags.items()
        for element in package.find(part, tag)[:1]
    }


def _of_compound(data: bytes) -> dict[str, str]:
    with OleFileIO(data) as file:
        summary = file.getproperties("\x05SummaryInformation", convert_time=True)
    found = {}
    for key, number in _SUMMARY.items():
        value = summary.get(number)
        if isinstance(value, datetime):
            value = f"{value.isoformat(timespec='seconds')}Z" if value.year > 1980 else ""
        elif isinstance(value, bytes):
            value = decode_labelled(value, f"cp{summary.get(1, 1252) % 2**16}")
        found[key] = (value or "").rstrip("\x00")
    return found


def _of_rtf(data: bytes) -> dict[str, str]:
    found = {}
    code_page = b"".join(re.findall(rb"\\ansicpg\d+", data[:1000]))
    for key in ("title", "author"):
        if values := re.findall(rb"\{\\%s\b([^{}]*)\}" % key.encode(), data[:1_000_000])[:2]:
            # The value is RTF too, with its escapes. Where there are two, the second is in Unicode.
            blocks = anydoc.to_document(rb"{\rtf1\ansi%s %s}" % (code_page, values[-1]), "rtf").blocks
            found[key] = "".join(inline.text or "" for block in blocks for inline in block.content or ())
    for key, word in (("created", b"creatim"), ("modified", b"revtim")):
        if date := re.search(rb"\\%s\\yr([12]\d{3})\\mo(\d+)\\dy(\d+)" % word, data):
            found[key] = "{}-{:02}-{:02}".format(*map(int, date.groups()))
    return found
