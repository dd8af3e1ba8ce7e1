"""What the embedders that run a Hugging Face model on this machine share."""

from pathlib import Path
from typing import Any, ClassVar

from docmill.embedders.base import Embedder
from docmill.embedders.files import SETTINGS, content_mark, folder_with, local_folder
from docmill.embedders.loading import once
from docmill.embedders.settings import Settings, read_settings
from docmill.embedders.tokenizer import Tokenizer, load_tokenizer
from docmill.errors import DocmillError
from docmill.ruler import Ruler


class LocalEmbedder(Embedder):
    weight_files: ClassVar[tuple[str, ...]]
    """Weights are fetched last, so a cached model that has one of these has its small files too."""

    model: str
    """A Hugging Face name, downloaded on first use, or the path of a folder."""
    revision: str | None = None
    """A branch, tag or commit of a Hugging Face model. By default the main branch as it was first downloaded."""

    def recipe(self) -> dict[str, Any]:
        folder = local_folder(self.model)
        return {**super().recipe(), "files": content_mark(folder)} if folder else super().recipe()

    def count_tokens(self, text: str) -> int:
        return self.tokenizer().count(text)

    def prefixes(self) -> tuple[str, str]:
        own = self.settings()
        return (
            own.query_prefix if self.query_prefix is None else self.query_prefix,
            own.passage_prefix if self.passage_prefix is None else self.passage_prefix,
        )

    def ruler(self) -> Ruler:
        own, tokenizer = self.settings(), self.tokenizer()
        if self.window and own.positions and self.window > own.positions:
            raise DocmillError(f"embedder.window is {self.window}, but {self.model} takes {own.positions}. Lower it.")
        prefix = self.prefixes()[1]
        additive = tokenizer.additive and not prefix[-1:].strip()
        return Ruler.behind(prefix, tokenizer.count, self.window or own.window, self.model, additive)

    def settings(self) -> Settings:
        return self._located()[1]

    def tokenizer(self) -> Tokenizer:
        folder, settings = self._located()
        return load_tokenizer(folder, settings.lowercase)

    def refuse_overlong(self, tokens: int, text: str) -> None:
        if tokens > (window := self.window or self.settings().window):
            raise DocmillError(f"{text[:60]!r} has {tokens} tokens, but {self.model} reads only {window}. Chunk it.")

    def _located(self) -> tuple[Path, Settings]:
        return _locate(self.model, self.revision, self.weight_files)


@once
def _locate(model: str, revision: str | None, weight_files: tuple[str, ...]) -> tuple[Path, Settings]:
    folder = folder_with(model, revision, weight_files, SETTINGS)
    return folder, read_settings(folder, model, follow=local_folder(model) is None)
