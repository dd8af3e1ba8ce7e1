import shutil

import pytest
from selectolax.lexbor import LexborHTMLParser

from docmill import Corpus
from docmill.chunkers import BUILT_IN


def tree(corpus, source):
    return LexborHTMLParser(corpus.lineage_html(source))


def marked(page, number):
    return "".join(mark.text() for mark in page.css(f'#text [data-chunks~="{number}"]'))


def test_a_pdf_shows_its_pages_with_boxes_for_every_chunk(synced):
    page, chunks = tree(synced, "pump-manual.pdf"), list(synced.chunks(format="pdf"))

    pages = page.css(".page")
    assert len(pages) == len(page.css("img[src^='data:image/webp']")) == 2
    for number, chunk in enumerate(chunks, 1):
        boxed = [n for n, shown in enumerate(pages, 1) if shown.css(f'[data-chunks~="{number}"]')]
        assert boxed == list(range(chunk["page"], chunk["page_end"] + 1))
    assert [card.css_first("pre").text() for card in page.css("article")] == [chunk["text"] for chunk in chunks]


def test_a_document_s_text_stays_text(synced):
    page = tree(synced, "note.md")

    assert (len(page.css("script")), page.css("img")) == (1, [])
    assert page.css_first("#text").text() == synced.read("note.md").text


def test_chunks_that_overlap_are_each_marked_whole(project, docs):
    (docs / "long.txt").write_text(" ".join(f"Rule 😀 {n} is <b>kept</b>." for n in range(40)), encoding="utf-8")
    corpus = Corpus(project, chunker=BUILT_IN["tokens"](max_tokens=60, overlap=15))
    corpus.sync(docs)

    page, chunks = tree(corpus, "long.txt"), list(corpus.chunks())

    assert chunks[1]["start"] < chunks[0]["end"]
    assert [marked(page, number) for number in range(1, len(chunks) + 1)] == [chunk["text"] for chunk in chunks]


@pytest.mark.parametrize(
    "change", [lambda file: file.write_bytes(file.read_bytes() + b"\n"), lambda file: file.unlink()]
)
def test_boxes_are_never_drawn_on_another_version_of_the_file(copied, change):
    change(copied.folder / "docs" / "pump-manual.pdf")

    page = tree(copied, "pump-manual.pdf")

    assert not page.css(".page") and "The pages are not shown" in page.css_first(".note").text()
    assert "Cooling pump manual" in marked(page, 1)


@pytest.fixture
def browse(tmp_path):
    """Opens a file's page in Chromium, and fails on an error in it or a request for anything else."""
    from playwright.sync_api import sync_playwright

    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=program).new_page(viewport={"width": 1200, "height": 600})
        trouble = []
        tab.on("pageerror", lambda error: trouble.append(error))
        tab.on("console", lambda message: trouble.append(message.text))
        tab.on("request", lambda request: request.url.startswith(("file:", "data:")) or trouble.append(request.url))

        def show(corpus, source):
            (file := tmp_path / "page.html").write_text(corpus.lineage_html(source), encoding="utf-8")
            tab.goto(file.as_uri())
            return tab

        yield show
        assert not trouble


@pytest.mark.slow
def test_selecting_a_box_or_a_chunk_brings_the_other_into_view(corpus, docs, examples, browse):
    import pypdfium2
    from playwright.sync_api import expect

    manual = pypdfium2.PdfDocument.new()
    manual.import_pages(pypdfium2.PdfDocument(examples / "pump-manual.pdf"), [0, 1] * 30)
    manual.save(docs / "manual.pdf")
    corpus.sync(docs)
    tab = browse(corpus, "manual.pdf")

    tab.locator('.page [data-chunks="20"]').first.click()
    expect(tab.locator("article.selected .facts")).to_contain_text("Chunk 20 ")
    expect(tab.locator("article.selected")).to_be_in_viewport(ratio=0.5)

    tab.locator('article[id="3"] .facts').click()
    expect(tab.locator(".page .selected").first).to_have_attribute("data-chunks", "3")
    expect(tab.locator(".page .selected").first).to_be_in_viewport()
    expect(tab.locator(".page:has(.selected) img").first).not_to_have_js_property("naturalWidth", 0)

    tab.keyboard.press("ArrowDown")
    tab.get_by_text("Show parsed text").click()
    expect(tab.locator("#text .selected")).to_have_attribute("data-chunks", "4")
    expect(tab.locator("#text .selected")).to_be_in_viewport()


@pytest.mark.slow
def test_the_browser_runs_nothing_from_a_document(synced, browse):
    tab = browse(synced, "note.md")

    assert tab.title() == "docs/note.md"
    assert "<img src=x onerror=" in tab.locator("article pre").first.inner_text()
