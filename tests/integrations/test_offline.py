import os
import shutil
import subprocess
import sys

import pytest

from docmill import Corpus

# Records the state of the switch at the moment when onnxruntime, which reads it once, is first imported.
WATCHED = """
import os, sys
def watch(event, details):
    if event == "import" and details[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"))
sys.addaudithook(watch)
"""
NO_NETWORK = """
import os, sys
def refuse(event, details):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        print("used the network:", event, details, file=sys.stderr)
        os._exit(9)
sys.addaudithook(refuse)
"""


@pytest.mark.parametrize(
    "use", ["import docmill.readers.ocr", "from docmill.embedders import OnnxEmbedder; OnnxEmbedder().warm()"]
)
def test_onnxruntime_s_telemetry_is_off_before_it_is_imported(use):
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}

    result = subprocess.run([sys.executable, "-c", WATCHED + use], env=environment, capture_output=True, text=True)

    assert result.stdout == "1\n", result.stderr


@pytest.mark.slow
def test_a_fetched_folder_serves_a_machine_that_opens_no_connection(cli, project, examples, tmp_path):
    (project / "docmill.toml").write_text('[chunker]\nuse = "tokens"\n')
    fetched = cli("fetch", "--json", env={**os.environ, "HF_HUB_CACHE": str(tmp_path / "models")})
    assert fetched.returncode == 0, fetched.stderr

    shutil.move(tmp_path / "models", tmp_path / "copied")
    (tmp_path / "sitecustomize.py").write_text(NO_NETWORK)
    closed = {**os.environ, "HF_HUB_CACHE": str(tmp_path / "copied"), "PYTHONPATH": str(tmp_path)}
    synced, found = cli("sync", examples, env=closed), cli("search", "undo a transaction", "--json", env=closed)

    assert (synced.returncode, found.returncode) == (0, 0), synced.stderr + found.stderr
    assert found.json[0]["source"] == "docs/database-guide.md"


def test_fetch_gets_the_vocabulary_of_an_enricher_s_own_model(project):
    llm = {"base_url": "http://127.0.0.1/v1", "model": "local"}

    ready = Corpus(project, llm=llm, enrichers=[{"use": "summary", "model": "gpt-4o"}, {"use": "context"}]).fetch()

    assert [line.rpartition(" ")[2] for line in ready if "vocabulary" in line] == ["local", "gpt-4o"]
