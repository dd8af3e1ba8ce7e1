"""A Postgres server of the test's own, from the programs on PATH."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest


@contextmanager
def postgres():
    """Yields the URL of an empty database on loopback that needs no password. Without Postgres, the test skips."""
    if not (shutil.which("initdb") and shutil.which("pg_ctl")):
        pytest.skip("Postgres is not on PATH; conda-forge has it as `postgresql` and `pgvector`")
    # Postgres refuses to run as root, and another user cannot enter pytest's own temporary folder.
    account = {"user": "nobody"} if hasattr(os, "geteuid") and os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory(prefix="postgres-") as folder:
        if account:
            shutil.chown(folder, **account)
        data, log = Path(folder, "data"), Path(folder, "log")

        def run(*command):
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120, **account)
            assert done.returncode == 0, done.stderr + (log.read_text() if log.exists() else "")

        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        run("initdb", "-D", data, "-U", "docmill", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        settings = f"-p {port} -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c fsync=off"
        run("pg_ctl", "start", "-D", data, "-l", log, "-o", settings, "--wait")
        try:
            yield f"postgresql://docmill@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "-D", data, "-m", "immediate", "--wait")
