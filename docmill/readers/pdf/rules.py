"""Makes sense of the lines drawn on a page."""

from docmill.readers.pdf.page import Rect, around

MOST_RULES = 1500
"""A page with more is a drawing."""


def straightened(rules: list[Rect], reach: float = 3) -> list[Rect]:
    """Many files draw a rule cell by cell. This makes one of the parts."""
    joined: list[Rect] = []
    levels = sorted((r for r in rules if r.height < min(r.width, 3)), key=lambda r: (round(r.y), r.left))
    uprights = sorted((r for r in rules if r.width < min(r.height, 3)), key=lambda r: (round(r.x), r.top))
    for group in (levels, uprights):
        for index, rule in enumerate(group):
            last = joined[-1] if index else None
            if last and abs(last.y - rule.y if group is levels else last.x - rule.x) < 1 and last.touches(rule, reach):
                joined[-1] = Rect(*around((last, rule)))
            else:
                joined.append(rule)
    return joined if len(joined) <= MOST_RULES else []


def frames(rules: list[Rect]) -> list[Rect]:
    """Where rules meet to make a grid."""
    uprights = [rule for rule in rules if rule.height > max(rule.width, 8)]
    levels = [rule for rule in rules if rule.width > rule.height and any(rule.touches(u, 3) for u in uprights)]
    return [
        frame
        for frame in united([*levels, *uprights], reach=3)
        if any(frame.left + 8 < rule.x < frame.right - 8 and frame.holds(rule) for rule in uprights)
        and sum(frame.touches(rule, 1) for rule in levels) > 1
    ]


def united(rects: list[Rect], reach: float) -> list[Rect]:
    groups: list[Rect] = []
    for rect in rects:
        while met := [other for other in groups if other.touches(rect, reach)]:
            groups = [other for other in groups if other not in met]
            rect = Rect(*around((rect, *met)))
        groups.append(rect)
    return groups
