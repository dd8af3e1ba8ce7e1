"""`docmill search`"""

import textwrap
from collections.abc import Callable
from typing import Any

import click

from docmill.cli.command import command, corpus, wants_json
from docmill.cli.output import note, say, say_json
from docmill.records import Hit

_COPIES = 3
_CHARACTERS = 400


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
      docmill search '"shaft seal" XK-4471' --type pdf --path "manuals/" --where author=Ada
    """
    hits = corpus().search(query, **options)
    if wants_json():
        return say_json(hits)
    if not hits:
        note("Nothing was found.")
    for number, hit in enumerate(hits, 1):
        _show(number, hit)
    return None


def _show(number: int, hit: Hit) -> None:
    places = dict.fromkeys((hit.place, " > ".join(hit.headings)))
    say(f"{number}. {hit.source}", end="", bold=True)
    say("".join(f"  {place}" for place in places if place) + f"  ({hit.score:.2f})", fg="cyan")
    if hit.copies:
        more = len(hit.copies) - _COPIES
        say(f"   Also in {', '.join(hit.copies[:_COPIES])}" + f" and {more:,} more" * (more > 0), fg="cyan")
    for chunk in (*hit.before, hit, *hit.after):
        text = " ".join(chunk.text.split())
        if len(text) > _CHARACTERS and not (hit.before or hit.after):
            text = text[:_CHARACTERS] + "…"
        say(textwrap.fill(text, 100, initial_indent="   ", subsequent_indent="   "), dim=chunk is not hit)
    say()
