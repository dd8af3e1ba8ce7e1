"""Rows of cells as people lay them out, with titles, gaps and several tables on one sheet, as clean tables."""

import re
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise

from docmill.readers.draft import Draft, markdown_table

Row = Sequence[str]

_NUMBER = re.compile(r"\W*+\d[\d\W]*")
_PREAMBLE_ROWS = 12


def add_grid(draft: Draft, rows: Iterable[Row], find_header: bool = True) -> None:
    """With `find_header`, a header may take two rows, and have lines of several cells above it."""
    table: list[Row] = []
    # Rows of one cell, at the top or after a gap. They are titles if a table's header follows them.
    lone: list[Row] = []
    after_gap = False
    for row in rows:
        filled = _filled(row)
        if not filled:
            after_gap = True
            continue
        if len(filled) == 1 and (lone or after_gap or not table):
            lone.append(row)
        else:
            if lone and (not table or _is_header(filled)):
                _add_table(draft, table, find_header)
                table = _add_titles(draft, lone, row)
            else:
                table += lone
            table.append(row)
            lone = []
        after_gap = False
    _add_table(draft, table + lone, find_header)


def _is_header(cells: Row) -> bool:
    return all(any(map(str.isalpha, cell)) for cell in cells)


def _add_titles(draft: Draft, lone: list[Row], below: Row) -> list[Row]:
    """Returns what belongs to the table after all: the header of two columns, the first of which has no name."""
    header = lone[-1:] if len(below) == len(lone[-1]) == 2 and not lone[-1][0].strip() else []
    for row in lone[: len(lone) - len(header)]:
        draft.add("paragraph", "".join(row).strip())
    return header


def _add_table(draft: Draft, rows: list[Row], find_header: bool) -> None:
    rows = _without_empty_columns(rows)
    if find_header and (at := _header_row(rows)):
        above, rows = rows[:at], rows[at:]
        if _names_groups(above[-1]):
            rows[0] = _under_groups(above.pop(), rows[0])
        for row in above:
            draft.add("paragraph", " ".join(_filled(row)))
    draft.add("table", markdown_table(rows))


def _without_empty_columns(rows: list[Row]) -> list[Row]:
    columns = sorted({column for row in rows for column, cell in enumerate(row) if cell.strip()})
    return [[row[column].strip() if column < len(row) else "" for column in columns] for row in rows]


def _header_row(rows: list[Row]) -> int:
    """The first row of words that stands over a number, where every row above it has gaps that it fills."""
    for at, (row, below) in enumerate(pairwise(rows[:_PREAMBLE_ROWS])):
        if _is_header(_filled(row)) and any(
            name and _NUMBER.fullmatch(cell) for name, cell in zip(row, below, strict=True)
        ):
            fills = all(name or group for name, group in zip(row, rows[at - 1], strict=True))
            return at if fills and not any(all(earlier) for earlier in rows[:at]) else 0
    return 0


def _names_groups(row: Row) -> bool:
    """Whether the row names groups of columns, and is no line such as `Account:, 1234` above a table."""
    return _is_header(_filled(row)) and any(row[2:]) and not row[0].endswith((":", "："))


def _under_groups(groups: Row, names: Row) -> Row:
    spread: Iterable[str] = accumulate(list(groups), lambda left, group: group or left)
    return [f"{group} {name}".strip() for group, name in zip(spread, names, strict=True)]


def _filled(row: Row) -> list[str]:
    return [cell for cell in row if cell.strip()]
