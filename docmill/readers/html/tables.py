"""Tells a table of data from one that only lays out a page, and expands its spans to a grid."""

from dataclasses import dataclass

from docmill.readers.html.inline import inline, one_line
from docmill.readers.html.tree import HEADINGS, Element

# A spanning value is repeated in each of its rows and columns, as it holds for each. Longer text is a note.
_LONGEST_REPEATED = 120
_LONGEST_UNHEADED_CELL = 1000
_MOST_SLOTS_A_CELL = 50


@dataclass(eq=False, slots=True)
class _Cell:
    text: str = ""
    heads: bool = False


_EMPTY = _Cell()
_Group = tuple[bool, list[list[Element]]]
"""Whether it is the table's head, and the cells of each row. No span reaches past its group."""


def data_rows(table: Element) -> tuple[list[str], list[list[str]]] | None:
    """The titles that stand above the header, and the rows from the header on. None if it is no table of data."""
    if lays_out(table) or (grid := _grid(_groups(table))) is None:
        return None
    grid = _without_padding([row for row in grid if any(cell.text for cell in row)])
    if len(grid) < 2 or len(grid[0]) < 2:
        return None

    titles = [one_line(inline(caption)) for caption in table.elements() if caption.tag == "caption"]
    first = 0
    while first < len(grid) - 1 and len(set(grid[first])) == 1:
        titles.append(grid[first][0].text)
        first += 1
    body = first + 1
    while body < len(grid) - 1 and _heads(grid[body - 1]) and _heads(grid[body]) and _spans(grid[body - 1]):
        body += 1
    columns = zip(*grid[first:body], strict=True)
    header = [" ".join(cell.text for cell in dict.fromkeys(column)) for column in columns]
    seen: set[_Cell] = set()
    return titles, [header, *(_texts(row, seen) for row in grid[body:])]


def lays_out(table: Element) -> bool:
    if table.get("role") in ("presentation", "none"):
        return True
    cells = [cell for _, rows in _groups(table) for row in rows for cell in row]
    if any(cell.tag == "th" for cell in cells):
        return False
    return any(cell.size > _LONGEST_UNHEADED_CELL for cell in cells) or any(
        inner.tag in HEADINGS or inner.tag in ("table", "pre") for inner in table.descendants()
    )


def _groups(table: Element) -> list[_Group]:
    return [
        (group.tag == "thead", [_cells(row) for row in group.elements() if row.tag == "tr"])
        for group in table.elements()
        if group.tag in ("thead", "tbody", "tfoot")
    ]


def _cells(row: Element) -> list[Element]:
    return [cell for cell in row.elements() if cell.tag in ("td", "th")]


def _grid(groups: list[_Group]) -> list[list[_Cell]] | None:
    """None if spans would make it far larger than the page."""
    most_slots = 1000 + _MOST_SLOTS_A_CELL * sum(len(row) for _, rows in groups for row in rows)
    grid: list[dict[int, _Cell]] = []
    slots = 0
    for is_head, rows in groups:
        lines: list[dict[int, _Cell]] = [{} for _ in rows]
        for y, row in enumerate(rows):
            x = 0
            for element in row:
                while x in lines[y]:
                    x += 1
                wide = min(_span(element, "colspan") or 1, 1000)
                spanned = lines[y : y + (_span(element, "rowspan") or len(rows))]
                slots += wide * len(spanned)
                if slots > most_slots:
                    return None
                cell = _Cell(one_line(inline(element)), is_head or element.tag == "th")
                for line in spanned:
                    for column in range(x, x + wide):
                        # Where spans overlap, the later cell has no other slot for its text.
                        line[column] = cell
        grid += lines
    width = max((max(line) + 1 for line in grid if line), default=0)
    if width * len(grid) > 2 * most_slots:
        return None
    return [[line.get(x, _EMPTY) for x in range(width)] for line in grid]


def _span(cell: Element, attribute: str) -> int:
    value = cell.get(attribute).strip()[:6]
    return int(value) if value.isdecimal() else 1


def _without_padding(grid: list[list[_Cell]]) -> list[list[_Cell]]:
    """Drops empty columns, and joins those that accounts use to align a currency sign or a bracket."""
    columns: list[list[_Cell]] = []
    for column in zip(*grid, strict=True):
        if not any(cell.text for cell in column):
            continue
        pairs = list(zip(columns[-1], column, strict=True)) if columns else []
        if any(a is b and a.text for a, b in pairs) and all(_one_value(a, b) for a, b in pairs):
            columns[-1] = [
                a if a is b or not b.text else _Cell(a.text + b.text, a.heads) if a.text else b for a, b in pairs
            ]
        else:
            columns.append(list(column))
    return [list(row) for row in zip(*columns, strict=True)]


def _one_value(left: _Cell, right: _Cell) -> bool:
    if left.heads and right.heads:
        return left is right or not left.text or not right.text
    return left is right or left.text in ("", "$", "€", "£", "¥") or right.text in ("", ")", "%", ")%", "%)")


def _heads(row: list[_Cell]) -> bool:
    return len(set(row)) > 1 and all(cell.heads or not cell.text for cell in row)


def _spans(row: list[_Cell]) -> bool:
    return len(set(row)) < len(row)


def _texts(row: list[_Cell], seen: set[_Cell]) -> list[str]:
    across = len(set(row)) == 1
    texts = []
    for cell in row:
        texts.append("" if cell in seen and (across or len(cell.text) > _LONGEST_REPEATED) else cell.text)
        seen.add(cell)
    return texts
