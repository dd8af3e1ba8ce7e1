"""Commands that need no project: `parse` and `chunk`. They use its options where there is one."""

from pathlib import Path
from typing import Any

import click

from docmill.cli.command import command, corpus, wants_json
from docmill.cli.output import counted, note, say, say_json
from docmill.errors import DocmillError, FileError


@command
@click.argument("paths", nargs=-1, required=True, type=click.Path())
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="Write OUT/<path under PATH>.md.")
def parse(paths: tuple[str, ...], out: Path | None) -> bool:
    """Show files, or whole folders, as the Markdown that a sync would index.

    \b
    Example:
      docmill parse report.pdf
      docmill parse ./docs --out ./markdown
    """
    from docmill.preview import parse_all

    several = len(paths) > 1 or Path(paths[0]).is_dir()
    results: list[dict[str, Any]] = []
    written: set[str] = set()
    ok = True
    for path, outcome in parse_all(paths, corpus().project.router):
        if isinstance(outcome, FileError):
            note(f"{'Skipped' if outcome.skipped else 'Failed'}: {path}: {outcome}")
            ok = ok and outcome.skipped and several
            results.append({"source": path, "error": outcome.reason, "skipped": outcome.skipped})
            continue
        for problem in outcome.problems:
            note(f"Partly read: {path}: {problem}")
        if out:
            if path in written:
                raise DocmillError(
                    f"Two of the files would both be {out / path}.md. Parse them into different folders."
                )
            written.add(path)
            (target := out / f"{path}.md").parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(outcome.text.encode())
            results.append({"source": path, "out": str(target), "problems": outcome.problems})
        elif wants_json():
            results.append({"source": path, **outcome.to_dict()})
        else:
            say(f"==> {path} <==\n" * several + outcome.text + "\n" * several)
    if wants_json():
        say_json(sorted(results, key=lambda result: result["source"]))
    elif out:
        say(f"Wrote {counted(len(written), 'file')} to {out}.")
    return ok


@command
@click.argument("path", type=click.Path(dir_okay=False))
def chunk(path: str) -> None:
    """Show how a file is cut into chunks.

    \b
    Example:
      docmill chunk report.pdf
    """
    from docmill.preview import chunk, parse

    project = corpus().project
    project.check()
    settings = project.config
    chunks = chunk(
        parse(path, *settings.readers, limits=settings.limits, llm=settings.llm), settings.chunker, settings.embedder
    )
    ruler = settings.embedder.ruler()
    if wants_json():
        return say_json([{**piece.to_dict(), "tokens": ruler.count(piece.plain)} for piece in chunks])
    for number, piece in enumerate(chunks, 1):
        facts = (f"{piece.start}:{piece.end}", counted(ruler.count(piece.plain), "token"), piece.place)
        say(f"Chunk {number} of {len(chunks)}  {'  '.join(facts)}", bold=True)
        say(piece.text + "\n")
    return None
