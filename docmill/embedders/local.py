"""What the embedders that run a Hugging Face model on this machine share."""

from abc import abstractmethod
from typing import Any

from docmill.embedders.base import Embedder
from docmill.embedders.files import ModelName, content_mark, local_folder
from docmill.embedders.tokenizer import Tokenizer
from docmill.errors import DocmillError


class LocalEmbedder(Embedder):
    model: ModelName
    """A Hugging Face name, downloaded on first use, or the path of a folder."""
    revision: str | None = None
    """A branch, tag or commit of a Hugging Face model. By default the main branch as it was first downloaded."""

    def recipe(self) -> dict[str, Any]:
        recipe = super().recipe()
        if folder := local_folder(self.model):
            # A folder counts by what is in it, so that moving it embeds nothing again.
            recipe["options"]["model"] = f"a folder with the content {content_mark(folder)}"
        return recipe

    @abstractmethod
    def own_tokenizer(self) -> Tokenizer:
        """Weights are fetched last, so a cached model that has them has its small files too."""

    def _window(self) -> int:
        return self.window or self.own_tokenizer().settings.window

    def _refuse_overlong(self, tokens: int, text: str) -> None:
        if tokens > (window := self._window()):
            raise DocmillError(f"{text[:60]!r} has {tokens} tokens, but {self.model} reads only {window}. Chunk it.")
