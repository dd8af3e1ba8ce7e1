"""Enrichers add metadata to chunks."""

from collections.abc import Sequence
from typing import Any, TypeGuard

from docmill.enrichers.base import Enricher, LLMEnricher
from docmill.enrichers.context import ContextEnricher
from docmill.enrichers.extract import ExtractEnricher
from docmill.enrichers.keywords import KeywordsEnricher
from docmill.enrichers.regex import RegexEnricher
from docmill.enrichers.summary import SummaryEnricher
from docmill.errors import DocmillError
from docmill.llm.options import LLM

BUILT_IN: dict[str, type[Enricher]] = {
    "keywords": KeywordsEnricher,
    "summary": SummaryEnricher,
    "context": ContextEnricher,
    "extract": ExtractEnricher,
    "regex": RegexEnricher,
}
"""Enrichers by the name that `use` gives them in `docmill.toml`."""

__all__ = [
    "BUILT_IN",
    "ContextEnricher",
    "Enricher",
    "ExtractEnricher",
    "KeywordsEnricher",
    "LLMEnricher",
    "RegexEnricher",
    "SummaryEnricher",
]


def uses_llm(enricher: Enricher, llm: LLM | None) -> TypeGuard[LLMEnricher]:
    return isinstance(enricher, LLMEnricher) and enricher.asks(llm)


def recipes(enrichers: Sequence[Enricher], llm: LLM | None) -> list[dict[str, Any]]:
    """The model's options count only for the enrichers that call it."""
    return [
        {**each.recipe(), "llm": llm.overridden(each).effective()} if llm and uses_llm(each, llm) else each.recipe()
        for each in enrichers
    ]


def check(enrichers: Sequence[Enricher], llm: LLM | None) -> None:
    """Refuses enrichers that cannot run."""
    for enricher in enrichers:
        if llm is None and uses_llm(enricher, llm):
            raise DocmillError(f"The enricher {enricher.name} needs an LLM. Add [llm] with a `base_url` and a `model`.")
