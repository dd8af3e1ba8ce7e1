"""Writes elements into a draft as Markdown blocks. Text breaks at blocks, cells and `<br>`, and nowhere else."""

import re

from docmill.readers.draft import Draft, fenced, markdown_table
from docmill.readers.html.inline import BREAK, MARKED, inline, one_line, visible
from docmill.readers.html.tables import data_rows
from docmill.readers.html.tree import BLOCKS, HEADINGS, Element
from docmill.records import BlockKind

_PREFORMATTED = frozenset({"listing", "plaintext", "pre", "xmp"})
_LANGUAGE = re.compile(r"\blang(?:uage)?-([\w+#-]+)")
_BLANK_LINES = re.compile(r"\n{2,}")
# A title that is never closed takes in the text after it.
_LONGEST_HEADING = 400


class Writer:
    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self._separator: str | None = None
        self._line: list[str] = []
        self._prefix = ""
        """What the lists and quotes around here put before each line."""
        self._first_prefix: str | None = None
        """The same with a list item's marker, until the item has a line."""
        self._kind: BlockKind = "paragraph"
        self._last: BlockKind | None = None

    def write(self, element: Element) -> None:
        self._element(element)
        self._end_paragraph()

    def separate(self, separator: str) -> None:
        """Puts it between the text so far and the next, if there is text on both sides."""
        self._separator = separator if self._last else None

    def _element(self, element: Element) -> None:
        tag = element.tag
        if tag not in BLOCKS:
            if tag in MARKED and not (element.size > 80 and any(e.tag in BLOCKS for e in element.descendants())):
                self._line.append(inline(element))
            else:
                self._children(element)
            return
        self._end_paragraph()
        if tag in HEADINGS and element.size <= _LONGEST_HEADING:
            self._heading(element)
        elif tag in _PREFORMATTED:
            self._code(element)
        elif tag == "table" and (table := data_rows(element)):
            for title in table[0]:
                self._add("paragraph", title)
            self._add("table", markdown_table(table[1]))
        elif tag == "ol":
            self._numbered(element)
        elif tag == "li":
            self._indented(element, "list_item", "- ", "  ")
        elif tag == "blockquote":
            self._indented(element, "quote", "> ", "> ")
        elif tag == "tr":
            self._row(element)
        else:
            self._children(element)
            self._end_paragraph()

    def _children(self, element: Element) -> None:
        for child in element.children:
            if isinstance(child, str):
                self._line.append(child)
            else:
                self._element(child)

    def _heading(self, element: Element) -> None:
        if title := one_line(inline(element, marks=False)):
            self.draft.heading(HEADINGS[element.tag], title, gap=self._gap("heading"))

    def _code(self, element: Element) -> None:
        lines: list[str] = []
        _verbatim(element, lines)
        if code := visible("".join(lines)).replace("\xa0", " ").strip("\n").rstrip():
            language = _LANGUAGE.search(" ".join(e.get("class") for e in (element, *element.elements()[:1])))
            self._add("code", fenced(code, language[1] if language else ""))

    def _numbered(self, element: Element) -> None:
        items = sum(child.tag == "li" for child in element.elements())
        step = -1 if "reversed" in element.attributes else 1
        number = _integer(element.get("start"), 1 if step > 0 else items)
        for child in element.children:
            if isinstance(child, str):
                self._line.append(child)
            elif child.tag == "li":
                self._end_paragraph()
                number = _integer(child.get("value"), number)
                marker = f"{_numeral(number, element.get('type'))}. "
                self._indented(child, "list_item", marker, " " * len(marker))
                number += step
            else:
                self._element(child)
        self._end_paragraph()

    def _indented(self, element: Element, kind: BlockKind, marker: str, indent: str) -> None:
        prefix, first, outer = self._prefix, self._first_prefix, self._kind
        self._prefix, self._first_prefix, self._kind = prefix + indent, (first or prefix) + marker, kind
        self._children(element)
        self._end_paragraph()
        self._prefix, self._first_prefix, self._kind = prefix, self._first_prefix and first, outer

    def _row(self, row: Element) -> None:
        """In a table that lays out the page, a label and its value stay on one line."""
        for cell in row.elements():
            self._children(cell)
            self._line.append(" ")
            if cell.size > 80:
                self._end_paragraph()
        self._end_paragraph()

    def _end_paragraph(self) -> None:
        if not self._line:
            return
        text = visible("".join(self._line))
        self._line.clear()
        text = "\n".join([" ".join(line.split()) for line in text.split(BREAK)]).strip()
        for paragraph in _BLANK_LINES.split(text) if text else ():
            first, self._first_prefix = self._first_prefix or self._prefix, None
            self._add(self._kind, first + paragraph.replace("\n", "\n" + self._prefix), first != self._prefix)

    def _add(self, kind: BlockKind, markdown: str, starts_item: bool = False) -> None:
        if markdown:
            self.draft.add(kind, markdown, gap=self._gap(kind, starts_item))

    def _gap(self, kind: BlockKind, starts_item: bool = False) -> str:
        last, separator = self._last, self._separator
        self._last, self._separator = kind, None
        if separator is None:
            return "\n" if starts_item and kind == last == "list_item" else "\n\n"
        if not (mark := separator.strip()):
            return separator
        # Only white space may lie between blocks.
        before, _, after = separator.partition(mark)
        self.draft.add("rule", mark, gap=before)
        return after


def _verbatim(element: Element, parts: list[str]) -> None:
    for child in element.children:
        if isinstance(child, str):
            parts.append(child)
        elif child.tag == "br":
            parts.append("\n")
        else:
            _verbatim(child, parts)
            if child.tag in BLOCKS and parts and not parts[-1].endswith("\n"):
                parts.append("\n")


def _integer(text: str, default: int) -> int:
    return int(text) if re.fullmatch(r"-?\d{1,9}", text) else default


def _numeral(number: int, style: str) -> str:
    """A contract that refers to its clause (b) or (iv) needs the marker that the page shows."""
    if style in ("a", "A") and 0 < number <= 26:
        return chr(ord(style) + number - 1)
    if style in ("i", "I") and 0 < number < 40:
        roman = "x" * (number // 10) + ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")[number % 10]
        return roman if style == "i" else roman.upper()
    return str(number)
