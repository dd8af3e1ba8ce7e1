"""`docmill sync` and `docmill plan`."""

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import click

from docmill.cli.command import again, command, corpus, wants_json
from docmill.cli.output import counted, note, progress_bars, say, say_json

if TYPE_CHECKING:
    from docmill.records import SyncReport

SHOWN = 10


@command
@click.argument("sources", nargs=-1, type=click.Path())
@click.option("--until", metavar="STAGE", default="search_index", help="Stop after this stage; the next sync resumes.")
@click.option("--confirm-deletes", is_flag=True, help="Carry out the deletes that are held.")
@click.option("--retry", is_flag=True, help="Try failed and partly read files, and failed enrichments, again.")
@click.option("--forget", multiple=True, metavar="NAME", help="Drop a remembered source, and its files from the index.")
@click.option("--scheduled", is_flag=True, help="For cron: do not undo a rollback.")
@click.option("--watch", is_flag=True, help="Stay running, and sync whenever a file changes.")
def sync(sources: tuple[str, ...], watch: bool, **options: Any) -> bool:
    """Bring the index up to date.

    SOURCES are folders, files or URLs. They are remembered, so later syncs need not name them.

    \b
    Example:
      docmill sync ./docs s3://bucket/reports
    """
    if watch:
        return _watch(sources, options)
    with progress_bars() as progress:
        waiting = lambda: note("Another sync of this project is running. Waiting for it to end.")  # noqa: E731
        report = corpus().sync(*sources, progress=progress, waiting=waiting, **options)
    show(report)
    return report.ok


def _watch(sources: tuple[str, ...], options: dict[str, Any]) -> bool:
    if options["until"] != "search_index" or options["confirm_deletes"] or options["retry"] or options["forget"]:
        raise click.UsageError("--watch takes no other option. Run that sync first, and then watch.")
    note("Watching for changes (Ctrl-C stops it).")
    with suppress(KeyboardInterrupt):
        for outcome in corpus().watch(*sources):
            if isinstance(outcome, Exception):
                note(f"docmill: {outcome}")
            else:
                show(outcome)
    return True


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
        for line in _llm_use(report):
            say(line)
    for source, reason in report.failures.items():
        note(f"Failed: {source}: {reason}")
    for warning in report.warnings:
        note(warning)
    if report.failed > len(report.failures) or report.partly_read or report.unenriched:
        note(f"For each file that is not wholly indexed, see: {again('status')}")
    if report.held:
        note(
            f"The delete of {counted(report.held, 'file')} is held, in case it is an accident. "
            f"To carry it out{' where the source could be listed' * bool(report.warnings)}, "
            f"run: {again('sync --confirm-deletes')}"
        )


def _llm_use(report: "SyncReport") -> Iterator[str]:
    for counts in report.stages.values():
        for name in (key.removesuffix("/calls") for key in counts if key.endswith("/calls") and counts[key]):
            calls, sent, received, cost = (
                counts.get(f"{name}/{key}", 0) for key in ("calls", "prompt_tokens", "completion_tokens", "cost")
            )
            price = f", costing {cost:,.4f}" if cost else ""
            yield f"{name}: {counted(int(calls), 'LLM call')}, {sent:,.0f} tokens in and {received:,.0f} out{price}."


@command
@click.argument("sources", nargs=-1, type=click.Path())
@click.option("--confirm-deletes", is_flag=True, help="As if the held deletes were confirmed.")
@click.option("--retry", is_flag=True, help="As if failures were tried again.")
def plan(sources: tuple[str, ...], **options: Any) -> None:
    """Say what a sync would do, why, and what it would cost. Changes nothing.

    \b
    Example:
      docmill plan ./more-docs
    """
    found = corpus().plan(*sources, **options)
    for warning in found.warnings:
        note(warning)
    if wants_json():
        return say_json(found)
    if not found.files and not found.stages:
        return say("Nothing to do.")
    say(
        f"Files: {found.added:,} to add, {found.changed:,} to change, {found.removed:,} to remove, {found.held:,} held."
    )
    for action in ("add", "change", "remove", "hold"):
        files = [file for file in found.files if file.action == action]
        for file in files[:SHOWN]:
            say(f"  {action:<7}{file.source}: {file.why}")
        if len(files) > SHOWN:
            say(f"  and {len(files) - SHOWN:,} more to {action}; --json lists them")
    for stage, reasons in found.stages.items():
        say(f"Runs {stage}: {'; '.join(reasons)}.")
    cost = found.estimate
    embeds = f"{counted(cost.embedded, 'text')} ({counted(cost.embedding_tokens, 'token')})"
    say(f"Would parse {counted(cost.parsed, 'file')} and embed {embeds}.")
    if cost.calls:
        say(f"Would make {counted(cost.calls, 'LLM call')}, with about {counted(cost.prompt_tokens, 'prompt token')}.")
    if cost.cost is not None:
        say(f"Would cost about {cost.cost:,.4f}, at the prices in the config.")
    if cost.sampled < 1:
        say(f"These figures are scaled up from {cost.sampled:.1%} of the work.")
    return None
