"""Gets the text, its reading order and the drawn lines of pages from liteparse."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from docmill.readers.pdf.page import Layer, Page, Piece, Rect, Span, around
from docmill.readers.pdf.text import RAISED, is_bold, is_mono, letters, repair
from docmill.readers.pdf.underscores import restore_underscores

if TYPE_CHECKING:
    from liteparse import LiteParse
    from liteparse.types import ParsedPage, TextItem

Turns = tuple[tuple[int, int], ...]
"""Pages, each with the degrees by which its text is turned."""

_EXPONENT = re.compile(r"(\d+)(?:<sup>|\$?\^\{)([-−]?\d+)(?:</sup>|\})")
_COMMENTS = ("text", "highlight", "underline", "squiggly", "strikeout", "caret")
_TICK = "[x]"
_PASSWORD_FLAG = 1 << 13


def read_layers(data: bytes, password: str | None, numbers: Sequence[int]) -> dict[int, Layer]:
    """The pages that could be read, by number. A page whose text runs sideways is read upright."""
    pages = _parse(data, password, numbers)
    turns = {number: turn for number, page in pages.items() if (turn := _turn(page))}
    if turns:
        pages |= _parse(data, password, list(turns), tuple(turns.items()))
    return {number: _layer(page, turns.get(number, 0)) for number, page in pages.items()}


def _parse(data: bytes, password: str | None, numbers: Sequence[int], turns: Turns = ()) -> dict[int, "ParsedPage"]:
    from liteparse import ParseError

    try:
        return {page.page_num: page for page in _parser(password, tuple(numbers), turns).parse(data).pages}
    except ParseError:
        return {}


@lru_cache(4)
def _parser(password: str | None, numbers: tuple[int, ...], turns: Turns) -> "LiteParse":
    """Kept, since making one adds a sixth to the time of a short file."""
    from liteparse import LiteParse

    return LiteParse(
        ocr_enabled=False,  # its own OCR downloads models
        max_pages=2**31 - 1,
        target_pages=",".join(map(str, numbers)),
        password=password,
        continue_on_page_error=True,
        quiet=True,
        num_workers=1,
        keep_headers_footers=True,  # it sees only one run of pages, and guesses on a single one
        extract_links=False,
        extract_blocks=True,
        extract_form_fields=True,
        extract_annotations=True,
        extract_vector_graphics=True,
        emit_word_boxes=True,
        page_orientation_corrections=list(turns) or None,
    )


def _turn_of(item: "TextItem") -> int:
    return round(item.rotation / 90) % 4 * 90


def _turn(page: "ParsedPage") -> int:
    turns: Counter[int] = Counter()
    for item in page.text_items:
        turns[_turn_of(item)] += len(item.text)
    return max(turns, key=lambda turn: turns[turn], default=0)


def _rect(box: Any) -> Rect:
    return Rect(box.x, box.y, box.x + box.width, box.y + box.height)


def _layer(page: "ParsedPage", turn: int) -> Layer:
    layer = Layer(Page(page.page_num, page.width, page.height, turn))
    spans = [_span(item) for item in page.text_items]
    blocks = [block for block in page.blocks or () if block.bbox and block.kind not in ("rule", "figure")]
    boxes = [_rect(block.bbox) for block in blocks]
    texts = [letters(block.text or "") if not block.text_item_indices else "" for block in blocks]
    exponents = [_EXPONENT.findall(block.text or "") for block in blocks]
    owners = {index: place for place, block in enumerate(blocks) for index in block.text_item_indices}
    for index, span in enumerate(spans):
        # Some blocks name no items, and some items are in no block. None may be lost for that.
        if blocks:
            span.block = owners[index] if index in owners else _nearest(span, boxes, texts)
            span.hint = blocks[span.block].kind
            for base, power in exponents[span.block] if index in owners else ():
                span.text = re.sub(rf"\b{base}{power}\b", base + power.translate(RAISED), span.text, count=1)
    layer.spans = _with_stamps_aside(spans, [_turn_of(item) for item in page.text_items], len(blocks))
    layer.tables = [box for block, box in zip(blocks, boxes, strict=True) if block.kind in ("table", "grid_fallback")]
    layer.figures = [_rect(block.bbox) for block in page.blocks or () if block.bbox and block.kind == "figure"]
    layer.page.has_files = any(note.subtype.lower() == "fileattachment" for note in page.annotations or ())
    _add_answers(page, layer)
    for note in page.annotations or ():
        if note.subtype.lower() in _COMMENTS and note.rect and (text := " ".join(repair(note.contents or "").split())):
            layer.page.comments.append(
                Piece(*_rect(note.rect).edges, "paragraph", [Span(*_rect(note.rect).edges, text)])
            )
    if graphics := page.vector_graphics:
        for line in graphics.lines:
            (left, right), (top, bottom) = sorted((line.x1, line.x2)), sorted((line.y1, line.y2))
            if (line.stroke_color if line.stroke else line.fill_color) != "ffffffff":
                (layer.rules if line.stroke else layer.shades).append(Rect(left, top, right, bottom))
        for shape in graphics.shapes:
            x, y, width, height = shape.bbox
            if shape.fill and min(width, height) < 2.5 and max(width, height) > 4:
                layer.rules.append(Rect(x, y, x + width, y + height))
    restore_underscores(layer)
    return layer


def _with_stamps_aside(spans: list[Span], turns: list[int], last: int) -> list[Span]:
    """Joins the words of sideways lines. A stamp up the margin goes last, or it would land inside a sentence."""
    kept = [span for span, turn in zip(spans, turns, strict=True) if span.text and not turn]
    left, _, right, _ = around(kept or spans or [Rect(0, 0, 0, 0)])
    line: Span | None = None
    for span in (span for span, turn in zip(spans, turns, strict=True) if span.text and turn):
        if line and line.shared_width(span) > 0.5 * span.width and line.shared_height(span) > -span.size:
            line.text += " " + span.text
            line.fit((line, span))
            continue
        kept.append(line := span)
        line.words = []
        if not left < span.x < right:
            span.block, span.hint = last + len(kept), ""
    return kept


def _span(item: "TextItem") -> Span:
    font, size = item.font_name or "", item.font_size or 0
    height = item.width if _turn_of(item) % 180 else item.height
    text = repair(item.text)
    words = [(w.x, w.x + w.width, w.text if text == item.text else repair(w.text)) for w in item.words]
    # An item has the font of its first letter, so the widths must show that the rest is in it too.
    pitches = [(right - left) / len(word) for left, right, word in words if word] if is_mono(font) else []
    return Span(
        *_rect(item).edges,
        text=text.strip(),
        size=size if 0.6 * size <= height <= 1.7 * size else height / 1.15,  # many files scale a 1-point font
        bold=is_bold(font),
        mono=bool(pitches) and max(pitches) < 1.15 * min(pitches),
        words=words,
        font=font,
    )


def _nearest(span: Span, boxes: list[Rect], texts: list[str]) -> int:
    x, y = span.x, span.y
    holding = [place for place, box in enumerate(boxes) if box.top <= y <= box.bottom and box.left <= x <= box.right]
    if len(holding) == 1:
        return holding[0]
    own = letters(span.text)

    def distance(place: int) -> tuple[float, bool, float]:
        box = boxes[place]
        outside = max(0, box.left - x, x - box.right) + max(0, box.top - y, y - box.bottom)
        return outside, own not in texts[place], box.width * box.height

    return min(holding or range(len(boxes)), key=distance)


def _add_answers(page: "ParsedPage", layer: Layer) -> None:
    """Adds what was filled in but is not among the page's text: ticks, values with no appearance, typed notes."""
    answers = [(note.rect, note.contents) for note in page.annotations or () if note.subtype.lower() == "freetext"]
    for field in page.form_fields or ():
        if field.type in ("checkbox", "radio"):
            answers.append((field.rect, _TICK if field.checked else None))
        elif not field.field_flags & _PASSWORD_FLAG:
            answers.append((field.rect, field.value))
    for rect, answer in answers:
        if not (rect and answer and (text := " ".join(repair(answer).split()))):
            continue
        box = _rect(rect)
        if text == _TICK:
            layer.spans = [span for span in layer.spans if len(span.text) > 1 or not box.holds(span)]
        elif letters(text) in letters("".join(span.text for span in layer.spans if box.touches(span))):
            continue
        label = min(layer.spans, key=lambda span: 10 * abs(span.y - box.y) - span.shared_width(box), default=None)
        size, block = (label.size, label.block) if label else (10, 0)
        layer.spans.append(Span(*box.edges, text, size, block=block))
