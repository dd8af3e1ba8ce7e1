"""Makes one Markdown text of laid-out pages."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, pairwise

from docmill.errors import FileError
from docmill.readers.draft import Draft, fenced, markdown_table
from docmill.readers.pdf.columns import FIGURE
from docmill.readers.pdf.outline import set_levels
from docmill.readers.pdf.page import Page, Piece
from docmill.readers.pdf.prose import BULLET
from docmill.readers.pdf.text import Joiner
from docmill.records import Metadata, Parsed

Cuts = Mapping[tuple[int, int], Metadata]
"""Where documents begin, by page number and index of a piece, and their metadata."""


def compose(
    pages: list[Page],
    total: int | None,
    metadata: Metadata,
    cuts: Cuts,
    problems: Sequence[str] = (),
    files: Parsed | None = None,
) -> Parsed:
    """Raises `FileError` when no page has any text."""
    set_levels(pages)
    joiner = Joiner(text for page in pages for piece in page.pieces for text in _texts(piece))
    _untype(pages)
    _mend_broken_words(pages, joiner)
    draft = Draft()
    draft.metadata, draft.problems = metadata, list(problems)
    section: Metadata | None = None
    due: Metadata | None = None
    last: tuple[Page, Piece] | None = None
    for page in pages:
        for index, piece in enumerate(page.pieces):
            due = cuts.get((page.number, index), due)
            if not (piece.lines or piece.rows):
                continue
            if due is not None:
                draft.section(section := {**due, "page_number": page.number})
                due = last = None
            if section is not None:
                section["end_page_number"] = page.number
            _add(draft, page, piece, last, joiner)
            last = page, piece
        for comment in page.comments:
            _add(draft, page, comment, None, joiner)
            last = None
        due = cuts.get((page.number, len(page.pieces)), due)
    if files:
        draft.close_headings()
        if files.blocks:
            draft.section()
        draft.include(files, {})
    unread = [page for page in pages if page.problem]
    for problem, group in groupby(sorted(unread, key=lambda page: page.problem), lambda page: page.problem):
        numbers = [page.number for page in group]
        draft.problems.append(f"Page{'s' * (len(numbers) > 1)} {_ranges(numbers)}: {problem}.")
    parsed = draft.finish(total, [page.number for page in unread])
    if not parsed.text and parsed.problems:
        raise FileError(" ".join(("No text could be read.", *parsed.problems)))
    if not parsed.text:
        raise FileError("It is blank.", skipped=True)
    return parsed


def _texts(piece: Piece) -> Iterator[str]:
    yield from (line.text for line in piece.lines)
    yield from (cell for row in piece.rows for cell in row)


def _untype(pages: list[Page]) -> None:
    """A file that is nearly all in a typewriter's font is a letter or a script, not code."""
    pieces = [piece for page in pages for piece in page.pieces]
    code = [piece for piece in pieces if piece.kind == "code"]
    if sum(len(piece.lines) for piece in code) > 0.9 * sum(len(piece.lines) for piece in pieces):
        text = "".join(line.text for piece in code for line in piece.lines)
        if sum(map(text.count, "=(){};_")) < 0.02 * len(text):
            for piece in code:
                if not any("   " in line.text for line in piece.lines):
                    piece.kind = "paragraph"


def _mend_broken_words(pages: list[Page], joiner: Joiner) -> None:
    """A word broken at the foot of a column or page goes whole to where it ends."""
    prose = (piece for page in pages for piece in page.pieces if piece.lines or piece.rows)
    for before, piece in pairwise(prose):
        if _breaks_off(before, piece) and before.lines[-1].text[-1] in "-\xad":
            end, start = before.lines[-1], piece.lines[0]
            rest, _, half = end.text.rpartition(" ")
            if rest:
                end.text, start.text = rest, joiner.join([half, start.text])


def _add(draft: Draft, page: Page, piece: Piece, last: tuple[Page, Piece] | None, joiner: Joiner) -> None:
    text = joiner.join([line.text for line in piece.lines])
    if piece.kind == "heading":
        draft.heading(piece.level, text, page=page.number, box=page.box(piece))
        return
    continues, gap = False, "\n\n"
    if piece.kind == "table":
        rows = piece.rows
        if last and _table_goes_on(*last, page, piece):
            continues, gap = True, "\n"
            piece.rows = [last[1].rows[0], *(rows := rows[rows[0] == last[1].rows[0] :])]
        text = markdown_table([[joiner.join(cell.split("\n")) for cell in row] for row in rows], header=not continues)
    elif piece.kind == "code":
        text = _fenced(piece)
    elif piece.kind == "list_item":
        text = "- " + text[bullet.end() :] if (bullet := BULLET.match(text)) else text
        gap = "\n" if last and last[1].kind == "list_item" else gap
    elif last and _breaks_off(last[1], piece):
        continues, gap = True, " "
    else:
        text = re.sub(r"^(?=#+ |```|~~~)", r"\\", text)
    draft.add(piece.kind, text, page=page.number, box=page.box(piece), continues=continues, gap=gap)


def _breaks_off(before: Piece, piece: Piece) -> bool:
    """Whether a sentence runs from the foot of one column or page to the top of the next."""
    if before.kind not in ("paragraph", "list_item") or piece.kind != "paragraph":
        return False
    end, start = before.lines[-1], piece.lines[0]
    return (
        start.text[0].islower()
        and start.y < end.y - end.size
        and abs(start.size - end.size) < 0.1 * end.size
        and (end.text[-1].isalpha() or end.text[-1] in ",-\xad")
    )


def _table_goes_on(previous: Page, before: Piece, page: Page, piece: Piece) -> bool:
    if not before.rows or page.number != previous.number + 1 or len(before.rows[0]) != len(piece.rows[0]):
        return False
    in_line = abs(before.left - piece.left) < 20 and before.shared_width(piece) > 0.8 * max(before.width, piece.width)
    # Words or years where the last row had figures are another table's header.
    pairs = zip(before.rows[-1][1:], piece.rows[0][1:], strict=True)
    figures = [_is_figure(new) for old, new in pairs if new and _is_figure(old)]
    headed = figures and not any(figures)
    return before.rows[0] == piece.rows[0] or (not headed and in_line and before.bottom > 0.7 * previous.height)


def _is_figure(cell: str) -> bool:
    return bool(FIGURE.fullmatch(cell)) and not re.fullmatch(r"(19|20)\d\d", cell)


def _fenced(piece: Piece) -> str:
    longest = max(piece.lines, key=lambda line: len(line.text))
    pitch = max(longest.width / len(longest.text), 1)
    return fenced("\n".join(" " * round((line.left - piece.left) / pitch) + line.text for line in piece.lines))


def _ranges(numbers: list[int]) -> str:
    runs = ([number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]))
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
