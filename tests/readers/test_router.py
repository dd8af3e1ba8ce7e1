import io
import pickle
import subprocess
import sys
from pathlib import Path

import pytest
from reading import SAMPLES, blocks, read, zipped

from docmill.errors import FileError
from docmill.readers import ImageReader, Limits, MarkdownReader, PdfReader, Reader, TextReader, mime
from docmill.readers.formats import detect
from docmill.readers.router import Router, located
from docmill.records import ByteStream, Parsed

FILES = Path(__file__).parent / "files"
PDF = (SAMPLES / "pdf_outline.pdf").read_bytes()


class Shouting(Reader):
    def read(self, stream, router):
        return Parsed(stream.data.decode("latin-1").upper())


class Broken(Reader):
    def read(self, stream, router):
        raise KeyError("width")


@pytest.mark.parametrize("file", sorted(FILES.iterdir()), ids=lambda file: file.name)
@pytest.mark.parametrize("name", ["download", "notes.txt", "backup.zip"])
def test_an_office_file_is_told_by_its_content(file, name):
    assert detect(name, io.BytesIO(file.read_bytes())) == mime.by_name(file.name)


@pytest.mark.parametrize(
    ("name", "data", "expected"),
    [
        ("scan.docx", PDF, mime.PDF),
        ("README.MD", b"<html> is a tag", mime.MARKDOWN),
        ("about.md", b"%PDF-1.4 is how they begin", mime.MARKDOWN),
        ("report.xls", b"<table><tr><td>1</td></tr></table>", mime.HTML),
        ("report.xls", b"name\tcount\nfig\t2\n", mime.CSV),
        ("letter.doc", b"MIME-Version: 1.0\nContent-Type: text/html\n\n<p>Hi", mime.EML),
        ("Inbox", b"From ann Mon Jan 1\nMessage-ID: <1>\nSubject: Hi\n\nHello", mime.MBOX),
        ("memo.txt", b"From: Ann\nTo: Bo\n\nHello", mime.TEXT),
        ("page", "<!DOCTYPE html><p>Hi".encode("utf-16"), mime.HTML),
        ("LICENSE", b"Permission is granted", mime.TEXT),
        ("Makefile", b"all:\n", mime.SOURCE_CODE),
        ("film.ts", bytes(range(256)), mime.BINARY),
        ("tool.jar", zipped({"a.txt": "a"}), mime.BINARY),
        ("id_ed25519", b"-----BEGIN OPENSSH " + b"PRIVATE KEY-----\n", mime.KEY),
        ("mail.msg", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1".ljust(512, b"\0") + PDF, mime.MSG),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_format_is_told_by_content_then_by_name(name, data, expected):
    file = io.BytesIO(data)

    assert detect(name, file) == expected
    assert file.tell() == 0


def test_an_unsupported_file_is_skipped_with_the_reason():
    with pytest.raises(FileError, match=r"Unsupported format \(application/gzip\)") as raised:
        read("a.gz", b"\x1f\x8b\x08\x00")
    assert raised.value.skipped


def test_a_folder_pattern_gives_a_reader_only_its_own_formats():
    scans = PdfReader(match=["scans/**"])
    router = Router([scans])

    assert router.reader_for("scans/a.pdf", mime.PDF) is scans
    assert router.reader_for("other/a.pdf", mime.PDF) == PdfReader()
    assert router.reader_for("scans/a.txt", mime.TEXT) == TextReader()


def test_a_suffix_pattern_gives_a_reader_another_format():
    assert blocks(read("a.TXT", "# Title", MarkdownReader(match=["*.txt"]))) == [("heading", "# Title")]


def test_your_own_reader_takes_a_format_that_is_not_known():
    parsed = read("in/a.bin", b"# title\n\nbody", Shouting(match=["in/**"], metadata={"team": "ops"}))

    assert blocks(parsed) == [("heading", "# TITLE"), ("paragraph", "BODY")]
    assert parsed.documents[0].metadata["team"] == "ops"


def test_a_fault_in_a_reader_costs_one_file():
    with pytest.raises(FileError, match="KeyError: 'width'") as raised:
        read("a.txt", "text", Broken(match=["*"]))
    assert not raised.value.skipped


def test_a_guessed_mime_type_that_no_reader_knows_is_checked():
    assert Router().read(ByteStream(b"x = 1", "text/x-python", {"path": "a.py"})).metadata["lang"] == "py"


@pytest.mark.parametrize(
    ("router", "changed"),
    [
        (Router([PdfReader(metadata={"a": 1})]), {"a.pdf", "a.zip", "a.eml"}),
        (Router([ImageReader(metadata={"a": 1})]), {"a.docx", "a.zip", "a.eml"}),
        (Router(limits=Limits(seconds=5)), set()),
        (pickle.loads(pickle.dumps(Router())), set()),
    ],
)
def test_an_option_changes_the_keys_of_only_the_files_that_it_can_affect(router, changed):
    types = {name: mime.by_name(name) for name in ("a.pdf", "a.md", "a.docx", "a.zip", "a.eml", "a.jar")}

    assert {name for name, kind in types.items() if router.key(name, kind) != Router().key(name, kind)} == changed


def test_a_parse_does_not_depend_on_the_path():
    parsed = read("a/leave.md", "Text")

    assert parsed == read("b/other.md", "Text")
    assert (
        located(parsed.metadata, "docs/a/leave.md").items()
        >= {"source": "docs/a/leave.md", "file_name": "leave.md"}.items()
    )


def test_a_file_past_the_size_limit_is_refused_by_name():
    with pytest.raises(FileError, match=r"limits\.file_mb"):
        read("a.txt", "a" * (2**20 + 1), file_mb=1)


def test_the_recipes_load_no_parser():
    code = "import sys; from docmill.readers.router import Router; Router().recipe(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()

    assert not {"anydoc", "chardet", "lxml", "markdown_it", "numpy", "olefile", "yaml"} & set(loaded)
