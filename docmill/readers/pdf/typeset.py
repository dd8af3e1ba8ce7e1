"""Gives text with known places a reading order, by showing liteparse a PDF that has the same layout."""

import re
from dataclasses import replace

from docmill.readers.pdf.layers import read_layers
from docmill.readers.pdf.page import Layer, Page, R, Span
from docmill.readers.pdf.text import runs_leftward


def layer_of(spans: list[Span], page: Page) -> Layer:
    """Only order, kinds and tables are taken from that PDF. The text stays as it is given."""
    # liteparse takes columns from the left, so a page that is read from the right is shown to it in a mirror.
    mirrored = runs_leftward("".join(span.text for span in spans))
    shown = [_mirror(span, page) for span in spans] if mirrored else spans
    model = read_layers(_typeset(shown, page), None, [1])[1]
    for span, seen in zip(spans, shown, strict=True):
        if like := min(model.spans, key=lambda s: 9 * abs(s.y - seen.y) - s.shared_width(seen), default=None):
            span.block, span.hint = like.block, span.hint or like.hint
        pitch = span.width / len(span.text)
        span.words = span.words or [
            (span.left + word.start() * pitch, span.left + word.end() * pitch, word[0])
            for word in re.finditer(".+" if mirrored else r"\S+", span.text)
        ]
    return Layer(page, spans, [_mirror(table, page) for table in model.tables] if mirrored else model.tables)


def _mirror(rect: R, page: Page) -> R:
    return replace(rect, left=page.width - rect.right, right=page.width - rect.left)


def _typeset(spans: list[Span], page: Page) -> bytes:
    content = []
    for span in spans:
        size, shown = max(span.size, 1), re.sub("[^ -~]", "e", span.text).encode().hex()
        stretch = max(span.width, 1) / (len(span.text) * size / 2)
        matrix = f"{stretch:.4f} 0 0 1 {span.left:.2f} {page.height - span.y - 0.3 * size:.2f}"
        content.append(f"BT /{'B' if span.bold else 'R'} {size:.2f} Tf {matrix} Tm <{shown}> Tj ET")
    font = f"/Type /Font /Subtype /Type1 /FirstChar 32 /LastChar 126 /Widths [{'500 ' * 95}] /BaseFont"
    return pdf_of(
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 {page.width:.2f} {page.height:.2f}] /Contents 4 0 R"
        f" /Resources << /Font << /R << {font} /Helvetica >> /B << {font} /Helvetica-Bold >> >> >> >>",
        stream_of("\n".join(content)),
    )


def stream_of(content: str) -> str:
    return f"<< /Length {len(content)} >>\nstream\n{content}\nendstream"


def pdf_of(*objects: str) -> bytes:
    """A file of these objects, numbered from 1. The first is the catalog."""
    body, table = "%PDF-1.7\n", ""
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    size = len(objects) + 1
    trailer = f"trailer\n<< /Size {size} /Root 1 0 R >>\nstartxref\n{len(body)}\n%%EOF\n"
    return f"{body}xref\n0 {size}\n0000000000 65535 f \n{table}{trailer}".encode("latin-1")
