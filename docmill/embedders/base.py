"""What an embedder is, and the checks that every vector passes before anyone stores it."""

import sys
from abc import abstractmethod
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from docmill.component import OPERATIONAL, Component
from docmill.embedders.tokenizer import Tokenizer
from docmill.errors import DocmillError
from docmill.ruler import Ruler, estimate

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

    Vectors = NDArray[np.float32]

# More characters than any tokenizer packs into a token of real text; it spares counting all of a pasted book.
_LONGEST_TOKEN = 32
_sizes: dict[tuple[type, str], int] = {}


class Embedder(Component):
    """Turns texts into vectors. A subclass implements `embed`; callers use `passages` and `query`."""

    window: int | None = Field(default=None, gt=0)
    """The most tokens that the model reads. By default it comes from the model's own files."""
    query_prefix: str | None = None
    """Put before each query. By default it comes from the model's own files."""
    passage_prefix: str | None = None
    """Put before each chunk. By default it comes from the model's own files."""
    price_per_million_tokens: Annotated[float | None, OPERATIONAL] = Field(default=None, ge=0)
    """Lets `plan` estimate what a sync costs."""

    @abstractmethod
    def embed(self, texts: list[str]) -> "ArrayLike":
        """One vector for each text, in order, of any length but zero. Prefixes are already in the texts."""

    def count_tokens(self, text: str) -> int:
        """The tokens that the model reads for `text`, special ones included. By default an estimate."""
        own = self.own_tokenizer()
        return own.count(text) if own else estimate(text)

    def own_tokenizer(self) -> Tokenizer | None:
        """The model's Hugging Face tokenizer and settings, where it has them."""
        return None

    def warm(self) -> None:
        """Loads the model ahead of its first use. Any thread may call it."""

    def prefixes(self) -> tuple[str, str]:
        """For a query, and for a passage."""
        own = self.own_tokenizer()
        query, passage = (own.settings.query_prefix, own.settings.passage_prefix) if own else ("", "")
        return (
            query if self.query_prefix is None else self.query_prefix,
            passage if self.passage_prefix is None else self.passage_prefix,
        )

    @property
    def name(self) -> str:
        return str(getattr(self, "model", type(self).__name__))

    @property
    def batch_size(self) -> int:
        """How many texts to pass to `passages` between saves."""
        return 64

    def ruler(self) -> Ruler:
        own, prefix = self.own_tokenizer(), self.prefixes()[1]
        if own is None:
            return Ruler.behind(prefix, self.count_tokens, self.window or sys.maxsize, self.name)
        if self.window and (most := own.settings.positions) and self.window > most:
            raise DocmillError(f"embedder.window is {self.window}, but {self.name} takes at most {most}. Lower it.")
        additive = own.additive and not prefix[-1:].strip()
        return Ruler.behind(prefix, own.count, self.window or own.settings.window, self.name, additive)

    def ruler_recipe(self) -> dict[str, Any]:
        """All that decides the ruler, and so the chunks. It loads nothing."""
        recipe = self.recipe()
        apart = ("query_prefix", "weights", "dimensions")
        return {**recipe, "options": {key: value for key, value in recipe["options"].items() if key not in apart}}

    def passages(self, texts: list[str]) -> "Vectors":
        """A float32 row of unit length for each text."""
        prefix = self.prefixes()[1]
        return self._checked([prefix + text for text in texts])

    def query(self, text: str) -> "Vectors":
        """One float32 vector of unit length. Of a query past the window, only the start counts."""
        # A command line hands over bytes that are not UTF-8 as lone surrogates, which no tokenizer takes.
        text = self.prefixes()[0] + text.encode(errors="replace").decode()
        window = self.ruler().window
        vector: Vectors = self._checked([Ruler(self.count_tokens).clip(text[: window * _LONGEST_TOKEN], window)])[0]
        return vector

    def _checked(self, texts: list[str]) -> "Vectors":
        import numpy as np

        key = type(self), repr(self)
        if not texts:
            return np.empty((0, _sizes.get(key, 0)), np.float32)
        try:
            answer = self.embed(texts)
        except DocmillError:
            raise
        except Exception as error:
            raise DocmillError(f"The embedder {self.name} failed: {type(error).__name__}: {error}") from error
        try:
            vectors = np.asarray(answer, np.float64)
        except (TypeError, ValueError):
            raise self._refusal("vectors of different sizes, or not of numbers") from None
        if vectors.ndim != 2 or len(vectors) != len(texts):
            raise self._refusal(f"an array of shape {vectors.shape} for {len(texts)} texts, not one vector for each")
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        if (bad := np.flatnonzero(~np.isfinite(lengths) | (lengths == 0))).size:
            raise self._refusal(f"a zero, infinite or NaN vector for {texts[bad[0]][:60]!r}")
        if (size := _sizes.setdefault(key, vectors.shape[1])) != vectors.shape[1]:
            raise self._refusal(f"vectors of {vectors.shape[1]} numbers after some of {size}")
        unit: Vectors = (vectors / lengths).astype(np.float32)
        return unit

    def _refusal(self, what: str) -> DocmillError:
        return DocmillError(f"The embedder {self.name} returned {what}. Nothing of it was kept: check the model.")
