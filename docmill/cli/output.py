"""Printing. Results go to standard output; progress and remarks to standard error."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

# A document or a file name must not be able to move the cursor, retitle the window or turn a line round.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LABELS = {
    "shards": "Shards",
    "raw_files": "Hashing files",
    "parsed_documents": "Reading files",
    "chunks": "Chunking files",
    "enriched_chunks": "Enriching chunks",
    "vector_rows": "Embedding texts",
    "search_index": "Indexing",
}


def safe(text: object) -> str:
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], str(text))


def say(text: object = "", end: str = "\n", **style: Any) -> None:
    line = safe(text) + end
    click.echo(click.style(line, **style) if style and not os.environ.get("NO_COLOR") else line, nl=False)


def note(text: object) -> None:
    click.echo(safe(text), err=True)


def as_json(value: object) -> bytes:
    """One line of UTF-8, whatever the terminal's charset."""
    text = json.dumps(value, ensure_ascii=False, default=lambda record: record.to_dict())
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text).encode() + b"\n"


def say_json(value: object) -> None:
    click.echo(as_json(value), nl=False)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@contextmanager
def progress_bars() -> Iterator[Callable[[str, int, int], None] | None]:
    """Bars with a rate and the time left, in a terminal. A pipe or a cron job gets none."""
    if not sys.stderr.isatty():
        yield None
        return
    bars: Any = None
    tasks: dict[str, Any] = {}

    def advance(stage: str, done: int, more: int) -> None:
        nonlocal bars
        if stage not in tasks:
            if more <= (stage == "shards"):
                return
            bars = bars or _started_bars()
            tasks[stage] = bars.add_task(_LABELS.get(stage, stage), total=0)
        if more:
            bars.update(tasks[stage], total=bars.tasks[tasks[stage]].total + more)
        bars.advance(tasks[stage], done)

    try:
        yield advance
    finally:
        if bars:
            bars.stop()


def _started_bars() -> Any:
    from rich import progress
    from rich.console import Console
    from rich.text import Text

    class Rate(progress.ProgressColumn):
        def render(self, task: progress.Task) -> Text:
            speed = task.finished_speed or task.speed
            return Text(f"{speed:,.1f}/s" if speed else "", style="progress.data.speed")

    columns = (progress.BarColumn(), progress.MofNCompleteColumn(), Rate(), progress.TimeRemainingColumn())
    bars = progress.Progress(
        "{task.description}", *columns, console=Console(stderr=True), transient=True, refresh_per_second=4
    )
    bars.start()
    return bars
