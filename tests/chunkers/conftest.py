import pytest

from docmill.embedders.onnx import OnnxEmbedder
from docmill.readers.router import Router
from docmill.records import ByteStream


@pytest.fixture(scope="session")
def ruler():
    return OnnxEmbedder().ruler()


@pytest.fixture(scope="session")
def read():
    router = Router()
    return lambda text, name="a.md": router.read(ByteStream.from_string(text, metadata={"path": name}))


@pytest.fixture(scope="session")
def assert_sound():
    """The promises that every chunker keeps."""

    def check(parsed, chunks, ruler, limit):
        covered = 0
        for chunk in chunks:
            assert chunk.text == parsed.text[chunk.start : chunk.end] == chunk.text.strip() != ""
            assert not parsed.text[covered : chunk.start].strip()
            assert chunk.plain.strip()
            assert "\0" not in chunk.plain
            assert ruler.count(chunk.plain) <= limit
            covered = max(covered, chunk.end)
        assert not parsed.text[covered:].strip()

    return check
