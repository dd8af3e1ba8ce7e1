"""Nested data as indented `key: value` lines, for JSON and XML."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from docmill.readers.draft import Draft

# A branch longer than this will be cut into several chunks, and only a heading goes with each of them.
_BRANCH_CHARACTERS = 1500
_BASE64 = re.compile(r"(?:data:[\w/+.;=-]+,)?(?:[A-Za-z0-9+/]{60,}+={0,2}\s*+)++[A-Za-z0-9+/=]*")


class Node(NamedTuple):
    key: str
    """Empty for an item of a list."""
    value: "str | list[Node]"
    size: int


def leaf(key: str, text: str) -> Node:
    # Only encoded bytes run on this long in both cases of letter, with digits and without a space.
    if (
        len(text) > 2000
        and _BASE64.fullmatch(text)
        and all(re.search(kind, text) for kind in ("[a-z]", "[A-Z]", r"\d"))
    ):
        text = f"({len(text):,} characters of base64)"
    return Node(key, text, len(key) + len(text))


def branch(key: str, children: list[Node]) -> Node:
    return Node(key, children, len(key) + sum(child.size for child in children))


def add_tree(draft: Draft, node: Node, level: int = 1) -> None:
    if isinstance(node.value, str) or node.size <= _BRANCH_CHARACTERS:
        draft.add("paragraph", "\n".join(_lines(node, top=True)))
        return
    if node.key:
        draft.heading(level, node.key)
    previous_was_field = False
    for child in node.value:
        is_field = isinstance(child.value, str) and bool(child.key)
        if is_field and previous_was_field:
            draft.add("paragraph", "\n".join(_lines(child)), gap="\n")
        else:
            add_tree(draft, child, level + bool(node.key))
        previous_was_field = is_field
    draft.close_headings(level)


def _lines(node: Node, top: bool = False) -> Iterator[str]:
    if isinstance(node.value, str):
        yield f"{node.key}: {node.value}".rstrip() if node.key else node.value if top else f"- {node.value}"
        return
    lines = (line for child in node.value for line in _lines(child))
    if node.key:
        yield f"{node.key}:"
        yield from (f"  {line}" for line in lines)
    elif top:
        yield from lines
    else:
        yield from (f"{'  ' if number else '- '}{line}" for number, line in enumerate(lines))
