"""Commands that change what was stored: `history`, `rollback` and `purge`."""

import click

from docmill.cli.command import again, command, corpus, wants_json
from docmill.cli.output import counted, note, say, say_json


@command
def history() -> None:
    """List the states of the index that rollback can return to.

    \b
    Example:
      docmill history
    """
    states = corpus().history()
    if wants_json():
        return say_json(states)
    if not states:
        say("Nothing is synced yet. Run: docmill sync FOLDER")
    for state in reversed(states):
        changes = f"+{state.added:,} ~{state.changed:,} -{state.removed:,} files"
        facts = (state.time, state.cause, changes, counted(state.chunks, "chunk"), state.embedder)
        say(f"{state.number:>4}  {'  '.join(facts)}" + "  (live)" * state.live, bold=state.live)
    return None


@command
@click.argument("number", type=int, required=False)
def rollback(number: int | None) -> None:
    """Return the index to the state before, or to state NUMBER of the history.

    Scheduled syncs then wait until you run a sync yourself.

    \b
    Example:
      docmill rollback 12
    """
    state = corpus().rollback(number)
    if wants_json():
        say_json(state)
    else:
        say(f"Done: {state.cause}. The index holds {counted(state.chunks, 'chunk')}, embedded by {state.embedder}.")
    note(f"Scheduled syncs now wait. To resume them, run: {again('sync')}")


@command
@click.argument("path")
@click.option("--undo", is_flag=True, help="Let syncs index it again.")
def purge(path: str, undo: bool) -> None:
    """Erase a file's or a folder's text and vectors from all that docmill stored, and keep it out.

    The file itself is not touched.

    \b
    Example:
      docmill purge docs/hr/salaries.xlsx
    """
    if undo:
        name = corpus().unpurge(path)
        return say_json({"admitted": name}) if wants_json() else say(f"The next sync indexes {name} again.")
    result = corpus().purge(path)
    if wants_json():
        say_json(result)
    else:
        erased = f"{counted(len(result.erased), 'file')} and {counted(result.chunks, 'live chunk')}"
        say(f"Erased {erased}. Later syncs leave {path} out.")
    for warning in result.warnings:
        note(warning)
    for copy in result.copies:
        note(f"{copy} has the same content, and is still indexed.")
    return None
