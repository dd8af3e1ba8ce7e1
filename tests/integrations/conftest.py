import os
import shutil
from pathlib import Path

import pytest

from docmill import Corpus

# The frameworks under test report their use unless told not to.
os.environ |= {"HAYSTACK_TELEMETRY_ENABLED": "False", "LANGSMITH_TRACING": "false", "LANGCHAIN_TRACING_V2": "false"}

NOTE = """\
---
author: Ada
page: cover
score: high
---
# </title><script>document.title = 'run'</script>

Tags stay text: <img src=x onerror="document.title = 'run'"> {{ 7 * 7 }} 😀 \u2028 \x9b31m \x1b[2J done.
"""


@pytest.fixture(scope="session")
def synced(tmp_path_factory, examples):
    """The example documents and an awkward note, in two shards. Tests only read it."""
    folder = tmp_path_factory.mktemp("synced")
    shutil.copytree(examples, folder / "docs")
    (folder / "docs" / "note.md").write_text(NOTE, encoding="utf-8")
    (folder / "docs" / "secret.txt").write_text("Left out of the index.")
    (folder / "docmill.toml").write_text(
        '[[sources]]\npath = "docs"\nexclude = ["secret.txt"]\n[storage]\nsparse = true\n[sync]\nshard_files = 3\n'
    )
    corpus = Corpus(folder)
    assert corpus.sync().added == 5
    return corpus


@pytest.fixture
def copied(synced, tmp_path):
    """A copy of it that a test may change."""
    return Corpus(shutil.copytree(synced.folder, tmp_path / "copy"))


@pytest.fixture
def example_plugins(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples" / "plugins")
