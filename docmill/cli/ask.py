"""`docmill ask`"""

import json
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from docmill.cli.command import command, corpus, wants_json
from docmill.cli.output import note, say, say_json
from docmill.cli.search import filter_options
from docmill.errors import DocmillError

if TYPE_CHECKING:
    from docmill.records import Hit
    from docmill.records.answers import ExtractedAnswer, GeneratedAnswer


@command
@click.argument("question")
@click.option("-k", type=click.IntRange(min=1), default=6, show_default=True, help="How many passages to retrieve.")
@click.option("--mode", type=click.Choice(["hybrid", "vector", "keyword"]), default="hybrid", show_default=True)
@click.option("--steps", type=click.IntRange(min=0), default=0, help="Let the model search again up to this often.")
@click.option("--history", type=click.File("rb"), help="An earlier `ask --json`, or a JSON array of messages.")
@filter_options
def ask(question: str, history: BinaryIO | None, **options: Any) -> bool:
    """Answer QUESTION from the documents, with citations.

    With no [llm] in docmill.toml, it shows the sentences that best fit the question.

    \b
    Example:
      docmill ask "how long are backups kept?"
    """
    stream = corpus().ask_stream(question, history=_messages(history) if history else (), **options)
    line_is_open = False
    try:
        for chunk in () if wants_json() else stream:
            if chunk.text or (chunk.finish_reason and line_is_open):
                say(chunk.text or "\n", end="")
                line_is_open = bool(chunk.text)
    finally:
        if line_is_open:
            say()
    answer = stream.answer
    if wants_json():
        say_json(answer)
    elif isinstance(answer, list):
        _show_spans(answer)
    else:
        _show_citations(answer)
    if isinstance(answer, list) or answer.finish_reason not in ("length", "content_filter"):
        return True
    note(f"The answer was cut off{'. Raise llm.max_tokens' if answer.finish_reason == 'length' else ' by a filter'}.")
    return False


def _messages(file: BinaryIO) -> list[Any]:
    try:
        found = json.loads(file.read())
    except ValueError as error:
        raise DocmillError(f"{file.name} is not JSON: {error}.") from None
    match found:
        case {"messages": [*messages]} | [*messages]:
            return messages
    raise DocmillError(f"{file.name} holds no messages. Give the output of `docmill ask --json`, or a JSON array.")


def _show_spans(answers: "list[ExtractedAnswer]") -> None:
    if not answers:
        note("Nothing was found.")
    for number, answer in enumerate(answers, 1):
        say(f"{number}. {' '.join(answer.text.split())}", bold=True)
        say(f"   {_where(answer.document, answer.start, answer.end)}\n", fg="cyan")


def _show_citations(answer: "GeneratedAnswer") -> None:
    if answer.citations:
        say()
    elif answer.answered:
        note("The answer cites no passage, so it may not come from the documents.")
    for citation in answer.citations:
        hit = citation.document
        say(f"[{citation.number}] {_where(hit, hit.start, hit.end)}", fg="cyan")


def _where(hit: "Hit", start: int, end: int) -> str:
    return ", ".join(filter(None, (hit.source, hit.place, f"characters {start}-{end}")))
