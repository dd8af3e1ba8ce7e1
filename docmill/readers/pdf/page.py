"""What a page is made of on its way to Markdown. Lengths are in points, from the top left of the upright page."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from operator import attrgetter
from typing import TypeVar

from docmill.records import BlockKind, Box

RIM = 0.035
"""The share of a page's height, at its top and bottom, that is too near the edge for the body."""


@dataclass(slots=True)
class Rect:
    left: float
    top: float
    right: float
    bottom: float

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.top + self.bottom) / 2

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def edges(self) -> Box:
        return self.left, self.top, self.right, self.bottom

    def fit(self, rects: Iterable["Rect"]) -> None:
        self.left, self.top, self.right, self.bottom = around(rects)

    def holds(self, other: "Rect") -> bool:
        """Whether the centre of `other` is inside."""
        return self.top <= (other.top + other.bottom) / 2 <= self.bottom and self.left <= other.x <= self.right

    def shared_width(self, other: "Rect") -> float:
        """Negative for the gap between the two."""
        return min(self.right, other.right) - max(self.left, other.left)

    def shared_height(self, other: "Rect") -> float:
        return min(self.bottom, other.bottom) - max(self.top, other.top)

    def touches(self, other: "Rect", reach: float = 0) -> bool:
        return self.shared_height(other) > -reach and self.shared_width(other) > -reach


@dataclass(slots=True)
class Span(Rect):
    """Text on one line: a word, a run of words or the whole line."""

    text: str
    size: float = 0
    bold: bool = False
    mono: bool = False
    block: int = 0
    """The place of its block in the reading order."""
    hint: str = ""
    """The kind that liteparse takes that block for."""
    words: list[tuple[float, float, str]] = field(default_factory=list)
    """Left, right and text of each."""
    font: str = ""

    def is_power_of(self, before: "Span") -> bool:
        """Whether it is set small and high, straight after a figure."""
        high = before.bottom - self.bottom > 0.25 * before.size and self.size < 0.9 * before.size
        return high and before.text[-1].isdigit() and self.left - before.right < self.size

    def is_spaced_from(self, before: "Span") -> bool:
        """Whether a space lies between the two. An f overhangs, and the figures of a number may be kerned apart."""
        gap, pair = (self.left - before.right) / max(self.size, 1), before.text[-1:] + self.text[:1]
        return gap > (0.02 if pair[0] == "f" else 0.12 if pair.strip("0123456789.,") else 0.2) or gap < -1


@dataclass(slots=True)
class Piece(Rect):
    """A block whose lines are still apart."""

    kind: BlockKind
    lines: list[Span] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    level: int = 0
    """Of a heading, once it is known."""


@dataclass(slots=True)
class Page:
    number: int
    width: float
    height: float
    angle: float = 0
    """How far clockwise the text is turned on the page as it is shown."""
    pieces: list[Piece] = field(default_factory=list)
    problem: str = ""
    """Why some or all of it is unread."""
    comments: list[Piece] = field(default_factory=list)
    has_files: bool = False
    """Whether files are pinned to it."""

    def box(self, rect: Rect) -> Box:
        """Where `rect` lies on the page as it is shown."""
        cos, sin = math.cos(math.radians(self.angle)), math.sin(math.radians(self.angle))
        width, height = (self.height, self.width) if abs(sin) > abs(cos) else (self.width, self.height)
        corners = [(x - self.width / 2, y - self.height / 2) for x in rect.edges[::2] for y in rect.edges[1::2]]
        xs = [round(min(1, max(0, 0.5 + (x * cos - y * sin) / width)), 4) for x, y in corners]
        ys = [round(min(1, max(0, 0.5 + (x * sin + y * cos) / height)), 4) for x, y in corners]
        return min(xs), min(ys), max(xs), max(ys)


@dataclass(slots=True)
class Layer:
    """What stands on a page, before it is grouped."""

    page: Page
    spans: list[Span] = field(default_factory=list)
    tables: list[Rect] = field(default_factory=list)
    """Where liteparse sees tables."""
    rules: list[Rect] = field(default_factory=list)
    shades: list[Rect] = field(default_factory=list)
    """The edges of filled areas."""
    figures: list[Rect] = field(default_factory=list)


R = TypeVar("R", bound=Rect)
_EDGES = attrgetter("left", "top", "right", "bottom")


def around(rects: Iterable[Rect]) -> Box:
    lefts, tops, rights, bottoms = zip(*map(_EDGES, rects), strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def rows_of(rects: Iterable[R]) -> list[list[R]]:
    """Those that stand side by side, from top to bottom and from left to right."""
    rows: list[list[R]] = []
    anchor: Rect | None = None
    for rect in sorted(rects, key=lambda rect: rect.top + rect.bottom):
        if anchor and rect.top < anchor.bottom and anchor.shared_height(rect) > _overlap(anchor, rect):
            rows[-1].append(rect)
            # A footnote mark is too small to measure a row by, and an initial letter too large.
            if rect.width > anchor.width:
                anchor = rect
        else:
            rows.append([anchor := rect])
    for row in rows:
        row.sort(key=lambda rect: rect.left)
    return rows


def _overlap(above: Rect, below: Rect) -> float:
    """How much height two must share to be in one row. A footnote mark barely reaches down to its line."""
    is_mark = above.height < 0.8 * below.height and above.width < 2 * above.height
    return (0.1 if is_mark else 0.55) * min(above.height, below.height)


def usual_size(lines: Iterable[Span]) -> float:
    sizes: Counter[float] = Counter()
    for line in lines:
        sizes[round(line.size, 1)] += len(line.text)
    return max(sizes, key=lambda size: sizes[size], default=10) or 10
