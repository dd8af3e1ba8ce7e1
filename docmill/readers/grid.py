"""Rows of cells as people lay them out, with titles, gaps and several tables on one sheet, as clean tables."""

from collections.abc import Iterable, Sequence

from docmill.readers.draft import Draft, markdown_table

Row = Sequence[str]


def add_grid(draft: Draft, rows: Iterable[Row]) -> None:
    table: list[Row] = []
    # Rows of one cell, at the top or after a gap. They are titles if a table's header follows them.
    lone: list[Row] = []
    after_gap = False
    for row in rows:
        filled = [cell for cell in row if cell.strip()]
        if not filled:
            after_gap = True
            continue
        if len(filled) == 1 and (lone or after_gap or not table):
            lone.append(row)
        else:
            if lone and (not table or _is_header(filled)):
                _add_table(draft, table)
                table = _add_titles(draft, lone, row)
            else:
                table += lone
            table.append(row)
            lone = []
        after_gap = False
    _add_table(draft, table + lone)


def _is_header(cells: Row) -> bool:
    return all(any(map(str.isalpha, cell)) for cell in cells)


def _add_titles(draft: Draft, lone: list[Row], below: Row) -> list[Row]:
    """Returns what belongs to the table after all: the header of two columns, the first of which has no name."""
    header = lone[-1:] if len(below) == len(lone[-1]) == 2 and not lone[-1][0].strip() else []
    for row in lone[: len(lone) - len(header)]:
        draft.add("paragraph", "".join(row).strip())
    return header


def _add_table(draft: Draft, rows: list[Row]) -> None:
    columns = sorted({column for row in rows for column, cell in enumerate(row) if cell.strip()})
    draft.add("table", markdown_table([[row[c] if c < len(row) else "" for c in columns] for row in rows]))
