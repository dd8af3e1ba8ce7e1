"""A Hugging Face tokenizer that never pads or truncates, on either side of the library's 1.0 release."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from docmill.embedders.loading import once
from docmill.errors import DocmillError


@dataclass(frozen=True, slots=True)
class Tokenizer:
    encode: Callable[[str], Any]
    """Gives an encoding, which has a length and `ids`, special tokens included."""
    additive: bool
    """No token depends on anything beyond the nearest white space."""

    def count(self, text: str) -> int:
        return len(self.encode(text))


@once
def load_tokenizer(folder: Path, lowercase: bool = False) -> Tokenizer:
    import tokenizers

    file = folder / "tokenizer.json"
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
    return Tokenizer(
        (lambda text: encode(text.lower())) if lowercase else encode, parts == ("BertNormalizer", "BertPreTokenizer")
    )
