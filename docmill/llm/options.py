"""The `[llm]` table."""

from docmill.component import Options


class LLM(Options):
    """Any OpenAI-compatible server. None is ever called by default."""
