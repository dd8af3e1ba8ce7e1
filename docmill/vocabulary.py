"""tiktoken's vocabularies, for the token splitter and OpenAI's models. The default pipeline needs none."""

import re
from itertools import pairwise
from typing import TYPE_CHECKING

from docmill.errors import DocmillError

if TYPE_CHECKING:
    from tiktoken import Encoding

# tiktoken's time grows faster than the length of a run of letters or of spaces, and a long one overflows its stack.
_LONGEST_RUN = 2000
_RUN = re.compile(r"\S+|\s+")


def load_encoding(name: str) -> "Encoding":
    """tiktoken keeps it for the life of the process."""
    import tiktoken

    try:
        return tiktoken.get_encoding(name)
    except Exception as error:
        if name not in (known := tiktoken.list_encoding_names()):
            raise DocmillError(f"tiktoken has no encoding {name}. Choose one of {', '.join(known)}.") from None
        raise DocmillError(
            f"Cannot download tiktoken's {name} vocabulary ({type(error).__name__}).\n"
            "On a closed network, set TIKTOKEN_CACHE_DIR to a folder that holds a copy of tiktoken's cache."
        ) from error


def encode(encoding: "Encoding", text: str) -> list[int]:
    """Tokens in linear time. A marker such as `<|endoftext|>` is text like any other."""
    tokens: list[int] = []
    for start, end in pairwise((0, *_cuts(text), len(text))):
        tokens += encoding.encode_ordinary(text[start:end])
    return tokens


def _cuts(text: str) -> list[int]:
    half = _LONGEST_RUN // 2
    starts = range(0, len(text) - half, half) if len(text) > _LONGEST_RUN else ()
    return [at + half for at in starts if _RUN.fullmatch(text, at, at + half)]
