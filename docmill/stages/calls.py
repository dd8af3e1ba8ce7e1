"""Lends a stage the sync's LLM client, and books what its calls cost to that stage."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from docmill.errors import BudgetReached
from docmill.stages.task import Task

if TYPE_CHECKING:
    from docmill.llm.client import Client


@contextmanager
def counted_calls(task: Task) -> Iterator["Client | None"]:
    """The calls are counted however the work ends: they were paid for."""
    client, warnings = task.pipeline.llm, task.pipeline.warnings
    try:
        yield client
    except BudgetReached as stop:
        stop.stage = task.stage
        raise
    finally:
        if client:
            task.counts.update(client.ledger.take_counts())
            warnings += client.warnings.difference(warnings)
