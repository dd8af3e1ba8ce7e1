"""Any model that the sentence-transformers library runs. It needs the `sentence-transformers` extra."""

import threading
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from docmill.component import OPERATIONAL
from docmill.embedders.files import SETTINGS, ModelName, folder_with
from docmill.embedders.local import LocalEmbedder
from docmill.embedders.tokenizer import Tokenizer, load_tokenizer
from docmill.errors import DocmillError
from docmill.once import once

if TYPE_CHECKING:
    from docmill.embedders.base import Vectors

_WEIGHTS = {
    "model.safetensors": "*.safetensors",
    "model.safetensors.index.json": "*.safetensors",
    "pytorch_model.bin": "*pytorch_model.bin",
}
# The library's tokenizer changes its own settings on every call, and one call already uses every core.
_one_call = threading.Lock()


class SentenceTransformersEmbedder(LocalEmbedder):
    """A Hugging Face model or folder on torch, on a GPU where there is one."""

    model: ModelName = "sentence-transformers/all-MiniLM-L6-v2"
    """A Hugging Face name, downloaded on first use, or the path of a folder."""
    device: Annotated[str | None, OPERATIONAL] = None
    """A torch device, such as `cpu` or `cuda:1`. By default a GPU if there is one."""
    batch: Annotated[int, OPERATIONAL] = Field(default=32, gt=0)
    """Texts in one pass through the model. Lower it if the GPU runs out of memory."""

    @property
    def batch_size(self) -> int:
        return self.batch * (4 if self._loaded().device.type == "cpu" else 64)

    def warm(self) -> None:
        self._loaded()

    def own_tokenizer(self) -> Tokenizer:
        _require_library()
        return load_tokenizer(self.model, self.revision, tuple(_WEIGHTS))

    def embed(self, texts: list[str]) -> "Vectors":
        for text in texts:
            self._refuse_overlong(self.count_tokens(text), text)
        # Some models leave the prefix out of their pooling, so the library has to be told where it ends.
        prefixes = sorted(self.prefixes(), key=len, reverse=True)
        prompt = next((prefix for prefix in prefixes if all(text.startswith(prefix) for text in texts)), "")
        bare = [text.removeprefix(prompt) for text in texts]
        with _one_call:
            vectors: Vectors = self._loaded().encode(
                bare, prompt=prompt, batch_size=self.batch, show_progress_bar=False
            )
        return vectors

    def _loaded(self) -> Any:
        return _load(self.model, self.revision, self.device, self.ruler().window)


@once
def _require_library() -> None:
    if find_spec("sentence_transformers") is None:
        raise DocmillError("This embedder needs an extra: pip install 'docmill[sentence-transformers]'")


@once
def _load(model: str, revision: str | None, device: str | None, window: int) -> Any:
    from sentence_transformers import SentenceTransformer  # type: ignore[import-not-found, unused-ignore]
    from transformers.utils import logging  # type: ignore[import-not-found, unused-ignore]

    logging.set_verbosity_error()  # type: ignore[no-untyped-call, unused-ignore]
    logging.disable_progress_bar()  # type: ignore[no-untyped-call, unused-ignore]
    folder = weights_folder(model, revision)
    try:
        # Given a folder rather than a name, the library makes no network call.
        loaded = SentenceTransformer(str(folder), device=device)
    except Exception as error:
        raise DocmillError(f"sentence-transformers cannot load {model}: {str(error).splitlines()[0]}") from error
    loaded.max_seq_length = window
    return loaded


def weights_folder(model: str, revision: str | None) -> Path:
    names = tuple(_WEIGHTS)
    # Most repositories hold the same weights in both forms: the older is fetched only where it is alone.
    for weights in dict.fromkeys(_WEIGHTS.values()):
        folder = folder_with(model, revision, names, [*SETTINGS, "*.index.json", "*.txt", "*.model", weights])
        if any((folder / name).is_file() for name in names):
            break
    return folder
