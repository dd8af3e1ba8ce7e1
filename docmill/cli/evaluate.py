"""`docmill eval`"""

from typing import TYPE_CHECKING, Any

import click

from docmill.cli.command import command, corpus, wants_json
from docmill.cli.output import counted, note, say, say_json
from docmill.cli.search import ranking_options

if TYPE_CHECKING:
    from docmill.query.evaluate import Evaluation

_LISTED = 10


@command
@click.argument("queries", type=click.Path(exists=True))
@click.option("--against", type=click.Path(), metavar="CONFIG", help="Build a second config and compare it.")
@click.option("--qrels", type=click.Path(), help="BEIR's judgments, if not qrels/test.tsv beside QUERIES.")
@click.option("--budget", type=click.IntRange(min=1), metavar="BYTES", help="Of hits that recall counts.")
@ranking_options
def eval(queries: str, **options: Any) -> None:
    """Measure how well search finds the evidence for QUERIES.

    \b
    Example:
      docmill eval queries.jsonl --against smaller-chunks.toml
    """
    result = corpus().eval(queries, **options)
    if result.missing:
        note(f"The index lacks {counted(len(result.missing), 'document')} of the evidence, such as {result.missing[0]}")
    if wants_json():
        return say_json(result)
    return _show(result)


def _show(result: "Evaluation") -> None:
    heading = f"{result.queries:,} {'query' if result.queries == 1 else 'queries'}"
    say(f"{heading:26}" + ("live   second  difference (95% interval)" if result.against else ""), bold=True)
    for name, label in (("recall", f"recall in {result.budget:,} bytes"), ("mrr", "MRR@10"), ("ndcg", "nDCG@10")):
        line = f"{label:26}{getattr(result, name):.3f}"
        if change := result.difference.get(name):
            line += (
                f"  {getattr(result.against, name):.3f}   {change.mean:+.3f} ({change.low:+.3f} to {change.high:+.3f})"
            )
        say(line)
    if result.against:
        listed = " These lost most; --json lists them all:" if len(result.worse) > _LISTED else ""
        say(f"\n{len(result.worse):,} got worse.{listed}", bold=True)
    for pair in result.worse[:_LISTED]:
        old, new = pair.before, pair.after
        say(f"  {old.id}: {' '.join(old.query.split())[:100]}")
        changes = f"recall {old.recall:.2f} to {new.recall:.2f}, MRR {old.mrr:.2f} to {new.mrr:.2f}"
        say(f"    {changes}, nDCG {old.ndcg:.2f} to {new.ndcg:.2f}", fg="cyan")
