"""Commands that account for files: `status`, `lineage` and `verify`."""

import textwrap
from pathlib import Path

import click

from docmill.cli.command import again, command, corpus, wants_json
from docmill.cli.output import as_json, counted, say, say_json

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


@command
@click.argument("name", metavar="PATH|ID")
@click.option(
    "--html", type=click.Path(dir_okay=False, path_type=Path), help="Write a page with the file and its chunks."
)
def lineage(name: str, html: Path | None) -> None:
    """Follow a file or a chunk through every stage, or learn why it cannot be found.

    \b
    Example:
      docmill lineage docs/manual.pdf
      docmill lineage docs/manual.pdf --html manual.html
    """
    found = corpus().lineage(name)
    if html:
        html.write_text(corpus().lineage_html(found.source), encoding="utf-8")
        return say_json({"out": str(html)}) if wants_json() else say(f"Wrote {html}.")
    if wants_json():
        return say_json(found)
    say(f"{found.source}: {_spoken(found.state)}. {found.reason}".rstrip(), bold=True)
    for step in found.steps:
        say(f"\n{step.stage}: {counted(step.rows, 'row')}", fg="cyan")
        facts = {**step.facts, "fingerprint": step.fingerprint, "run": step.run_id, "file": step.file}
        for key, value in {**facts, **step.recipe}.items():
            if value:
                say(f"  {key}: {value if isinstance(value, str) else as_json(value).decode().rstrip()}")
    for chunk in found.chunks:
        say(f"\nChunk {chunk['id']}  {chunk['start']}:{chunk['end']}  {chunk['place']}", fg="cyan")
        if "error" in chunk:
            say(f"  {chunk['error']}", fg="yellow")
        say(textwrap.indent(chunk.get("embedded_text", chunk["text"]), "  "))
    return None


@command
@click.option("--repair", is_flag=True, help="Make anew what is damaged or differs, by way of a sync.")
def verify(repair: bool) -> bool:
    """Compare the sources, the Parquet files and the index, byte for byte.

    \b
    Example:
      docmill verify --repair
    """
    found = corpus().verify(repair)
    if wants_json():
        say_json({"ok": found.ok, **found.to_dict()})
        return found.ok
    for faults, mark in ((found.repaired, "Repaired: "), (found.faults, "")):
        for fault in faults[:SHOWN]:
            say(mark + fault)
        if len(faults) > SHOWN:
            say(f"and {len(faults) - SHOWN:,} more; --json lists them")
    if found.ok:
        say(f"Sources, Parquet and index agree: {counted(found.files, 'file')}, {counted(found.chunks, 'chunk')}.")
    else:
        say(
            f"To see what is in the way, run: {again('sync')}"
            if repair
            else f"To mend it, run: {again('verify --repair')}"
        )
    return found.ok
