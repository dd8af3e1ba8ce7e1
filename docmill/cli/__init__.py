"""The command line. Commands only call `Corpus` and print, and import nothing heavy until they run."""

from docmill.cli import ask, evaluate, export, fetch, history, mcp, preview, project, search, status, sync
from docmill.cli.command import main

__all__ = [
    "ask",
    "evaluate",
    "export",
    "fetch",
    "history",
    "main",
    "mcp",
    "preview",
    "project",
    "search",
    "status",
    "sync",
]
