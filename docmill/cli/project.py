"""Commands that set a project up and serve it: `init` and `ui`."""

import signal
from contextlib import suppress

import click

from docmill.cli.command import command, corpus, wants_json
from docmill.cli.output import note, say, say_json


@command
def init() -> None:
    """Write a commented docmill.toml.

    \b
    Example:
      docmill init --project ./kb
    """
    file = corpus().init()
    if wants_json():
        say_json({"config": str(file)})
    else:
        say(f"Wrote {file}. Every option in it is optional.")


@command
@click.option("--port", type=click.IntRange(1, 65535), default=3000, show_default=True)
def ui(port: int) -> bool:
    """Serve the Dagster UI and daemon for this project, on this machine only.

    \b
    Example:
      docmill ui --port 3001
    """
    # A shell starts a background job with Ctrl-C ignored. Dagster would inherit that, and then ignore SIGTERM too.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    note(f"Starting the Dagster UI at http://127.0.0.1:{port} (Ctrl-C stops it).")
    with suppress(KeyboardInterrupt):
        return corpus().ui(port) == 0
    return True
