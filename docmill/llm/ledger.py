"""Counts what calls cost, and lets none start that could pass the budget."""

import math
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from docmill.errors import BudgetReached
from docmill.llm.options import LLM


class Ledger:
    def __init__(self, llm: LLM, share: float = 1.0) -> None:
        self._limits = {"budget_tokens": llm.budget_tokens, "budget": llm.budget}
        self._share = share
        self._spent = dict.fromkeys(self._limits, 0.0)
        self._held: list[dict[str, float]] = []
        self._counts: Counter[str] = Counter()
        self._changed = threading.Condition()

    @contextmanager
    def reserved(self, llm: LLM, prompt_tokens: int) -> Iterator[None]:
        """Holds the most that a call can cost while it runs. Most cost far less, so one that does not fit waits."""
        most = _amounts(llm, prompt_tokens, llm.reply_limit)
        with self._changed:
            while passed := self._passed(most):
                if not self._held:
                    raise BudgetReached(self._explained(passed, most[passed]))
                self._changed.wait()
            self._held.append(most)
        try:
            yield
        finally:
            with self._changed:
                self._held.remove(most)
                self._changed.notify_all()

    def charge(self, label: str, llm: LLM, prompt_tokens: int, completion_tokens: int | None) -> None:
        """A reply that was lost has no known length, so the budget takes it for the longest."""
        used = {"calls": 1, "prompt_tokens": prompt_tokens, "completion_tokens": completion_tokens or 0}
        amounts = _amounts(llm, prompt_tokens, completion_tokens or 0)
        spent = _amounts(llm, prompt_tokens, llm.reply_limit) if completion_tokens is None else amounts
        with self._changed:
            for name, amount in spent.items():
                self._spent[name] += amount
            for prefix in {"", label and f"{label}/"}:
                self._counts.update({prefix + name: n for name, n in {**used, "cost": amounts["budget"]}.items()})

    def take_counts(self) -> Counter[str]:
        """Calls, tokens and cost since they were last taken: in total, and as `<label>/calls` and so on."""
        with self._changed:
            counts, self._counts = self._counts, Counter()
        return counts

    def _passed(self, more: dict[str, float]) -> str | None:
        for name, limit in self._limits.items():
            needed = self._spent[name] + sum(held[name] for held in self._held) + more[name]
            if needed > (math.inf if limit is None else limit * self._share):
                return name
        return None

    def _explained(self, name: str, most: float) -> str:
        limit = f"llm.{name} ({self._limits[name]:,.10g}{'' if self._share == 1 else ', shared with other runs'})"
        if not self._spent[name]:
            return (
                f"One LLM call can take up to {most:,.6g}, which is more than {limit}. Raise it, or lower max_tokens."
            )
        return f"The next LLM call could pass {limit}. The replies so far are saved, and the next sync resumes."


def _amounts(llm: LLM, prompt_tokens: int, completion_tokens: int) -> dict[str, float]:
    return {"budget_tokens": prompt_tokens + completion_tokens, "budget": llm.cost(prompt_tokens, completion_tokens)}
