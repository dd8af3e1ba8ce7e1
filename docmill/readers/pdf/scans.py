"""Decides, page by page, whether the text layer is missing or cannot be trusted."""

import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from pypdfium2 import raw

from docmill.errors import FileError
from docmill.readers.pdf.document import Pdf
from docmill.readers.pdf.glyphs import checked
from docmill.readers.pdf.page import Layer, Page, Span
from docmill.readers.pdf.pictures import is_blank, scanned
from docmill.readers.pdf.text import is_garbled, letters, repair
from docmill.readers.printed import FEWEST_LETTERS, looks_printed

STAMP = 600
"""A scan may carry this many characters of real text: a stamp, a page number, a court's header."""
LARGE, SCAN = 1 / 4, 1 / 3
"""Shares of a page. A picture of text is reported from the first, and read from the second: OCR costs a hundred pages
of text, which is too much for every screenshot in a manual."""


def completed(pdf: Pdf, number: int, layer: Layer | None, ocr: str) -> Layer:
    """The page's text layer, or what must take its place. There is no `layer` where liteparse failed."""
    try:
        if layer is None:
            with pdf.page(number) as source:
                layer, garbled = Layer(Page(number, *source.get_size())), True
        else:
            layer = checked(pdf, layer)
            garbled = _drop_garbled(layer)
        if (
            not (garbled or ocr == "always" or hides_text(pdf, layer))
            and (share := _print_in_pictures(pdf, layer)) < SCAN
        ):
            layer.page.problem = 'a picture of text is not read (`ocr = "always"` reads it)' if share else ""
            return layer
        if ocr == "never":
            layer.page.problem = f"{'the text is garbled' if garbled else 'it is a picture'}, and OCR is turned off"
            return layer
        image = pdf.render(number).rotate(layer.page.angle, expand=True)
    except FileError as error:
        layer = layer or Layer(Page(number, 1, 1))
        layer.page.problem = error.reason
        return layer
    found = layer if is_blank(image) else scanned(image, layer.page, layer.spans)
    # The text layer knows fonts and rules, so it is the better of the two when OCR adds nothing.
    if layer.spans and _letters(found.spans) <= _letters(layer.spans):
        layer.page.problem = found.page.problem or "some text is garbled, and OCR could not read it" * garbled
        return layer
    if abs(found.page.angle - layer.page.angle) < 1:
        found.rules, found.shades = layer.rules, layer.shades
    return found


def _drop_garbled(layer: Layer) -> bool:
    """Whether there was any such text. Fonts are garbled one by one, so a sound title does not vouch for a page."""
    fonts: defaultdict[str, list[str]] = defaultdict(list)
    for span in layer.spans:
        fonts[span.font].append(span.text)
    texts = {font: " ".join(parts) for font, parts in fonts.items()}
    # A few signs from a font of symbols are not worth a look.
    bad = {font for font, text in texts.items() if (len(text) > 150 or len(texts) == 1) and is_garbled(text, font)}
    if len(texts) > 1 and sum(map(len, texts.values())) < STAMP and is_garbled(" ".join(texts.values())):
        bad = set(texts)
    layer.spans = [span for span in layer.spans if span.font not in bad]
    return bool(bad)


def _print_in_pictures(pdf: Pdf, layer: Layer) -> float:
    """The share of the page that large pictures of text take. One with a hidden text layer is read already."""
    page, share = layer.page, 0.0
    for figure in layer.figures:
        left, top, right, bottom = box = page.box(figure)
        own = (right - left) * (bottom - top)
        if own > LARGE and sum(len(span.text) for span in layer.spans if figure.holds(span)) < FEWEST_LETTERS:
            share += own * looks_printed(pdf.render_part(page.number, box))
    return share


def _letters(spans: Sequence[Span]) -> int:
    return sum(len(letters(span.text)) for span in spans)


def looks_scanned(pdf: Pdf, number: int) -> bool:
    """A guess, for sharing out the work."""
    with suppress(FileError), pdf.page(number) as page:
        text = page.get_textpage().get_text_range()
        return is_garbled(repair(text)) or (len(text) <= STAMP and any(page.get_objects((raw.FPDF_PAGEOBJ_IMAGE,))))
    return False


def hides_text(pdf: Pdf, layer: Layer) -> bool:
    """Whether a page with little text shows more than its text layer holds. It costs far less than OCR."""
    number, spans = layer.page.number, layer.spans
    if sum(len(span.text) for span in spans) > STAMP:
        return False
    with pdf.page(number) as page:
        drawn = list(page.get_objects())
        pixels = sum(math.prod(item.get_px_size()) for item in drawn if item.type == raw.FPDF_PAGEOBJ_IMAGE)
        # Letters turned into outlines take a dozen segments each.
        segments = sum(raw.FPDFPath_CountSegments(item) for item in drawn if item.type == raw.FPDF_PAGEOBJ_PATH)
        other = raw.FPDFPage_GetAnnotCount(page) or any(item.type == raw.FPDF_PAGEOBJ_TEXT for item in drawn)
        area = math.prod(page.get_size())
    if not (pixels > 0.3 * area or segments > 2000 if spans else pixels > 1000 or segments > 150 or other):
        return False
    from PIL import ImageChops, ImageFilter

    image = pdf.render(number, dpi=50, max_pixels=400_000).convert("L")
    if not spans:
        return not is_blank(image)
    # Print is sharp strokes on light paper, which a backdrop and most photographs are not.
    strokes = ImageChops.subtract(image.filter(ImageFilter.MaxFilter(3)).filter(ImageFilter.MinFilter(3)), image)
    for span in spans:
        left, top, right, bottom = (round(a * b) for a, b in zip(layer.page.box(span), image.size * 2, strict=True))
        strokes.paste(0, (left - 3, top - 3, right + 3, bottom + 3))
    light = image.point(lambda shade: 255 * (shade > 130))
    on_paper = ImageChops.darker(strokes, light.filter(ImageFilter.BoxBlur(6)).point(lambda near: 255 * (near > 190)))
    sharp, printed = (sum(part.histogram()[25:]) for part in (strokes, on_paper))
    return printed > max(100, sharp / 2)
