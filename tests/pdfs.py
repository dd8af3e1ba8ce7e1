"""Writes small PDF files for tests. Places are in points from the top left of a Letter page."""

import hashlib
import io

from docmill.readers.pdf import PdfReader
from docmill.readers.pdf.document import open_pdf
from docmill.readers.pdf.typeset import pdf_of, stream_of
from docmill.readers.router import Router
from docmill.records import ByteStream

FONTS = {"R": "Helvetica", "B": "Helvetica-Bold", "M": "Courier"}
PROSE = [
    "The keeper climbs the stairs at dusk and trims the wick before the lamp is lit for",
    "the night, and then writes the state of the weather and the sea into the station log.",
]


def text(words, x=72, y=100, size=11, font="R", matrix="1 0 0 1"):
    return f"BT /{font} {size} Tf {matrix} {x} {792 - y} Tm <{words.encode('cp1252').hex()}> Tj ET\n"


def lines(rows, x=72, y=100, step=14, **style):
    return "".join(text(row, x, y + step * number, **style) for number, row in enumerate(rows))


def table(rows, xs=(72, 250, 380), y=200, step=18):
    cells = ((cell, x, y + step * number) for number, row in enumerate(rows) for cell, x in zip(row, xs, strict=True))
    return "".join(text(*cell) for cell in cells if cell[0])


def grid(xs, ys):
    across = "".join(f"{xs[0]} {792 - y} m {xs[-1]} {792 - y} l S\n" for y in ys)
    return across + "".join(f"{x} {792 - ys[0]} m {x} {792 - ys[-1]} l S\n" for x in xs)


def picture(image, box=(0, 0, 612, 792)):
    data = io.BytesIO()
    image.convert("L").save(data, "JPEG", quality=85)
    head = f"BI /W {image.width} /H {image.height} /CS /G /BPC 8 /F [/AHx /DCT] ID"
    left, top, right, bottom = box
    return f"q {right - left} 0 0 {bottom - top} {left} {792 - bottom} cm {head} {data.getvalue().hex()}> EI Q\n"


def scan(content, dpi=120):
    with open_pdf(pdf(content)) as document:
        return document.render(1, dpi)


def pdf(*pages, bookmarks=(), circular=False, unicode=None, font="", page="", catalog="", password=None):
    """`bookmarks` are (title, level, page or None, y). `unicode` gives font U's letters other meanings."""
    first_mark = 5 + 2 * len(pages)
    fonts = "".join(
        f"/{name} << /Type /Font /Subtype /Type1 /BaseFont /{base} /Encoding /WinAnsiEncoding >>"
        for name, base in FONTS.items()
    )
    fonts += f"/U << /Type /Font /Subtype /Type1 /BaseFont /Helvetica /ToUnicode 4 0 R {font} >>"
    pairs = "".join(
        f"1 beginbfchar <{ord(char):02x}> <{meaning.encode('utf-16-be', 'surrogatepass').hex()}> endbfchar\n"
        for char, meaning in (unicode or {}).items()
    )
    key, trailer = _encryption(password)
    objects = [
        f"<< /Type /Catalog /Pages 2 0 R /Outlines 3 0 R {catalog} >>",
        f"<< /Type /Pages /Count {len(pages)} /Kids [{' '.join(f'{5 + 2 * n} 0 R' for n in range(len(pages)))}] >>",
        f"<< /First {first_mark} 0 R >>" if bookmarks else "<< >>",
        stream_of(f"begincmap 1 begincodespacerange <00> <ff> endcodespacerange\n{pairs}endcmap"),
    ]
    for content in pages:
        number = len(objects) + 2
        if key:
            content = _rc4(hashlib.md5(key + number.to_bytes(5, "little")).digest()[:10], content.encode())
            content = content.decode("latin-1")
        resources = f"/Resources << /Font << {fonts} >> >> {page}"
        objects += [f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents {number} 0 R {resources} >>"]
        objects += [stream_of(content)]
    for index, (title, level, number, y) in enumerate(bookmarks):
        entry = f"/Title ({title}) " + (f"/Dest [{3 + 2 * number} 0 R /XYZ 0 {792 - y} 0]" if number else "")
        later = [(n, mark[1]) for n, mark in enumerate(bookmarks, first_mark) if n > first_mark + index]
        if later and later[0][1] > level:
            entry += f" /First {later[0][0]} 0 R"
        sibling = next((n for n, other in later if other <= level), first_mark if circular else None)
        if sibling and bookmarks[sibling - first_mark][1] == level:
            entry += f" /Next {sibling} 0 R"
        objects.append(f"<< {entry} >>")
    return pdf_of(*objects).replace(b"/Root 1 0 R", b"/Root 1 0 R " + trailer.encode())


def _encryption(password):
    """The key and the trailer's entries for the format's oldest scheme, 40-bit RC4."""
    if password is None:
        return None, ""
    pad = bytes.fromhex("28bf4e5e4e758a4164004e56fffa01082e2e00b6d0683e802f0ca9fe6453697a")
    owner = bytes(range(32))
    key = hashlib.md5((password.encode() + pad)[:32] + owner + (-64).to_bytes(4, "little", signed=True) + b"id")
    key = key.digest()[:5]
    entries = f"/Filter /Standard /V 1 /R 2 /P -64 /O <{owner.hex()}> /U <{_rc4(key, pad).hex()}>"
    return key, f"/Encrypt << {entries} >> /ID [(id) (id)]"


def _rc4(key, data):
    state, j, out = list(range(256)), 0, bytearray()
    for i in range(256):
        j = (j + state[i] + key[i % len(key)]) % 256
        state[i], state[j] = state[j], state[i]
    i = j = 0
    for byte in data:
        i = (i + 1) % 256
        j = (j + state[i]) % 256
        state[i], state[j] = state[j], state[i]
        out.append(byte ^ state[(state[i] + state[j]) % 256])
    return bytes(out)


def read(data, **options):
    return PdfReader(**options).read(ByteStream(data), Router())


def blocks(parsed, kind=None):
    return [parsed.text[block.start : block.end] for block in parsed.blocks if kind in (None, block.kind)]
