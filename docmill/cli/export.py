"""`docmill export`"""

import io
import sys
from functools import partial
from typing import Any, BinaryIO, cast

import click

from docmill.cli.command import command, corpus, wants_json
from docmill.cli.output import counted, note, safe, say_json
from docmill.cli.search import filter_options
from docmill.errors import DocmillError


class _Lines(io.RawIOBase):
    """Standard output, for lines that have to be changed on their way. An export of JSON writes one at a time."""

    def __init__(self, as_array: bool) -> None:
        self._as_array, self._before = as_array, "["

    def write(self, line: Any) -> int:
        text = self._before + line.decode().rstrip("\n") if self._as_array else line.decode()
        self._before = ",\n"
        sys.stdout.buffer.write((safe(text) if sys.stdout.isatty() else text).encode())
        return len(line)


@command
@click.option(
    "--format", "kind", type=click.Choice(["jsonl", "parquet", "haystack", "text"]), default="jsonl", show_default=True
)
@click.option("--out", type=click.Path(dir_okay=False, allow_dash=True), help="A file, not standard output.")
@click.option("--append", is_flag=True, help="Add to the file instead of replacing it.")
@click.option("--vectors", is_flag=True, help="jsonl: add each chunk's vectors.")
@click.option("--markers", is_flag=True, help="text: put a line with its number and pages before each chunk.")
@click.option("--mode", type=click.Choice(["none", "all", "embed", "inference"]), help="text: which metadata to show.")
@partial(filter_options, format_as="type")
def export(kind: str, out: str | None, **options: Any) -> None:
    """Write every chunk in the index, or those that pass the filters.

    \b
    Example:
      docmill export > chunks.jsonl
      docmill export --format parquet --type pdf --out manuals.parquet
    """
    if out and out != "-":
        count = corpus().export(out, kind, **options)
        if wants_json():
            return say_json({"out": out, "chunks": count})
        return note(f"Wrote {counted(count, 'chunk')} to {out}.") if sys.stderr.isatty() else None
    if options["append"]:
        raise DocmillError("--append adds to a file. Name it with --out.")
    if (kind == "parquet" and sys.stdout.isatty()) or (wants_json() and kind in ("parquet", "text")):
        raise DocmillError(f"The format {kind} cannot be shown here. Name a file with --out.")
    changed = wants_json() or sys.stdout.isatty()
    count = corpus().export(cast(BinaryIO, _Lines(wants_json())) if changed else sys.stdout.buffer, kind, **options)
    if wants_json():
        sys.stdout.buffer.write(b"]\n" if count else b"[]\n")
    return None
