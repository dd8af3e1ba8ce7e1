"""Writes text with known places as a PDF, so that a scan goes through the same layout analysis as any other page."""

from collections.abc import Sequence

from docmill.readers.pdf.layers import read_layers
from docmill.readers.pdf.page import Layer, Page
from docmill.records import Box


def layer_of(lines: Sequence[tuple[str, Box]], page: Page) -> Layer:
    layer = read_layers(_typeset(lines, page.width, page.height), None, [1])[1]
    layer.page = page
    return layer


def _typeset(lines: Sequence[tuple[str, Box]], width: float, height: float) -> bytes:
    """One page on which each text fills its box. It is for reading only: its font has no glyphs."""
    codes = {char: code for code, char in enumerate(sorted({char for text, _ in lines for char in text}), 1)}
    content = []
    for text, (left, top, right, bottom) in lines:
        size = max(bottom - top, 1)
        stretch = max(right - left, 1) / (len(text) * size / 2)
        shown = "".join(f"{codes[char]:04x}" for char in text)
        matrix = f"{stretch:.4f} 0 0 1 {left:.2f} {height - bottom + size / 5:.2f}"
        content.append(f"BT /F {size:.2f} Tf {matrix} Tm <{shown}> Tj ET")
    pairs = (f"1 beginbfchar <{code:04x}> <{char.encode('utf-16-be').hex()}> endbfchar" for char, code in codes.items())
    return pdf_of(
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 {width:.2f} {height:.2f}] /Contents 4 0 R"
        " /Resources << /Font << /F 5 0 R >> >> >>",
        stream_of("\n".join(content)),
        "<< /Type /Font /Subtype /Type0 /BaseFont /Plain /Encoding /Identity-H /DescendantFonts [6 0 R]"
        " /ToUnicode 7 0 R >>",
        "<< /Type /Font /Subtype /CIDFontType2 /BaseFont /Plain /DW 500"
        " /CIDSystemInfo << /Registry (Adobe) /Ordering (Identity) /Supplement 0 >>"
        " /FontDescriptor << /Type /FontDescriptor /FontName /Plain /Flags 32 /Ascent 800 /Descent -200"
        " /FontBBox [0 -200 500 800] >> >>",
        stream_of("\n".join(("begincmap 1 begincodespacerange <0000> <ffff> endcodespacerange", *pairs, "endcmap"))),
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
