"""Commands that account for files: `status`, `lineage` and `verify`."""

import click

from docmill.cli.command import command, corpus, wants_json
from docmill.cli.output import counted, say, say_json

SHOWN = 20


@command
@click.option("--all", "everything", is_flag=True, help="List every file, the indexed ones too.")
def status(everything: bool) -> None:
    """Account for every file, as of the last sync.

    \b
    Example:
      docmill status --json | jq '.files[] | select(.state == "failed")'
    """
    found = corpus().status()
    if wants_json():
        return say_json(found)
    if not found.last_sync and not found.files:
        return say("Nothing is synced yet. Run: docmill sync FOLDER")
    say(f"Sources:   {', '.join(found.sources)}")
    say(f"Files:     {', '.join(f'{n:,} {_spoken(state)}' for state, n in sorted(found.counts.items())) or 'none'}")
    say(f"Index:     {counted(found.chunks, 'chunk')}" + (f", embedded by {found.embedder}" if found.embedder else ""))
    if found.last_sync:
        stop = f", stopped after {found.last_sync.stopped_at}" if found.last_sync.stopped_at else ""
        say(f"Last sync: {found.last_sync.started}{stop}")
        for warning in found.last_sync.warnings:
            say(warning, fg="yellow")
    if found.paused:
        say("Scheduled syncs wait since the last rollback. To resume them, run: docmill sync", fg="yellow")
    for state in sorted(found.counts):
        files = [
            file for file in found.files if file.state == state and (everything or state != "indexed" or file.reason)
        ]
        if files:
            say(f"\n{_spoken(state).capitalize()}", bold=True)
        for file in files if everything else files[:SHOWN]:
            say(f"  {file.source}" + (f": {file.reason}" if file.reason else ""))
        if len(files) > SHOWN and not everything:
            say(f"  and {len(files) - SHOWN:,} more; --all lists them")
    return None


def _spoken(state: str) -> str:
    return state.replace("_", " ")
