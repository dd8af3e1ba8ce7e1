"""Page ranges, as an option takes them: `["1-3", "5", "10-12"]`."""

import re
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator


def _ends(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*(\d+)\s*(?:-\s*(\d+)\s*)?", text)
    if not match or not 0 < int(match[1]) <= int(match[2] or match[1]):
        raise ValueError(f'{text!r} is not a page or a range of pages. Write "5" or "10-12"; pages count from 1')
    return int(match[1]), int(match[2] or match[1])


PageRanges = tuple[Annotated[str, BeforeValidator(str), AfterValidator(lambda text: "{}-{}".format(*_ends(text)))], ...]


def selected(ranges: PageRanges, total: int) -> list[int]:
    """The named pages that a file of `total` pages has, in order. No ranges name all."""
    spans = map(_ends, ranges) if ranges else [(1, total)]
    return sorted({number for first, last in spans for number in range(first, min(last, total) + 1)})
