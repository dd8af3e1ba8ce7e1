"""The command that serves the Dagster UI and daemon for a project."""

import os
import socket
import subprocess
import sys

from docmill.errors import DocmillError
from docmill.project import Project
from etl_assets.instance import home

WORKSPACE = "load_from:\n  - python_module:\n      module_name: etl_assets.definitions\n      location_name: docmill\n"


def command(project: Project, port: int) -> tuple[list[str], dict[str, str]]:
    """Its arguments and its environment."""
    folder = home(project)
    (workspace := folder / "workspace.yaml").write_text(WORKSPACE)
    arguments = ["dev", "--workspace", str(workspace), "--host", "127.0.0.1", "--port", str(port)]
    settings = {"DAGSTER_HOME": str(folder), "DOCMILL_PROJECT": str(project.folder), "PYTHONWARNINGS": "ignore"}
    return [sys.executable, "-P", "-m", "dagster", *arguments, "--log-level", "warning"], {**os.environ, **settings}


def serve(project: Project, port: int) -> int:
    with socket.socket() as probe:
        if probe.connect_ex(("127.0.0.1", port)) == 0:
            raise DocmillError(f"Port {port} is in use. Choose another: docmill ui --port {port + 1}")
    arguments, environment = command(project, port)
    with subprocess.Popen(arguments, env=environment, cwd=project.folder) as server:
        try:
            return server.wait()
        finally:
            server.terminate()
