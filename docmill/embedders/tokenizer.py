"""A Hugging Face model's tokenizer, which never pads or truncates, and the settings that come with it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from docmill.embedders.files import SETTINGS, folder_with
from docmill.embedders.settings import Settings, read_settings
from docmill.errors import DocmillError
from docmill.once import once


@dataclass(frozen=True, slots=True)
class Tokenizer:
    encode: Callable[[str], Any]
    """Gives an encoding, which has a length and `ids`, special tokens included."""
    additive: bool
    """No token depends on anything beyond the nearest white space."""
    settings: Settings

    def count(self, text: str) -> int:
        return len(self.encode(text))


@once
def load_tokenizer(model: str, revision: str | None, complete_with: tuple[str, ...], follow: bool = False) -> Tokenizer:
    """A cached model that has one of the files `complete_with` is used as it is, with no network call."""
    import tokenizers

    folder = folder_with(model, revision, complete_with, SETTINGS)
    settings, file = read_settings(folder, model, follow), folder / "tokenizer.json"
    try:
        loaded: Any = tokenizers.Tokenizer.from_file(str(file))
    except Exception as error:
        raise DocmillError(f"Cannot read the tokenizer {file}: {error}. Choose a model that has this file.") from None
    parts = type(loaded.normalizer).__name__, type(loaded.pre_tokenizer).__name__
    # The file carries the padding and truncation of whoever saved it: 128 tokens, for the default model.
    if hasattr(loaded, "compile"):
        loaded.padding = loaded.truncation = None
        encode = loaded.compile().encode
    else:
        # transformers, and so the sentence-transformers extra, holds tokenizers below 1.0.
        loaded.no_padding()
        loaded.no_truncation()
        encode = loaded.encode
    additive = parts == ("BertNormalizer", "BertPreTokenizer")
    return Tokenizer((lambda text: encode(text.lower())) if settings.lowercase else encode, additive, settings)
