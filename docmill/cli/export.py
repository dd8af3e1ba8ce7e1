"""`docmill export`"""

import click

from docmill.cli.command import command, corpus
from docmill.cli.output import as_json


@command
@click.option("--format", "kind", type=click.Choice(["jsonl"]), default="jsonl", show_default=True)
@click.option(
    "--out", default="-", type=click.Path(dir_okay=False, allow_dash=True), help="A file, not standard output."
)
def export(kind: str, out: str) -> None:
    """Write every chunk in the index.

    \b
    Example:
      docmill export --format jsonl --out chunks.jsonl
    """
    with click.open_file(out, "wb", atomic=True) as file:
        file.writelines(map(as_json, corpus().chunks()))
