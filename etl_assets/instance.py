"""The project's own Dagster instance, which the command line and the UI share."""

from pathlib import Path

import dagster as dg

from docmill.project import Project

SETTINGS = """\
# docmill writes this file once; edits are kept.
telemetry:
  enabled: false
concurrency:
  runs:
    # One run uses every core.
    max_concurrent_runs: 1
"""


def home(project: Project) -> Path:
    folder = project.home / "dagster"
    if not (folder / "dagster.yaml").exists():
        folder.mkdir(parents=True, exist_ok=True)
        (draft := folder / "dagster.tmp").write_text(SETTINGS)
        draft.replace(folder / "dagster.yaml")
    return folder


def open_instance(project: Project) -> dg.DagsterInstance:
    return dg.DagsterInstance.from_config(str(home(project)))
