"""anydoc's document model, as blocks of Markdown."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from textwrap import indent

from anydoc import Asset, Block, Document, Inline, List, Table

from docmill.readers.draft import Draft, fenced
from docmill.readers.grid import add_grid

_NUMBER = "[一二三四五六七八九十百零〇\\d]+"
# How Chinese reports and rules number their parts, by level. Their authors seldom use heading styles.
_NUMBERED = (
    f"第{_NUMBER}(?:章|编|篇|部分)",
    f"第{_NUMBER}节",
    "[一二三四五六七八九十]+、",
    "[（(][一二三四五六七八九十]+[）)]",
)
_SHORT_LINE = re.compile(r"(?!(?:Table|Figure|Fig\.|[表图圖]) ?[\d:：])[^\n\t。；;]{1,60}(?<![.,:!，：！\d])")
_FILE_NAME = re.compile(r".*\.\w{3,4}")
_ROMAN = ((1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l"), (40, "xl"))
_ROMAN_DIGITS = (*_ROMAN, (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i"))


class Blocks:
    """Writes one document's blocks. A footnote follows the block that cites it, so that they share a chunk."""

    def __init__(
        self,
        draft: Draft,
        document: Document,
        add_picture: Callable[[Asset], None],
        meanings: Mapping[int, str],
        placeholders: Sequence[str] = (),
    ) -> None:
        self._meanings = meanings
        self._placeholders = placeholders
        self._draft = draft
        self._notes = {note.id: note for note in document.notes}
        self._assets = document.assets
        self._add_picture = add_picture
        self._shown: list[int] = []
        self._numbers: dict[str, int] = {}
        self._cited: list[str] = []

    def add_all(self, blocks: list[Block]) -> None:
        """Adds a whole text. Where it uses no heading style, headings are told by their numbering or bold type."""
        styled = any(block.kind == "heading" for block in blocks)
        ranks = [0 if styled or block.kind != "paragraph" else _looks_like_heading(block) for block in blocks]
        levels = sorted({0, *ranks})
        for block, rank in zip(blocks, ranks, strict=True):
            if rank:
                self._add_heading(levels.index(rank), block)
            else:
                self.add(block)
        self.add_notes(uncited=True)

    def add(self, block: Block) -> None:
        draft = self._draft
        if block.kind == "heading":
            self._add_heading(block.level or 1, block)
        elif table := block.table:
            self._add_table(table)
        elif items := block.list:
            for number, item in enumerate(self._items(items)):
                draft.add("list_item", item, gap="\n" if number else "\n\n")
        elif block.kind == "paragraph":
            content = block.content or []
            draft.add("figure" if {i.kind for i in content} <= {"image", "anchor"} else "paragraph", self._text(block))
        elif block.kind == "block_quote":
            draft.add("quote", indent(self._text(block), "> ", lambda _: True))
        elif block.kind == "rule":
            draft.add("rule", "---")
        else:
            draft.add("code" if block.kind == "code_block" else "paragraph", self._text(block))
        while self._shown:
            self._add_picture(self._assets[self._shown.pop(0)])
        self.add_notes()

    def add_notes(self, uncited: bool = False) -> None:
        if uncited:
            self._cited += self._notes
        # Writing a note may cite further ones, which join this list.
        for key in self._cited:
            if note := self._notes.pop(key, None):
                self._draft.add("paragraph", f"[^{self._number(key)}]: {self._joined(note.blocks, ' ')}")
        self._cited = []

    def rows(self, table: Table) -> Iterator[list[str]]:
        """A merged cell's text stands once, in its first cell."""
        for row in table.grid:
            yield [self._joined(cell.blocks, " ") if (cell := slot.cell) else "" for slot in row]

    def texts(self, blocks: list[Block]) -> Iterator[str]:
        return map(self._text, blocks)

    def _add_heading(self, level: int, block: Block) -> None:
        line = " ".join(self._text(block).split())
        self._draft.heading(
            level, self._restored(_plain(block.content or []).strip()) or line, markdown=f"{'#' * level} {line}"
        )

    def _add_table(self, table: Table) -> None:
        grid = table.grid
        if table.kind == "data" and any(len(row) > 1 for row in grid):
            # Many tables in a text are forms, whose rows must stay as they are.
            add_grid(self._draft, self.rows(table), find_header=False)
            return
        for cell in (slot.cell for row in grid for slot in row):
            for block in cell.blocks if cell else ():
                self.add(block)

    def _items(self, items: List) -> Iterator[str]:
        for number, item in enumerate(items.items, items.start):
            marker = item.marker_label or _marker(items.marker, number)
            if text := self._joined(item.blocks, "\n"):
                yield f"{marker} " + text.replace("\n", "\n" + " " * (len(marker) + 1))

    def _joined(self, blocks: list[Block], separator: str) -> str:
        return separator.join(filter(None, self.texts(blocks)))

    def _text(self, block: Block) -> str:
        if (content := block.content) is not None:
            text = self._inline(content).strip()
            return "" if text in self._placeholders else text
        if items := block.list:
            return "\n".join(self._items(items))
        if table := block.table:
            return "; ".join(" / ".join(filter(None, row)) for row in self.rows(table) if any(row))
        if block.kind == "code_block":
            return fenced(self._restored(block.text or ""), block.lang or "")
        return f"$${block.text}$$" if block.kind == "math" else self._joined(block.blocks or [], "\n")

    def _inline(self, content: list[Inline]) -> str:
        """Bold and italics are left out: they say nothing to a search, and split Chinese words."""
        parts = []
        for inline in content:
            kind = inline.kind
            if kind == "text":
                text, style = self._restored(inline.text or ""), inline.style
                parts.append(f"~~{text}~~" if style and style.strike and text.strip() else text)
            elif kind == "link":
                text, target = self._inline(inline.content or []), inline.target
                shown = target and target.kind == "external" and text.strip() and text.strip() not in target.value
                parts.append(f"[{text}]({target.value})" if shown and target else text)
            elif kind == "note_ref":
                self._cited.append(inline.note_id or "")
                parts.append(f"[^{self._number(self._cited[-1])}]")
            elif kind == "image":
                parts.append(f" {alt} " if (alt := inline.alt) and not _FILE_NAME.fullmatch(alt) else "")
                if (source := inline.source) and source.asset_id is not None:
                    self._shown.append(source.asset_id)
            elif kind == "math":
                parts.append(f"${inline.text}$")
            elif kind == "checkbox":
                parts.append("[x] " if inline.checked else "[ ] ")
            elif kind == "line_break":
                parts.append("\n")
        return "".join(parts).replace("~~~~", "")

    def _restored(self, text: str) -> str:
        return text.translate(self._meanings) if self._meanings else text

    def _number(self, key: str) -> int:
        return self._numbers.setdefault(key, len(self._numbers) + 1)


def _plain(content: list[Inline]) -> str:
    return "".join(" " if i.kind == "line_break" else i.text or _plain(i.content or []) for i in content)


def _looks_like_heading(block: Block) -> int:
    """Its level, or 0."""
    content = block.content or []
    text = _plain(content).strip()
    if not _SHORT_LINE.fullmatch(text) or not any(map(str.isalpha, text)):
        return 0
    numbered = next((level for level, mark in enumerate(_NUMBERED, 1) if re.match(mark, text)), 0)
    bold = all(inline.style and inline.style.bold for inline in content if _plain([inline]).strip())
    return numbered or (len(_NUMBERED) + 1 if bold else 0)


def _marker(family: str, number: int) -> str:
    if family == "bullet":
        return "-"
    label = str(number)
    if family.endswith("alpha") and 0 < number <= 26:
        label = chr(ord("a") + number - 1)
    elif family.endswith("roman") and 0 < number < 4000:
        label = ""
        for value, digit in _ROMAN_DIGITS:
            count, number = divmod(number, value)
            label += digit * count
    return f"{label.upper() if family.startswith('upper') else label}."
