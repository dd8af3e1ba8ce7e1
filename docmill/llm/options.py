"""The `[llm]` table, and the part of it that an enricher or the vision reader can set for itself."""

from typing import Annotated, Any, Self

from pydantic import Field, JsonValue, field_validator, model_validator

from docmill.component import OPERATIONAL, Options
from docmill.endpoint import Endpoint

_OPENAI_WINDOW = 128_000
# Ollama's default. It cuts a longer prompt and still answers.
_CAUTIOUS_WINDOW = 4096
_OURS = ("model", "messages", "stream", "stream_options", "tools", "n", "max_tokens", "max_completion_tokens")


class Generation(Options):
    """How a model is called. What an enricher or the vision reader leaves unset comes from `[llm]`."""

    model: str | None = None
    """The name that the server knows the model by."""
    temperature: float | None = Field(default=None, ge=0)
    """By default the server's."""
    max_tokens: int | None = Field(default=None, gt=0)
    """The longest reply, reasoning included. By default 1024. Raising it repeats only the calls that were cut off."""
    window: int | None = Field(default=None, gt=0)
    """The tokens that the server lets the model read, prompt and reply together. By default 128,000 at OpenAI and
    4,096 elsewhere."""
    generation: dict[str, JsonValue] | None = None
    """Further fields for each request, such as `{ seed = 1, reasoning_effort = "low" }`."""
    workers: Annotated[int | None, OPERATIONAL] = Field(default=None, gt=0)
    """Calls under way at once. By default 4."""
    prompt_price_per_million_tokens: Annotated[float | None, OPERATIONAL] = Field(default=None, ge=0)
    """For the cost in `plan`, in a sync's summary and in `budget`."""
    completion_price_per_million_tokens: Annotated[float | None, OPERATIONAL] = Field(default=None, ge=0)
    """The same for the tokens of replies."""

    @field_validator("generation")
    @classmethod
    def _leaves_ours_alone(cls, fields: dict[str, JsonValue] | None) -> dict[str, JsonValue] | None:
        if taken := [name for name in _OURS if name in (fields or ())]:
            raise ValueError(f"cannot set `{taken[0]}`, which docmill sets. `model` and `max_tokens` are options")
        return fields


class LLM(Generation, Endpoint):
    """Any OpenAI-compatible server. None is ever called by default."""

    model: str
    """The name that the server knows the model by."""
    budget: Annotated[float | None, OPERATIONAL] = Field(default=None, ge=0)
    """The most that one sync may spend, at the two prices. It stops before passing that; the next sync resumes."""
    budget_tokens: Annotated[int | None, OPERATIONAL] = Field(default=None, ge=0)
    """The same in tokens, of prompts and replies together."""

    @model_validator(mode="after")
    def _prices_the_budget(self) -> Self:
        prices = (self.prompt_price_per_million_tokens, self.completion_price_per_million_tokens)
        if self.budget is not None and None in prices:
            raise ValueError(
                "`budget` needs prompt_price_per_million_tokens and completion_price_per_million_tokens. "
                "Set both, or use `budget_tokens`"
            )
        return self

    def overridden(self, own: Generation) -> Self:
        """These options, with those that `own` sets."""
        changes = own.model_dump(include=set(Generation.model_fields), exclude_none=True)
        return self.model_copy(update={**changes, "generation": {**self._extra(), **(own.generation or {})} or None})

    def request_fields(self) -> dict[str, Any]:
        """All of a request that shapes a complete reply, apart from its messages."""
        temperature = {} if self.temperature is None else {"temperature": self.temperature}
        return {**self._extra(), **temperature, "model": self.model}

    @property
    def reply_limit(self) -> int:
        return self.max_tokens or 1024

    @property
    def room(self) -> int:
        """The most tokens that a prompt may have."""
        at_openai = self._url().startswith("https://api.openai.com/")
        window = self.window or (_OPENAI_WINDOW if at_openai else _CAUTIOUS_WINDOW)
        return window - min(self.reply_limit, window // 2)

    def cost(self, prompt_tokens: int, completion_tokens: int) -> float:
        prompt, completion = self.prompt_price_per_million_tokens or 0, self.completion_price_per_million_tokens or 0
        return (prompt_tokens * prompt + completion_tokens * completion) / 1e6

    def _extra(self) -> dict[str, JsonValue]:
        return self.generation or {}
