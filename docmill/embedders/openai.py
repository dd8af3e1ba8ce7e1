"""Embeddings from any server that speaks OpenAI's protocol."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field

from docmill.component import OPERATIONAL
from docmill.embedders.base import Embedder
from docmill.embedders.files import ModelName
from docmill.embedders.tokenizer import Tokenizer, load_tokenizer
from docmill.endpoint import Endpoint
from docmill.errors import DocmillError
from docmill.ruler import Ruler
from docmill.vocabulary import encode, load_encoding

_OPENAI_MODELS = ("text-embedding-3-", "text-embedding-ada-002")
_OPENAI_WINDOW = 8191
_CAUTIOUS_WINDOW = 512
_TOO_LARGE = (400, 413, 422)


class OpenAIEmbedder(Embedder, Endpoint):
    """OpenAI, or a server with the same `/embeddings` route, such as vLLM or Ollama."""

    model: str = "text-embedding-3-small"
    """The name that the server knows the model by."""
    dimensions: int | None = Field(default=None, gt=0)
    """Asks for shorter vectors, of a model that offers them."""
    tokenizer: ModelName | None = None
    """The Hugging Face name or folder of a model that is not OpenAI's. It gives exact token counts, the window and the
    prefixes. Without it tokens are estimated, and the window is taken to be 512."""
    batch: Annotated[int, OPERATIONAL] = Field(default=128, gt=0, le=2048)
    """The most texts in one request."""
    batch_tokens: Annotated[int, OPERATIONAL] = Field(default=100_000, gt=0)
    """The most tokens in one request."""
    workers: Annotated[int, OPERATIONAL] = Field(default=4, gt=0)
    """Requests under way at once."""

    @property
    def batch_size(self) -> int:
        return self.batch * self.workers

    def warm(self) -> None:
        self.client()

    def own_tokenizer(self) -> Tokenizer | None:
        return load_tokenizer(self.tokenizer, None, ("tokenizer.json",)) if self.tokenizer else None

    def count_tokens(self, text: str) -> int:
        if self._is_openai() and not self.tokenizer:
            return len(encode(load_encoding("cl100k_base"), text))
        return super().count_tokens(text)

    def ruler(self) -> Ruler:
        if self.tokenizer or self.window:
            return super().ruler()
        if self._is_openai():
            return replace(super().ruler(), window=_OPENAI_WINDOW)
        return replace(super().ruler(), window=_CAUTIOUS_WINDOW, name=f"{self.model}, unless embedder.window is set,")

    def embed(self, texts: list[str]) -> list[list[float]]:
        from concurrent.futures import ThreadPoolExecutor

        # Servers refuse an empty text, and the whole request with it.
        batches = list(self._batches([text or " " for text in texts]))
        with ThreadPoolExecutor(self.workers) as threads:
            return [vector for vectors in threads.map(self._request, batches) for vector in vectors]

    def _batches(self, texts: list[str]) -> Iterator[list[str]]:
        batch: list[str] = []
        total = 0
        for text in texts:
            tokens = self.count_tokens(text)
            if batch and (len(batch) == self.batch or total + tokens > self.batch_tokens):
                yield batch
                batch, total = [], 0
            batch.append(text)
            total += tokens
        yield batch

    def _request(self, texts: list[str]) -> list[list[float]]:
        import openai

        sized: dict[str, Any] = {"dimensions": self.dimensions} if self.dimensions else {}
        try:
            reply = self.client().embeddings.create(model=self.model, input=texts, **sized)
        except openai.APIError as error:
            if getattr(error, "status_code", None) not in _TOO_LARGE:
                raise self.explain(error) from error
            if len(texts) == 1:
                raise DocmillError(f"{self.explain(error)}\nThe text began {texts[0][:60]!r}.") from error
            # Servers have caps that they do not publish. Halving finds the cap, or else the one text at fault.
            half = len(texts) // 2
            return self._request(texts[:half]) + self._request(texts[half:])
        # Some servers leave out an index of 0, or all of them.
        items = sorted(reply.data, key=lambda item: item.index or 0)
        indices = [item.index or 0 for item in items]
        if len(items) != len(texts) or (any(indices) and indices != list(range(len(texts)))):
            raise self._refusal(f"{len(items)} vectors that do not match the {len(texts)} texts one to one")
        if self.dimensions and (size := len(items[0].embedding)) != self.dimensions:
            raise self._refusal(f"vectors of {size} numbers, though embedder.dimensions is {self.dimensions}")
        return [item.embedding for item in items]

    def _is_openai(self) -> bool:
        return self.model.rpartition("/")[2].startswith(_OPENAI_MODELS)
