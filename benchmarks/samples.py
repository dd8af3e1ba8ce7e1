"""A file of each format at any size, and the bare library call that its reader stands on.

The words come from Debian's documentation packages. Each format is one file, so that a cost which grows faster than
the file shows.
"""

import csv
import email
import email.policy
import io
import json
import random
import zipfile
from functools import cache
from html import escape

import anydoc
import corpus
import pypdfium2
from liteparse import LiteParse
from lxml import etree
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from docmill.readers.router import Router
from docmill.records import ByteStream

OFFICE = "http://schemas.openxmlformats.org"
RELATIONS = f"{OFFICE}/officeDocument/2006/relationships"


@cache
def words():
    texts = (path.read_text(errors="ignore") for path in sorted(corpus.unpack("git-doc").rglob("git*.txt")))
    return [word for text in texts for word in text.split() if word.isalpha()]


def sections(count):
    """Pairs of a title and a paragraph."""
    rng = random.Random(count)
    for number in range(count):
        at = rng.randrange(len(words()) - 70)
        sentences = (" ".join(words()[start : start + 15]).capitalize() + "." for start in range(at, at + 60, 15))
        yield f"{number} {' '.join(words()[at + 60 : at + 63])}", " ".join(sentences)


def each(template, count):
    return "".join(template.format(title=escape(title), body=escape(body)) for title, body in sections(count))


def records(count):
    return [{"id": n, "title": title, "body": body} for n, (title, body) in enumerate(sections(count))]


def archive(members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as file:
        for name, content in members.items():
            file.writestr(name, content)
    return out.getvalue()


def relations(kind, targets):
    links = "".join(f'<Relationship Id="r{n}" Type="{RELATIONS}/{kind}" Target="{t}"/>' for n, t in enumerate(targets))
    return f'<Relationships xmlns="{OFFICE}/package/2006/relationships">{links}</Relationships>'


def package(main, content, kind="", parts=None):
    folder, name = main.split("/")
    return archive(
        {
            "[Content_Types].xml": f'<Types xmlns="{OFFICE}/package/2006/content-types"/>',
            "_rels/.rels": relations("officeDocument", [main]),
            main: content,
            f"{folder}/_rels/{name}.rels": relations(kind, parts or ()),
            **{f"{folder}/{part}": text for part, text in (parts or {}).items()},
        }
    )


def docx(count):
    title = '<w:p><w:pPr><w:outlineLvl w:val="0"/></w:pPr><w:r><w:t>{title}</w:t></w:r></w:p>'
    body = each(title + "<w:p><w:r><w:t>{body}</w:t></w:r></w:p>", count)
    space = f"{OFFICE}/wordprocessingml/2006/main"
    return package("word/document.xml", f'<w:document xmlns:w="{space}"><w:body>{body}</w:body></w:document>')


def xlsx(count):
    rows = "".join(
        f'<row r="{n}"><c r="A{n}" t="inlineStr"><is><t>{title}</t></is></c><c r="B{n}"><v>{n / 8}</v></c>'
        f'<c r="C{n}" t="inlineStr"><is><t>{body[:60]}</t></is></c></row>'
        for n, (title, body) in enumerate(sections(count), 1)
    )
    spaces = f'xmlns="{OFFICE}/spreadsheetml/2006/main" xmlns:r="{RELATIONS}"'
    book = f'<workbook {spaces}><sheets><sheet name="Rows" sheetId="1" r:id="r0"/></sheets></workbook>'
    sheet = f"<worksheet {spaces}><sheetData>{rows}</sheetData></worksheet>"
    return package("xl/workbook.xml", book, "worksheet", {"worksheets/sheet1.xml": sheet})


def pptx(count):
    spaces = f'xmlns="{OFFICE}/presentationml/2006/main" xmlns:a="{OFFICE}/drawingml/2006/main" xmlns:r="{RELATIONS}"'
    shape = "<sp><nvSpPr><nvPr>{}</nvPr></nvSpPr><txBody><a:p><a:r><a:t>{}</a:t></a:r></a:p></txBody></sp>"
    shapes = (shape.format('<ph type="title"/>', title) + shape.format("", body) for title, body in sections(count))
    slides = {
        f"slides/slide{n}.xml": f"<sld {spaces}><cSld><spTree>{own}</spTree></cSld></sld>"
        for n, own in enumerate(shapes, 1)
    }
    ids = "".join(f'<sldId id="{256 + n}" r:id="r{n}"/>' for n in range(count))
    deck = f"<presentation {spaces}><sldIdLst>{ids}</sldIdLst></presentation>"
    return package("ppt/presentation.xml", deck, "slide", slides)


def pdf(count):
    manual = pypdfium2.PdfDocument(next(corpus.unpack("r-doc-pdf").rglob("fullrefman.pdf")))
    part, out = pypdfium2.PdfDocument.new(), io.BytesIO()
    part.import_pages(manual, list(range(100, 100 + count)))
    part.save(out)
    return out.getvalue()


def notebook(count):
    cells = [
        {"cell_type": kind, "metadata": {}, "source": source}
        for title, body in sections(count)
        for kind, source in (("markdown", f"## {title}\n\n{body}"), ("code", f"print({title!r})"))
    ]
    return json.dumps({"nbformat": 4, "metadata": {}, "cells": cells})


def mailbox(count):
    head = "From ada@example.com Mon Jan  1 09:00:00 2024\nFrom: Ada <ada@example.com>\nTo: Bo <bo@example.com>\n"
    return each(head + "Date: Mon, 1 Jan 2024 09:00:00 +0000\nSubject: {title}\n\n{body}\n\n", count)


def bare_mailbox(data):
    parts = (part.partition(b"\n")[2] for part in data.split(b"\n\nFrom "))
    letters = (email.message_from_bytes(part, policy=email.policy.default) for part in parts)
    return [(letter.items(), letter.get_content()) for letter in letters]


def bare_zip(data):
    with zipfile.ZipFile(io.BytesIO(data)) as file:
        return [file.read(name).decode() for name in file.namelist()]


MARKDOWN = "## {title}\n\n{body}\n\n- *{title}*\n- `{title}`\n\n"
HTML = '<h2>{title}</h2><p>{body} <a href="#top">{title}</a></p><ul><li><em>{title}</em></li></ul>'
XML = "<entry><title>{title}</title><body>{body}</body></entry>"

# suffix: the small size, what it counts, the file of a size, the library, its call
FORMATS = {
    "txt": (2000, "sections", lambda n: each("{title}\n\n{body}\n\n", n), "str.splitlines",
            lambda data: data.decode().splitlines()),
    "md": (500, "sections", lambda n: each(MARKDOWN, n), "markdown-it", lambda data: MarkdownIt().parse(data.decode())),
    "csv": (5000, "rows", lambda n: "title,body\n" + each('{title},"{body}"\n', n), "csv",
            lambda data: list(csv.reader(io.StringIO(data.decode())))),
    "json": (2000, "records", lambda n: json.dumps(records(n)), "json", json.loads),
    "xml": (2000, "records", lambda n: f"<entries>{each(XML, n)}</entries>", "lxml",
            lambda data: list(etree.fromstring(data).itertext())),
    "ipynb": (300, "sections", notebook, "json", json.loads),
    "html": (500, "sections", lambda n: f"<!doctype html><title>Manual</title><body>{each(HTML, n)}", "selectolax",
             lambda data: LexborHTMLParser(data).text()),
    "pdf": (30, "pages", pdf, "liteparse", lambda data: LiteParse(ocr_enabled=False, quiet=True).parse(data)),
    "docx": (1000, "sections", docx, "anydoc", anydoc.to_document),
    "xlsx": (2000, "rows", xlsx, "anydoc", anydoc.to_document),
    "pptx": (100, "slides", pptx, "anydoc", anydoc.to_document),
    "mbox": (100, "mails", mailbox, "email", bare_mailbox),
    "zip": (200, "members", lambda n: archive({f"{title}.txt": body for title, body in sections(n)}), "zipfile",
            bare_zip),
}  # fmt: skip


def file(suffix, count):
    data = FORMATS[suffix][2](count)
    return data if isinstance(data, bytes) else data.encode()


def read(suffix, data):
    return Router().read(ByteStream(data, None, {"path": f"sample.{suffix}"}))
