"""The `[search]` and `[eval]` tables."""

from typing import Literal, Self

from pydantic import Field, model_validator

from docmill.component import Options
from docmill.embedders.files import ModelName


class Search(Options):
    """How queries are answered."""

    rerank: bool = False
    """Let a cross-encoder order the best hits. It needs the `sentence-transformers` extra."""
    reranker: ModelName = "cross-encoder/ms-marco-MiniLM-L6-v2"
    """The cross-encoder: a Hugging Face name, downloaded on first use, or the path of a folder."""


class Eval(Options):
    """Queries that a change of chunker or embedder has to pass."""

    queries: str | None = None
    """A `queries.jsonl`, by its path from the project folder."""
    floor: float | None = Field(default=None, ge=0, le=1)
    """The index of another chunker, enricher or embedder goes live only if it scores at least this."""
    metric: Literal["recall", "mrr", "ndcg"] = "recall"
    """The figure that `floor` applies to."""
    budget: int = Field(default=4000, gt=0)
    """Recall counts the evidence within this many bytes of hits, so that longer chunks gain nothing."""

    @model_validator(mode="after")
    def _floor_has_queries(self) -> Self:
        if self.floor is not None and self.queries is None:
            raise ValueError("a `floor` needs `queries`, the file to score")
        return self
