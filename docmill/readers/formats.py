"""Tells a file's format by its content, then by its name. It reads the head or a ZIP directory, and parses nothing."""

import re
import zipfile
from typing import BinaryIO

from docmill.readers import mime

_HEAD = 4096
_SIGNATURES = {
    mime.PDF: rb"(?:\xef\xbb\xbf)?\s*%PDF-\d\.\d *[\r\n%]",
    mime.RTF: rb"(?:\xef\xbb\xbf)?\s*\{\\rtf",
    mime.ZIP: rb"PK\x03\x04|PK\x05\x06",
    mime.OLE: rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
    "image/png": rb"\x89PNG\r\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/tiff": rb"II[*+]\x00|MM\x00[*+]",
    "image/bmp": rb"BM....\x00{4}...\x00.\x00{3}",
    "image/webp": rb"RIFF....WEBP",
    "application/gzip": rb"\x1f\x8b\x08",
    "application/x-7z-compressed": rb"7z\xbc\xaf",
    "application/vnd.rar": rb"Rar!\x1a",
    "application/x-tar": rb".{257}ustar[\x00 ]",
    "application/postscript": rb"%!PS",
    mime.KEY: rb"\s*-----BEGIN [A-Z ]*(?:PRIVATE KEY|CERTIFICATE)|PuTTY-User-Key-File",
}
_SIGNATURE = re.compile(b"|".join(b"(%s)" % pattern for pattern in _SIGNATURES.values()), re.DOTALL)
_PACKAGE_PARTS = {
    "word/document.xml": mime.DOCX,
    "ppt/presentation.xml": mime.PPTX,
    "xl/workbook.xml": mime.XLSX,
    "xl/workbook.bin": mime.XLSX,
    "meta-inf/container.xml": mime.EPUB,
}
_OLE_STREAMS = {
    "worddocument": mime.DOC,
    "powerpoint document": mime.PPT,
    "workbook": mime.XLS,
    "book": mime.XLS,
    "__properties_version1.0": mime.MSG,
    # A password wraps a newer Office file in the older container. Its reader says so.
    "encryptedpackage": mime.DOCX,
}
_CONTROL = re.compile(rb"[\x00-\x06\x10-\x19]")
_HTML = re.compile(
    r"(?:<\?xml[^>]*>\s*)?(?:<!--(?:(?!-->).)*-->\s*)*<(?:!doctype\s+html|html|head|body)\b", re.I | re.S
)
_HEADER = re.compile(r"([!-9;-~]+):.*\n(?:[ \t].*\n)*")
_MAIL_HEADERS = {"mime-version", "message-id", "received", "return-path", "delivered-to"}


def detect(name: str, file: BinaryIO) -> str:
    """The MIME type. `file` is left at its start."""
    named = mime.by_name(name)
    file.seek(0)
    head = file.read(_HEAD)
    try:
        if not (signature := _SIGNATURE.match(head)):
            return _without_signature(head, named)
        found = list(_SIGNATURES)[(signature.lastindex or 1) - 1]
        if found == mime.ZIP:
            return _package(file, named)
        return _compound(file, named) if found == mime.OLE else found
    finally:
        file.seek(0)


def _package(file: BinaryIO, named: str | None) -> str:
    try:
        with zipfile.ZipFile(file) as package:
            parts = {name.lower().replace("\\", "/"): name for name in package.namelist()}
            if "mimetype" in parts:
                with package.open(parts["mimetype"]) as part:
                    declared = part.read(100).decode("latin-1").strip().removesuffix("-template")
                if mime.READERS.get(declared) == "office":
                    return declared
    except Exception:  # The reader meets the same damage, and reports it.
        return named or mime.ZIP
    for name, mime_type in _PACKAGE_PARTS.items():
        if name in parts:
            return mime_type
    if named == mime.ZIP:
        return named
    if named and mime.READERS.get(named) == "office" and "[content_types].xml" in parts:
        return named
    # Programs, fonts and drawings are ZIP files too, and their parts are no documents.
    return mime.ZIP if named in mime.READERS or named is None else named


def _compound(file: BinaryIO, named: str | None) -> str:
    import olefile

    try:
        streams = {entry.name.lower() for entry in olefile.OleFileIO(file).root.kids}
    except Exception:  # olefile has many ways to fail.
        streams = set()
    # One that is named as a document but holds none is damaged, which is a failure and not a file to skip.
    unknown = named if named and named in mime.READERS else mime.OLE
    return next((mime_type for name, mime_type in _OLE_STREAMS.items() if name in streams), unknown)


def _without_signature(head: bytes, named: str | None) -> str:
    wide = head.startswith((b"\xff\xfe", b"\xfe\xff", b"\x00\x00\xfe\xff"))
    if not wide and len(_CONTROL.findall(head)) * 100 > len(head):
        # `.ts` is also a film. Text in UTF-16 has many NULs, but few other control codes.
        is_film = named == mime.SOURCE_CODE and len(_CONTROL.findall(head.replace(b"\x00", b""))) * 100 > len(head)
        return mime.BINARY if named is None or is_film else named
    reader = mime.READERS.get(named or "")
    # Any of these may well begin with a page or a mail that it quotes.
    if named and named != mime.TEXT and reader in (None, "text", "markdown", "json", "notebook", "html", "mail"):
        return named
    # The marks that follow are ASCII, which is all that has to survive here, also from UTF-16.
    text = head.replace(b"\x00", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").decode("latin-1")
    if _HTML.match(text) or (reader in ("office", "csv") and text[:6].lower() == "<table"):
        return mime.HTML
    if text.startswith("<?xml"):
        return mime.XML
    if text.startswith("From ") and _is_mail(text.partition("\n")[2]):
        return mime.MBOX
    if _is_mail(text):
        return mime.EML
    if named in (mime.XLS, mime.XLSX) and re.match(r".*[\t,;]", text):
        return mime.CSV  # Many programs "export to Excel" like this.
    # `.doc`, `.dot`, `.pot` and `.msg` also name kinds of plain text.
    return mime.TEXT if named is None or (named in (mime.DOC, mime.RTF, mime.PPT, mime.MSG) and text) else named


def _is_mail(text: str) -> bool:
    names, position = set(), 0
    while header := _HEADER.match(text, position):
        names.add(header[1].lower())
        position = header.end()
    return bool(names & _MAIL_HEADERS) and len(names) > 1
