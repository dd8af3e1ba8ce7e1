"""Measures text as an embedder will read it, so that chunkers and the formatter need not know the embedder."""

import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

_ROUGH_TOKEN = re.compile(r"[A-Za-z]{1,4}|\S")


def estimate(text: str) -> int:
    """A token count for models whose tokenizer is unknown. It errs high on ordinary text."""
    return len(_ROUGH_TOKEN.findall(text))


@dataclass(frozen=True, slots=True)
class Ruler:
    count: Callable[[str], int] = estimate
    """The tokens that a text adds to the embedder's input."""
    window: int = sys.maxsize
    """All the tokens that the embedder reads."""
    reserved: int = 0
    """Those of them that go to special tokens and the passage prefix."""
    name: str = "the embedder"
    additive: bool = False
    """Texts joined by white space count as the sum of their counts, so a joined text needs no second count."""

    @classmethod
    def behind(cls, prefix: str, count: Callable[[str], int], window: int, name: str, additive: bool = False) -> Self:
        """For an embedder that puts `prefix` before each text. Here `count` includes any special tokens."""
        reserved = count(prefix.rstrip())
        # The two are counted together because a token can span the joint.
        return cls(lambda text: count(prefix + text) - reserved, window, reserved, name, additive)

    @property
    def room(self) -> int:
        """The most tokens that a text may have."""
        return self.window - self.reserved

    def clip(self, text: str, tokens: int) -> str:
        """The start of `text` that has at most so many tokens, ending with a whole word where there is one."""
        if self.count(text) <= tokens:
            return text
        fits, overflows = 0, len(text)
        while overflows - fits > 1:
            middle = (fits + overflows) // 2
            if self.count(text[:middle]) <= tokens:
                fits = middle
            else:
                overflows = middle
        words = text[: max(text.rfind(" ", 0, fits + 1), 0)]
        return words if len(words) > fits // 2 and self.count(words) <= tokens else text[:fits]
