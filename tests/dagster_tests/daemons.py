"""Dagster's daemon, real or played in this process, and ways to wait for it."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from http.client import HTTPConnection

import dagster as dg

from etl_assets import build_definitions
from etl_assets.names import Names

QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


class Played:
    """Evaluates the real sensors, and executes the runs that they ask for."""

    def __init__(self, folder, instance, prefix="", defs=None):
        self.instance, self.names = instance, Names(prefix)
        self.defs = defs or build_definitions(folder, prefix)
        self.keys = set()

    def tick(self, sensor="continue_sync"):
        with dg.build_sensor_context(instance_ref=self.instance.get_ref(), definitions=self.defs) as context:
            return self.defs.resolve_sensor_def(self.names.of(sensor)).evaluate_tick(context)

    def tick_schedule(self):
        context = dg.build_schedule_context(self.instance, repository_def=self.defs.get_repository_def())
        return self.defs.resolve_schedule_def(self.names.of("scheduled_sync")).evaluate_tick(context)

    def run(self, job, partition=None, tags=None, assets=None):
        return self.defs.resolve_job_def(self.names.of(job)).execute_in_process(
            QUIET, self.instance, partition, raise_on_error=False, tags=tags, asset_selection=assets
        )

    def materialize(self, assets, partition=None):
        """As the button in the asset graph does."""
        keys = [dg.AssetKey.from_user_string(asset) for asset in assets]
        job = self.defs.resolve_implicit_global_asset_job_def()
        return job.execute_in_process(QUIET, self.instance, partition, asset_selection=keys)

    def finish(self):
        """Returns each run's shard or job, and whether it succeeded."""
        done = []
        while requests := self.tick().run_requests:
            for request in requests:
                assert request.run_key not in self.keys, "Dagster would ignore this request"
                self.keys.add(request.run_key)
                job = request.job_name.removeprefix(self.names.of(""))
                result = self.run(job, request.partition_key, request.tags, request.asset_selection)
                done.append((request.partition_key or job, result.success))
        return done

    def sync(self):
        assert self.run("sync").success
        return self.finish()


def until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.5)
    return found


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(command, folder, log, **variables):
    """A process group that does not outlive the test. Its output is printed, which pytest shows on a failure."""
    with log.open("wb") as file:
        process = subprocess.Popen(
            list(map(str, command)),
            cwd=folder,
            env=os.environ | {name: str(value) for name, value in variables.items()},
            stdout=file,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    try:
        yield process
    finally:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(20)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        print(f"--- {log.name}\n{log.read_text(errors='replace')[-3000:]}")


@contextmanager
def ui(project):
    """`docmill ui`, once it answers. Yields its port."""
    port = free_port()
    with running(
        [sys.executable, "-P", "-m", "docmill", "ui", "--port", port], project, project.parent / "ui.log"
    ) as server:
        until(lambda: server.poll() is not None or listens(port))
        assert server.poll() is None
        yield port


def graphql(port, query):
    connection = HTTPConnection("127.0.0.1", port, timeout=120)
    connection.request("POST", "/graphql", json.dumps({"query": query}), {"Content-Type": "application/json"})
    with connection.getresponse() as response:
        return json.load(response)["data"]
