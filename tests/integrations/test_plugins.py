"""The plug-ins under test are those of docs/extending.md."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from docmill import Corpus, parse
from etl_assets.instance import home
from etl_assets.partitions import FIRST

PAGE = (Path(__file__).parents[2] / "docs" / "extending.md").read_text(encoding="utf-8")
CODE = "".join(re.findall(r"(?ms)^# plugins\.py\n(.*?)^```$", PAGE))
CONFIG = re.search(r"(?ms)^```toml\n(.*?)^```$", PAGE)[1]
CLASSES = {
    "readers": "IniReader",
    "chunkers": "BlockChunker",
    "enrichers": "CodeEnricher",
    "embedders": "WordEmbedder",
    "writers": "FolderWriter",
}


@pytest.fixture(autouse=True)
def _a_project_with_plug_ins(project, docs, monkeypatch):
    (docs / "pump.ini").write_text("[Pump]\nspeed = 1400\nseal = KX-4417\n")
    (project / "plugins.py").write_text(CODE)
    (project / "docmill.toml").write_text(f'[[sources]]\npath = "docs"\n{CONFIG}')
    monkeypatch.chdir(project)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.modules.pop("plugins", None)


def all_five_ran(project):
    rows = sorted((json.loads(file.read_text()) for file in project.glob("mirror/*.chunk")), key=lambda r: r["start"])
    assert [row["text"] for row in rows] == ["# Pump\n- speed: 1400", "- seal: KX-4417"]
    assert [(row["metadata"]["has_code"], len(row["vector"])) for row in rows] == [(False, 256)] * 2


@pytest.mark.slow
def test_a_new_version_reruns_its_stage(corpus, project, monkeypatch):
    corpus.sync()
    all_five_ran(project)

    def work_after_a_new(name):
        monkeypatch.setattr(getattr(sys.modules["plugins"], name), "version", "2")
        report = Corpus(project).sync()
        redone = [stage for stage, counts in report.stages.items() if counts.get("files_done") or counts.get("written")]
        return redone[0], report.parsed, report.embedded

    assert work_after_a_new("IniReader") == ("parsed_documents", 1, 0)
    assert work_after_a_new("BlockChunker") == ("chunks", 0, 0)
    assert work_after_a_new("CodeEnricher") == ("enriched_chunks", 0, 0)
    # The chunks are measured with the embedder's tokenizer.
    assert work_after_a_new("WordEmbedder") == ("chunks", 0, 2)
    assert work_after_a_new("FolderWriter") == ("writers", 0, 0)
    all_five_ran(project)


@pytest.mark.slow
def test_an_installed_package_s_entry_points_are_found_by_short_names(project, cli, tmp_path):
    (info := tmp_path / "site" / "mine-1.0.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: mine\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("".join(f"[docmill.{g}]\nmine = mine:{c}\n" for g, c in CLASSES.items()))
    (project / "plugins.py").rename(info.parent / "mine.py")
    (project / "docmill.toml").write_text(re.sub(r"plugins:\w+", "mine", CONFIG))

    result = cli("sync", "docs", env={**os.environ, "PYTHONPATH": str(info.parent)})

    assert result.returncode == 0, result.stderr
    all_five_ran(project)


@pytest.mark.slow
def test_classes_of_a_script_with_no_main_guard_reach_the_workers(project):
    (project / "docmill.toml").unlink()
    example = re.search(r"(?ms)^corpus = docmill.Corpus\(.*?^corpus.sync.*?$", PAGE)[0]
    (project / "script.py").write_text(f"import docmill\n{CODE}\n{example}\nprint(corpus.search('seal')[0].text)")

    result = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True, timeout=300)

    assert result.stdout == "- seal: KX-4417\n", result.stderr
    all_five_ran(project)


@pytest.mark.slow
def test_dagster_s_own_command_runs_them(project, corpus):
    corpus.sync(until="inventory")
    environment = {**os.environ, "DAGSTER_HOME": str(home(corpus.project)), "DOCMILL_PROJECT": str(project)}
    command = [sys.executable, "-P", "-m", "dagster", "asset", "materialize", "-m", "etl_assets.definitions"]

    result = subprocess.run(
        [*command, "--select", "*", "--partition", FIRST], env=environment, capture_output=True, text=True, timeout=300
    )

    assert result.returncode == 0, result.stderr
    all_five_ran(project)


@pytest.mark.slow
def test_docling_reads_a_file_into_blocks_with_places(example_plugins):
    pytest.importorskip("docling", reason="Docling is not installed")
    from docling_reader import DoclingReader

    parsed = parse(Path(__file__).parents[1] / "readers/files/mill.pptx", DoclingReader(match=["*.pptx"]))

    # Its second slide is blank.
    assert {block.page for block in parsed.blocks} == {1, 3, 4}
    assert {block.kind for block in parsed.blocks} >= {"heading", "paragraph"}
