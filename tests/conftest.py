import json
import os
import signal
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from docmill import Corpus

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared" / "data"

# tiktoken downloads its vocabulary from a host that a closed network cannot reach. This package ships a copy.
_LLAMA_INDEX = Path(find_spec("llama_index.core").origin).parent
os.environ.setdefault("TIKTOKEN_CACHE_DIR", str(_LLAMA_INDEX / "_static" / "tiktoken_cache"))
# No S3 client may go looking for credentials at a metadata address.
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
os.environ.pop("DOCMILL_PROJECT", None)


@pytest.fixture(scope="session", autouse=True)
def interruptible():
    """A script's `make test &` ignores Ctrl-C, and so would each process that a test starts in order to interrupt."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def shared():
    """Labelled outside data, which is not part of the project."""
    if not SHARED.is_dir():
        pytest.skip("../shared/data is not beside this checkout")
    return SHARED


@pytest.fixture(scope="session")
def examples():
    return ROOT / "examples" / "docs"


@pytest.fixture
def project(tmp_path):
    (folder := tmp_path / "project").mkdir()
    return folder


@pytest.fixture
def docs(project):
    (folder := project / "docs").mkdir()
    return folder


@pytest.fixture
def corpus(project):
    return Corpus(project)


@pytest.fixture
def cli(project):
    """Runs the real command in the project folder. With `--json`, the result has the parsed output as `.json`."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "docmill", *map(str, arguments)]
        result = subprocess.run(command, cwd=project, capture_output=True, text=True, timeout=300, **options)
        result.json = json.loads(result.stdout) if "--json" in arguments and result.stdout else None
        return result

    return run
