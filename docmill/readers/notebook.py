"""Jupyter notebooks: prose, code, and the outputs that are text."""

import json
import re
from typing import TYPE_CHECKING, Any

from docmill.errors import FileError
from docmill.readers.base import Reader
from docmill.readers.decoding import file_text
from docmill.readers.draft import Draft, fenced
from docmill.readers.markdown import add_markdown
from docmill.records import ByteStream, Parsed

if TYPE_CHECKING:
    from docmill.readers.router import Router

_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_OBJECT_NAME = re.compile(r"\[?<[^\n]*>\]?")


class NotebookReader(Reader):
    """Jupyter notebooks."""

    version = "2"
    libraries = ("chardet", "markdown-it-py")

    outputs: bool = True
    """Read what the code cells printed and returned."""

    def read(self, stream: ByteStream, router: "Router") -> Parsed:
        draft = Draft()
        try:
            notebook = json.loads(file_text(draft, stream.data, None))
        except json.JSONDecodeError as error:
            raise FileError(f"Not a valid notebook. {error.msg}: line {error.lineno}.") from None
        if not isinstance(notebook, dict) or not notebook.keys() & {"cells", "worksheets"}:
            raise FileError("It is JSON but no notebook: it has no cells.")
        about = notebook.get("metadata") or {}
        language = about.get("language_info", {}).get("name") or about.get("kernelspec", {}).get("language", "")
        draft.metadata = {key: value for key, value in {"title": about.get("title"), "lang": language}.items() if value}
        # Format 3 keeps its cells in worksheets, and has other names for some of their parts.
        cells = [cell for sheet in notebook.get("worksheets", [notebook]) for cell in sheet["cells"]]
        for number, cell in enumerate(cells, 1):
            draft.place = f"cell {number}"
            source = _text(cell.get("source") or cell.get("input"))
            if cell.get("cell_type") == "code":
                draft.add("code", fenced(source, language))
            elif cell.get("cell_type") == "heading":
                draft.heading(cell.get("level", 1), source)
            else:
                add_markdown(draft, source)
            for output in cell.get("outputs", ()) if self.outputs else ():
                _add_output(draft, output)
        return draft.finish()


def _add_output(draft: Draft, output: dict[str, Any]) -> None:
    data = output.get("data", {})
    if "text/markdown" in data:
        add_markdown(draft, _text(data["text/markdown"]))
    elif "ename" in output:
        draft.add("code", fenced(f"{output['ename']}: {_text(output.get('evalue'))}"))
    elif "text" in output:
        # A progress bar writes over its own line.
        draft.add("code", fenced("\n".join(line.rpartition("\r")[2] for line in _text(output["text"]).split("\n"))))
    elif not _OBJECT_NAME.fullmatch(text := _text(data.get("text/plain"))):
        draft.add("code", fenced(text))


def _text(lines: str | list[str] | None) -> str:
    return _COLOUR.sub("", "".join(lines or "")).replace("\r\n", "\n")
