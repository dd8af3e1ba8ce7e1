"""`docmill search`"""

import textwrap
from collections.abc import Callable
from typing import Any

import click

from docmill.cli.command import command, corpus, wants_json
from docmill.cli.output import note, say, say_json


def _pairs(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> dict[str, list[str]]:
    where: dict[str, list[str]] = {}
    for pair in given:
        key, equals, value = pair.partition("=")
        if not (key and equals):
            raise click.BadParameter(f"{pair!r} is not KEY=VALUE.")
        where.setdefault(key, []).append(value)
    return where


def filter_options(function: Callable[..., Any], format_as: str = "format") -> Callable[..., Any]:
    """Adds the keyword arguments of `FilterOptions`. A command with a `format` of its own gives another name."""
    options = [
        click.option("--path", multiple=True, metavar="PATTERN", help="Only files that match, as in .gitignore."),
        click.option("--type", format_as, multiple=True, metavar="FORMAT", help="Only files of a format, such as pdf."),
        click.option("--where", multiple=True, metavar="KEY=VALUE", callback=_pairs, help="Only this metadata."),
    ]
    for option in reversed(options):
        function = option(function)
    return function


def ranking_options(function: Callable[..., Any]) -> Callable[..., Any]:
    modes = click.Choice(["hybrid", "vector", "keyword"])
    function = click.option("--rerank/--no-rerank", default=None, help="Order by a cross-encoder, or not.")(function)
    return click.option("--mode", type=modes, default="hybrid", show_default=True)(function)


@command
@click.argument("query")
@click.option("-k", type=click.IntRange(min=1), default=10, show_default=True, help="How many hits.")
@click.option("--neighbours", type=click.IntRange(min=0), default=0, help="Chunks to add before and after each hit.")
@ranking_options
@filter_options
def search(query: str, **options: Any) -> None:
    """Find the chunks that best match QUERY.

    \b
    Example:
      docmill search "how do I roll back a transaction" -k 3
    """
    hits = corpus().search(query, **options)
    if wants_json():
        return say_json(hits)
    if not hits:
        note("Nothing was found.")
    for number, hit in enumerate(hits, 1):
        headings = " > ".join(hit.headings)
        say(f"{number}. {hit.source}", end="", bold=True)
        say(
            "".join(f"  {part}" for part in dict.fromkeys((hit.place, headings)) if part) + f"  ({hit.score:.2f})",
            fg="cyan",
        )
        text = " ".join(hit.text.split())
        say(
            textwrap.fill(text[:400] + "…" * (len(text) > 400), 100, initial_indent="   ", subsequent_indent="   ")
            + "\n"
        )
    return None
