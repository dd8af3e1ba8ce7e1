"""The `[search]` and `[eval]` tables."""

from docmill.component import Options


class Search(Options):
    """How queries are answered."""


class Eval(Options):
    """Queries that a change of chunker or embedder has to pass."""
