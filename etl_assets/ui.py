"""Serves the Dagster UI and daemon for a project."""

import json
import os
import socket
import subprocess
import sys
from contextlib import suppress
from http.client import HTTPConnection, HTTPException

from docmill.config import FILE
from docmill.errors import DocmillError
from docmill.project import Project
from docmill.store.inventory import Inventory
from etl_assets import partitions
from etl_assets.build import build_definitions
from etl_assets.instance import home, open_instance
from etl_assets.names import Names

HOST = "127.0.0.1"
WORKSPACE = "load_from:\n  - python_module:\n      module_name: etl_assets.definitions\n      location_name: docmill\n"
_RELOAD = 'mutation { reloadRepositoryLocation(repositoryLocationName: "docmill") { __typename } }'


def serve(project: Project, port: int) -> int:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((HOST, port))
        except OSError as error:
            raise DocmillError(f"Port {port}: {error.strerror}. Choose another: docmill ui --port {port + 1}") from None
    # What is wrong with the schedule is said here in one line, and not in the UI with a traceback.
    build_definitions(project.folder)
    with open_instance(project) as instance:
        partitions.register(instance, Names(), Inventory.read(project.store))
    # Dagster imports from its working folder, where a user's `email.py` must shadow nothing.
    (folder := project.home / "ui").mkdir(parents=True, exist_ok=True)
    (folder / "workspace.yaml").write_text(WORKSPACE)
    settings = {"DAGSTER_HOME": str(home(project)), "DOCMILL_PROJECT": str(project.folder), "PYTHONWARNINGS": "ignore"}
    command = [sys.executable, "-m", "dagster", "dev", "--workspace", "workspace.yaml", "--host", HOST]
    command += ["--port", str(port), "--log-level", "warning", "--code-server-log-level", "warning"]
    with subprocess.Popen(command, env=os.environ | settings, cwd=folder) as server:
        try:
            _follow_config(project, server, port)
        finally:
            _stop(server)
    return server.returncode


def _stop(server: "subprocess.Popen[bytes]") -> None:
    # Ctrl-C reaches the server too, and a second signal would break off its shutdown.
    for seconds, insist in ((5, server.terminate), (60, server.kill)):
        try:
            server.wait(seconds)
        except subprocess.TimeoutExpired:
            insist()


def _follow_config(project: Project, server: "subprocess.Popen[bytes]", port: int) -> None:
    """Reloads the definitions after each edit, as they hold the schedule's times and the code versions."""

    def read() -> bytes:
        with suppress(OSError):
            return (project.folder / FILE).read_bytes()
        return b""

    loaded = read()
    while server.poll() is None:
        with suppress(subprocess.TimeoutExpired):
            server.wait(1)
        if (text := read()) != loaded:
            connection = HTTPConnection(HOST, port, timeout=120)
            # The server may still be starting, and is then asked again.
            with suppress(OSError, HTTPException):
                connection.request(
                    "POST", "/graphql", json.dumps({"query": _RELOAD}), {"Content-Type": "application/json"}
                )
                connection.getresponse().read()
                loaded = text
            connection.close()
