"""What every command shares: `--project`, `--json`, and errors as one line with exit status 2."""

import atexit
import gc
import os
import signal
import sys
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from docmill.cli.output import note
from docmill.errors import DocmillError, FileError

if TYPE_CHECKING:
    from docmill.corpus import Corpus

FLAWED, COULD_NOT_RUN, INTERRUPTED = 1, 2, 130


def _remember(context: click.Context, parameter: click.Parameter, value: object) -> None:
    if value:
        context.meta[f"docmill.{parameter.name}"] = value


def _shared_options(function: Callable[..., Any]) -> Callable[..., Any]:
    """They are accepted before the command's name and after it."""
    kept: dict[str, Any] = {"expose_value": False, "callback": _remember}
    folder = click.Path(file_okay=False)
    function = click.option("--json", is_flag=True, help="Print one JSON value.", **kept)(function)
    return click.option("--project", type=folder, help="The project folder, if not the current one.", **kept)(function)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="docmill", prog_name="docmill")
@_shared_options
def main() -> None:
    """Keep a search index for RAG equal to a folder or bucket of documents.

    \b
    Example:
      docmill sync ./docs
      docmill search "how do I roll back a transaction"

    Exit status: 0 done; 1 finished, but files failed, deletes were held or a check did not pass; 2 could not run.
    """


def command(function: Callable[..., bool | None]) -> click.Command:
    """Adds a command. It returns False when it finished with something for the user to look at."""

    @wraps(function)
    def guarded(**arguments: Any) -> None:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        # Imports make a million objects that never die, and by default the collector keeps walking through them.
        gc.set_threshold(100_000, 20, 20)
        atexit.register(gc.freeze)
        # To look for its plug-ins, pydantic opens a file of every installed package.
        os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
        try:
            ok = function(**arguments)
            sys.stdout.flush()
        except BrokenPipeError:
            # The reader, such as `head`, has had enough. Python would complain when it flushes at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return
        except (DocmillError, FileError, OSError) as error:
            note(f"docmill: {' '.join(str(error).splitlines())}")
            sys.exit(COULD_NOT_RUN)
        except click.ClickException:
            raise
        except KeyboardInterrupt:
            note("Stopped. Work that was done is kept.")
            sys.exit(INTERRUPTED)
        except Exception:
            import traceback

            # Python's own status for this is 1, which would say that the command finished.
            traceback.print_exc()
            sys.exit(COULD_NOT_RUN)
        if ok is False:
            sys.exit(FLAWED)

    return main.command()(_shared_options(guarded))


def folder() -> str:
    return str(click.get_current_context().meta.get("docmill.project") or os.environ.get("DOCMILL_PROJECT") or ".")


def corpus() -> "Corpus":
    from docmill.corpus import Corpus

    return Corpus(folder())


def wants_json() -> bool:
    return bool(click.get_current_context().meta.get("docmill.json"))


def again(arguments: str) -> str:
    """A command for this project, ready to paste."""
    import shlex

    return f"docmill {arguments}" + ("" if folder() == "." else f" --project {shlex.quote(folder())}")
