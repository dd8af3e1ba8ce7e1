"""Enrichers add metadata to chunks."""

from collections.abc import Sequence
from typing import Any

from docmill.enrichers.base import Enricher
from docmill.llm.options import LLM

BUILT_IN: dict[str, type[Enricher]] = {}


def recipes(enrichers: Sequence[Enricher], llm: LLM | None) -> list[dict[str, Any]]:
    return [enricher.recipe() for enricher in enrichers]


def check(enrichers: Sequence[Enricher], llm: LLM | None) -> None:
    """Refuses enrichers that cannot run."""
