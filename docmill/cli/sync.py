"""`docmill sync`"""

from typing import TYPE_CHECKING, Any

import click

from docmill.cli.command import command, corpus, folder, wants_json
from docmill.cli.output import counted, note, progress_bars, say, say_json

if TYPE_CHECKING:
    from docmill.records import SyncReport


@command
@click.argument("sources", nargs=-1, type=click.Path())
@click.option("--until", metavar="STAGE", default="search_index", help="Stop after this stage; the next sync resumes.")
@click.option("--confirm-deletes", is_flag=True, help="Carry out the deletes that are held.")
@click.option("--retry", is_flag=True, help="Try failed and partly read files, and failed enrichments, again.")
@click.option("--forget", multiple=True, metavar="NAME", help="Drop a remembered source, and its files from the index.")
@click.option("--scheduled", is_flag=True, help="For cron: do not undo a rollback.")
def sync(sources: tuple[str, ...], **options: Any) -> bool:
    """Bring the index up to date.

    SOURCES are folders, files or URLs. They are remembered, so later syncs need not name them.

    \b
    Example:
      docmill sync ./docs s3://bucket/reports
    """
    with progress_bars() as progress:
        waiting = lambda: note("Another sync of this project is running. Waiting for it to end.")  # noqa: E731
        report = corpus().sync(*sources, progress=progress, waiting=waiting, **options)
    show(report)
    return report.ok


def show(report: "SyncReport") -> None:
    if wants_json():
        say_json(report)
    else:
        kinds = ("added", "changed", "removed", "unchanged", "failed", "skipped", "partly_read")
        files = [f"{number:,} {kind.replace('_', ' ')}" for kind in kinds if (number := getattr(report, kind))]
        if report.stopped_at:
            say(f"Stopped after {report.stopped_at}; `docmill status --json` lists its files. The next sync resumes.")
        else:
            say(f"Files: {', '.join(files) or 'none'}.")
        work = f"Parsed {counted(report.parsed, 'file')} and embedded {counted(report.embedded, 'text')}"
        say(f"{work} in {report.seconds:.1f} s. The index holds {counted(report.chunks, 'chunk')}.")
    for source, reason in report.failures.items():
        note(f"Failed: {source}: {reason}")
    for warning in report.warnings:
        note(warning)
    if report.failed > len(report.failures) or report.partly_read or report.unenriched:
        note(f"For each file that is not wholly indexed, see: {again('status')}")
    if report.held:
        note(
            f"The delete of {counted(report.held, 'file')} is held, in case it is an accident. "
            f"To carry it out, run: {again('sync --confirm-deletes')}"
        )


def again(arguments: str) -> str:
    """A command for this project, ready to paste."""
    import shlex

    return f"docmill {arguments}" + ("" if folder() == "." else f" --project {shlex.quote(folder())}")
