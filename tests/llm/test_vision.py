import base64
import io
import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from llm_server import Say, in_turn, text_of
from pdfs import PROSE, lines, pdf, picture, text
from PIL import Image, ImageDraw

from docmill import Corpus, DocmillError, FileError
from docmill.llm.replies import BadReply
from docmill.readers import PdfReader, VisionReader
from docmill.readers.router import Router
from docmill.readers.vision.looking import ERROR, previewed
from docmill.readers.vision.pictures import image
from docmill.readers.vision.reader import Seen, read_reply
from docmill.records import ByteStream

BARS = "".join(f"0.5 g {100 + 80 * n} 300 50 {60 + 50 * n} re f 0 g\n" for n in range(3))
NO_OCR = {"use": "pdf", "ocr": "never"}


def drawing(radius=80):
    canvas = Image.new("RGB", (300, 400), "white")
    ImageDraw.Draw(canvas).circle((150, 200), radius, "black")
    return canvas


def png():
    drawing().save(data := io.BytesIO(), "PNG")
    return data.getvalue()


def report():
    """A page of text, a scan, a blank page, and text with a chart."""
    first = text("Station log", y=70, size=20, font="B") + lines(PROSE)
    return pdf(first, picture(drawing()), "", lines(PROSE[::-1] * 4) + BARS)


def read(server, data, *readers, mime_type="application/pdf", **options):
    readers = (*readers, PdfReader(ocr="never"), VisionReader(**options))
    router, stream = Router(readers, llm=server.llm(workers=1)), ByteStream(data, mime_type, {"path": "a"})
    try:
        usual = router.read(stream)
    except FileError as error:
        usual = error
    ((_, outcome),) = previewed(router, [(stream, usual)])
    return outcome


def pages(parsed):
    return [(block.page, parsed.text[block.start : block.end]) for block in parsed.blocks]


def sent_image(request):
    part = request["messages"][0]["content"][0]["image_url"]
    return Image.open(io.BytesIO(base64.b64decode(part["url"].partition(",")[2]))), part.get("detail")


def test_every_page_that_is_not_blank_is_one_call_at_the_chosen_size(server):
    server.script = in_turn("```markdown\n# One\n\nFirst.\n```", "<think>Hm.</think>Second.", "| a |\n|---|\n| 4 |")

    parsed = read(server, report(), max_size=400, detail="low")

    assert pages(parsed) == [(1, "# One"), (1, "First."), (2, "Second."), (4, "| a |\n|---|\n| 4 |")]
    assert (parsed.blocks[-1].kind, parsed.blocks[-1].headings) == ("table", ("One",))
    assert (parsed.pages, parsed.unread_pages, parsed.problems) == (4, (), ())
    shown, detail = sent_image(server.requests[0])
    assert (shown.height, detail) == (400, "low") and shown.width == pytest.approx(400 * 612 / 792, abs=2)


def test_it_can_read_only_the_pages_that_nothing_else_could(server):
    server.script = lambda request: "A black disc."

    parsed = read(server, report(), read_pages="unread")

    assert [page for page, _ in pages(parsed)][:4] == [1, 1, 2, 4] and (2, "A black disc.") in pages(parsed)
    assert all(block.headings == ("Station log",) for block in parsed.blocks) and parsed.blocks[0].box
    assert len(server.requests) == 1 and not parsed.problems and not parsed.unread_pages


def test_figures_are_described_only_where_there_are_some(server):
    server.script = in_turn("NO_FIGURE", "Three rising bars.")

    parsed = read(server, report(), read_pages="none", figures=True)

    assert pages(parsed)[-1] == (4, "Three rising bars.") and parsed.blocks[-1].kind == "figure"
    assert "NO_FIGURE" not in parsed.text and "keeper" in parsed.text
    assert len(server.requests) == 2 and parsed.unread_pages == (2,)


def test_a_failure_keeps_what_the_other_readers_got(server):
    server.script = in_turn(Say("# Sta", "length"), "[1]", "Last.")

    parsed = read(server, report())

    assert "keeper" in parsed.text and pages(parsed)[-1] == (4, "Last.") and parsed.unread_pages == (2,)
    assert "failed on pages 1, 2: The reply was cut off" in parsed.metadata[ERROR] == parsed.problems[-1]


def test_a_file_of_scans_is_read_as_far_as_the_model_gets(server):
    scans = pdf(picture(drawing()), picture(drawing(90)))
    server.script = in_turn("A disc.", "")

    partly, failed = read(server, scans, read_pages="unread"), read(server, scans, read_pages="unread")

    assert (partly.text, partly.unread_pages) == ("A disc.", (2,)) and partly.problems[0].startswith("Page 2: ")
    assert "No text could be read" in failed.reason and "The reply is empty" in failed.reason


def test_the_pdf_readers_pages_and_documents_still_hold(server):
    server.script = in_turn('{"document_content": "Scan.", "stamp": "paid", "mime_type": "x"}', "Chart.")

    parsed = read(server, report(), PdfReader(ocr="never", pages=["2-4"], pages_per_document=1))

    scan, chart = (document.metadata for document in parsed.documents)
    assert parsed.text == "Scan.\n\nChart."
    assert (scan["page_number"], scan["stamp"], scan["mime_type"]) == (2, "paid", "application/pdf")
    assert (chart["page_number"], chart["end_page_number"], "stamp" in chart) == (4, 4, False)


def test_a_damaged_file_or_a_linked_image_is_never_sent(server, tmp_path):
    (tmp_path / "private.png").write_bytes(png())

    assert "damaged" in read(server, b"%PDF-1.4 and no more").reason
    assert read(server, f"![a]({tmp_path}/private.png)".encode(), mime_type="text/markdown").text
    assert not server.requests


def test_a_reply_is_text_or_an_object_with_the_text():
    assert read_reply("[1] Smith, J. {sic}") == Seen("[1] Smith, J. {sic}", {})
    assert read_reply('```json\n{"document_content": "A", "year": 1}\n```') == Seen("A", {"year": 1})
    for reply in ('"text"', "[]", '{"text": "A"}', '{"document_content": 3}', '{"document_content": "A'):
        with pytest.raises(BadReply):
            read_reply(reply)


def test_an_image_comes_from_a_file_a_url_or_a_pdf_page(tmp_path):
    (tmp_path / "a.png").write_bytes(png())
    (tmp_path / "b.pdf").write_bytes(report())
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as web:
        threading.Thread(target=web.serve_forever, args=(0.01,), daemon=True).start()
        fetched = image(f"http://127.0.0.1:{web.server_port}/a.png", max_size=200)
        web.shutdown()

    assert fetched == image(tmp_path / "a.png", max_size=200) and fetched.metadata == {"width": 150, "height": 200}
    assert image(tmp_path / "b.pdf", 2, 200).data != image(tmp_path / "b.pdf", 1, 200).data
    with pytest.raises(FileError, match="no page 5"):
        image(tmp_path / "b.pdf", 5)


def test_in_a_sync_pages_are_planned_budgeted_saved_and_retried_alone(project, docs, server):
    (docs / "report.pdf").write_bytes(report())
    (docs / "photo.png").write_bytes(png())
    server.script = lambda request: (
        "" if "chart" in text_of(request) else json.dumps({"document_content": "An eclipse."})
    )

    def corpus(**llm):
        readers = [{"use": "vision", "read_pages": "unread", "figures": True}, NO_OCR]
        return Corpus(project, readers=readers, sources=[{"path": "docs"}], llm=server.table(**llm))

    with pytest.raises(DocmillError, match="vision reader needs an LLM"):
        Corpus(project, readers=[{"use": "vision"}]).sync(docs)
    assert corpus().plan().estimate.calls == 3
    assert corpus(budget_tokens=10).sync().stopped_at == "parsed_documents" and not server.requests

    first = corpus().sync()
    assert (first.parsed, first.partly_read, first.stages["parsed_documents"]["vision/calls"]) == (0, 1, 3)
    found = {(hit.source, hit.page <= 2 <= hit.page_end) for hit in corpus().search("eclipse", mode="keyword")}
    assert found == {("docs/photo.png", False), ("docs/report.pdf", True)}

    server.take()
    server.script = lambda request: "Rising zeppelins."
    assert corpus().sync(retry=True).partly_read == 0 and len(server.requests) == 1
    assert corpus().search("zeppelins", mode="keyword")[0].page_end == 4
    assert corpus(model="other").plan().estimate.calls == 3
    assert sum(map(len, corpus().dataset("parsed_documents").to_table()["replies"].to_pylist())) == 3
