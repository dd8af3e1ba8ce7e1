"""Readers turn a file's bytes into Markdown text with blocks."""

from contextlib import suppress
from importlib import import_module

from docmill.readers.base import Limits, Reader
from docmill.readers.draft import Draft
from docmill.readers.markdown import MarkdownReader
from docmill.readers.text import TextReader

BUILT_IN: dict[str, type[Reader]] = {"text": TextReader, "markdown": MarkdownReader}
"""Readers by the name that `use` gives them in `docmill.toml`."""

for _name in ("csv", "json", "notebook", "xml", "html", "pdf", "office", "mail", "zip", "image"):
    BUILT_IN[_name] = TextReader
    with suppress(ImportError, AttributeError):
        BUILT_IN[_name] = getattr(import_module(f"docmill.readers.{_name}"), f"{_name.title()}Reader")

__all__ = ["BUILT_IN", "Draft", "Limits", "Reader"]
