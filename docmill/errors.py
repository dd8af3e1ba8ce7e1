"""The two kinds of error: one stops the run, the other costs one file."""

import re
from collections.abc import Sequence

_USER_OR_QUERY = re.compile(r"(?<=://)[^/\s]*@|\?[^\s'\"]+")


class DocmillError(Exception):
    """The command cannot go on. The message says what is wrong, where, and what to do."""


class FileError(Exception):
    """One file cannot be processed. It is set aside with this reason and the rest go on.

    `skipped` marks a file that is not a document at all, such as a video: it is listed, but is no failure.
    """

    def __init__(self, reason: str, skipped: bool = False) -> None:
        super().__init__(reason, skipped)
        self.reason = reason
        self.skipped = skipped

    def __str__(self) -> str:
        return self.reason


class BudgetReached(DocmillError):
    """The next LLM call would pass the user's budget. A sync then ends cleanly, and the next one resumes."""

    stage = "enriched_chunks"


def without_secrets(text: str, secrets: Sequence[str] = ()) -> str:
    """For a message: `secrets`, and each URL's login and query, are taken out."""
    for secret in filter(None, secrets):
        text = text.replace(secret, "***")
    return _USER_OR_QUERY.sub("", text)
