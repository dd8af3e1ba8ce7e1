"""Text, structure, charsets and options."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from docmill.errors import FileError
from docmill.readers.html import HtmlReader
from docmill.readers.router import Router
from docmill.records import ByteStream


def read(html, **options):
    data = html.encode() if isinstance(html, str) else html
    return Router([HtmlReader(**options)]).read(ByteStream(data, "text/html", {"path": "page.html"}))


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<div>One</div><div>Two</div>Three<p>Four</p>", "One\n\nTwo\n\nThree\n\nFour"),
        ("<p><b>T</b>hurs<span class=a>day</span> <a href=/x>even</a>ings<i>.</i></p>", "Thursday evenings."),
        ("<p>One<br>two\n  three<br><br>Four</p>", "One\ntwo three\n\nFour"),
        ("<a href=/x><h2>Card</h2><p>Text</p></a>", "## Card\n\nText"),
        ("<p>co&shy;op&#8203;erate&nbsp;now &lt;b&gt; &amp;amp;</p>", "cooperate now <b> &amp;"),
        ("<p>10<sup>6</sup> H<sub>2</sub>O 1<sup>st</sup></p>", "10^6 H2O 1st"),
        ("<p>Was <del>20</del> 15</p>", "Was ~~20~~ 15"),
        ("<p>Run <code>a*b</code> or <code>`c`</code></p>", "Run `a*b` or `` `c` ``"),
        ("<p><ruby>漢<rp>(</rp><rt>kan</rt><rp>)</rp>字</ruby></p>", "漢字"),
        ("<p>So <math alttext='x^2'><msup><mi>x</mi><mn>2</mn></msup></math> grows</p>", "So $x^2$ grows"),
        ("<p>Press <img alt=Save> now<img alt=logo.png></p>", "Press Save now"),
        (
            "<p>Name <input value=Ada> <input type=checkbox checked>Paid <input type=hidden value=x>",
            "Name Ada [x] Paid",
        ),
        ("<p>Size <select><option>Small<option selected>Large</select></p>", "Size Large"),
        ("<ul><li>A<ul><li>B</ul><li><p>C<p>D</ul>", "- A\n  - B\n- C\n\n  D"),
        ("<ol start=3><li>A<li value=7>B<li>C</ol>", "3. A\n7. B\n8. C"),
        ("<ol type=a><li>A<ol type=i start=4><li>B</ol></ol>", "a. A\n   iv. B"),
        ("<blockquote><p>A<br>B</p></blockquote>C", "> A\n> B\n\nC"),
        (
            "<pre><code class=language-c>if (a &lt; b)\n\n\t<b>go</b>();</code></pre>",
            "```c\nif (a < b)\n\n\tgo();\n```",
        ),
        ("<pre><div>a</div><div>```</div>b<br>c</pre>", "````\na\n```\nb\nc\n````"),
        ("<p>Seen<script>no</script><style>no</style><!-- no --><template>no</template></p>", "Seen"),
        ("<p>Seen by all <span hidden>no</span><span style='DISPLAY: none'>no</span></p>", "Seen by all"),
        ("<p>The first tab</p><div role=tabpanel hidden>Second</div>", "The first tab\n\nSecond"),
        ("<div style='display:none'><p>Shown by a script</p></div>", "Shown by a script"),
        ("<p>Inside</p></body></html><p>Appended</p>", "Inside\n\nAppended"),
        ('<head><title/><script src="a.js"/></head><body><p>XHTML <a id="x"/>text</p></body>', "XHTML text"),
        ("""<script>write('<script src="a"/>'); go()</script><p>Seen</p>""", "Seen"),
        ("", ""),
        ("<frameset><frame src=a.html></frameset>", ""),
    ],
)
def test_markup_reads_as_a_browser_shows_it(html, text):
    assert read(html).text == text


def test_blocks_carry_their_kind_and_plain_headings():
    parsed = read("<h1>Guide</h1><h2>The <code>run</code> step<a href=#run>¶</a></h2><pre>x</pre><ul><li>y</ul>")

    assert [block.kind for block in parsed.blocks] == ["heading", "heading", "code", "list_item"]
    assert parsed.blocks[-1].headings == ("Guide", "The run step")


@pytest.mark.parametrize("tag", ["<font size=2><p>", "<div>", "<span class=a><br>", "<ul><li>", "<table><tr><td> "])
def test_thousands_of_unclosed_tags_lose_no_text(tag):
    words = [f"w{number}" for number in range(3000)]

    assert re.findall(r"w\d+", read("".join(tag + word for word in words)).text) == words


def rows(table):
    return [line.strip("|")[1:-1].split(" | ") for line in read(table).text.splitlines() if "---" not in line]


def test_spans_put_each_value_under_its_own_header():
    table = """<table><tr><th rowspan=2>Region<th colspan=2>Sales<tr><th>Spring<th>Autumn
        <tr><td rowspan=2>North<td>1<td>2<tr><td>3<td>a|b<tr><td>South<td colspan=2>closed
        <tr><td colspan=3>In thousands</table>"""

    assert rows(table) == [
        ["Region", "Sales Spring", "Sales Autumn"],
        ["North", "1", "2"],
        ["North", "3", "a\\|b"],
        ["South", "closed", "closed"],
        ["In thousands", "", ""],
    ]


def test_a_title_empty_rows_and_padding_columns_leave_the_clean_table():
    padded = """<table><caption>Costs</caption><tr><td colspan=5>All sites<tr><td>&nbsp;
        <tr><td>Item<td><td colspan=2>Price<td><tr><td>Clay<td><td>$<td>12<td>
        <tr><td>Glaze<td><td colspan=2>7<td></table>"""

    assert read(padded).text == "Costs\n\nAll sites\n\n| Item | Price |\n| --- | --- |\n| Clay | $12 |\n| Glaze | 7 |"


def test_a_table_that_lays_out_the_page_keeps_the_structure_inside_it():
    inner = "<table><tr><td>a<td>b<tr><td>1<td>2</table>"
    parsed = read(f"<table><tr><td>Left<td><h1>Title</h1>{inner}<tr><td>End<td>here</table>")

    assert parsed.text == "Left\n\n# Title\n\n| a | b |\n| --- | --- |\n| 1 | 2 |\n\nEnd here"


def test_huge_spans_do_not_blow_up_the_text():
    table = "<table><tr>" + "<th colspan=1000 rowspan=0>x" * 200 + "<tr><td colspan=abc>y" * 200

    assert read(table).text.split() == ["x"] * 200 + ["y"] * 200


_TAGS = (
    "p",
    "div",
    "h2",
    "ul",
    "ol",
    "li",
    "table",
    "tr",
    "td",
    "th",
    "td rowspan=2",
    "th colspan=3",
    "thead",
    "caption",
)
_MARKUP = [f"<{close}{tag}>" for tag in (*_TAGS, "pre", "code", "a href=x", "blockquote", "br") for close in ("", "/")]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(_MARKUP), max_size=40), st.booleans())
def test_no_mix_of_tags_loses_a_word(tags, in_table):
    html = "<table>" * in_table + "".join(f"{tag} w{number} " for number, tag in enumerate(tags))

    assert set(re.findall(r"w\d+", read(html).text)) == {f"w{number}" for number in range(len(tags))}


@pytest.mark.parametrize(
    ("declared", "charset", "text"),
    [
        ("<meta charset=gb2312>", "gb18030", "朱镕基视察窑厂"),
        ("<meta http-equiv=Content-Type content='text/html; charset=iso-8859-1'>", "cp1252", "“Café” for 3 €"),
        ("<meta charset=windows-1251>", "utf-8", "Saved again as UTF-8: печь"),
        ("<meta charset=utf-8>", "utf-16", "Saved by Notepad: 窑"),
        ("<meta charset=utf-8>", "gbk", "这座窑炉需要两天才能冷却，之后才可以打开窑门取出陶器。"),
        ("<meta charset=iso-8859-2>", "iso8859-2", "Łódź"),
        ("", "cp1251", "Печь остывает двое суток, и только потом её можно открыть."),
    ],
    ids=lambda value: value[:30],
)
def test_a_page_is_read_in_the_charset_that_it_was_saved_in(declared, charset, text):
    assert read(f"<html><head>{declared}</head><p>{text}</p>".encode(charset)).text == text


@pytest.mark.parametrize(
    ("label", "text"),
    [("utf-8", "Crème brûlée isn’t sold"), ("gb2312", "关于印发管理办法的通知"), ("big5", "關於颱風假的公告")],
)
def test_one_cut_character_does_not_garble_a_page_and_is_reported(label, text):
    parsed = read(f"<meta charset={label}><p>{text}</p><p>中".encode(label)[:-1] + b"</p>")

    assert parsed.text == f"{text}\n\n\ufffd"
    assert "is not valid" in parsed.problems[0]


def test_a_selector_can_choose_by_text():
    page = "<table><tr><th>Hours<td>Nine to five<tr><th>Fees<td>Ten pounds</table>"

    assert read(page, selector='th:-soup-contains("Fees") + td').text == "Ten pounds"


def test_the_charset_option_overrules_the_page():
    parsed = read("<meta charset=cp1252><p>печь</p>".encode("koi8-r"), charset="koi8-r")

    assert (parsed.text, parsed.metadata["charset"]) == ("печь", "koi8-r")


PAGE = """<title>The\n kiln</title><meta name=Description content=Firing><meta property=og:site_name content=Pottery>
    <nav><a href=../shop>Shop</a></nav><div class=a><p>One</p><div class=a>Two</div></div><div class=a></div>
    <div class=a><h2>Three</h2></div><a href=#top></a><a href='javascript:go()'></a><a href=../shop></a>"""


def test_the_whole_body_keeps_the_menu():
    assert read(PAGE).text == "One\n\nTwo\n\n## Three"
    assert read(PAGE, whole_body=True).text == "Shop\n\nOne\n\nTwo\n\n## Three"


@pytest.mark.parametrize("separator", ["\n", " | ", "\n---\n"])
def test_matches_are_read_once_each_with_the_separator_between_them(separator):
    parsed = read(PAGE, selector=".a", separator=separator)

    assert parsed.text == f"One\n\nTwo{separator}## Three"
    assert "".join(parsed.text[b.start : b.end] for b in parsed.blocks).replace(" ", "") == "".join(parsed.text.split())


def test_each_match_can_be_a_document():
    assert [d.text for d in read(PAGE, selector=".a", by_match=True).documents] == ["One\n\nTwo", "## Three"]


def test_a_selector_that_matches_nothing_is_reported():
    with pytest.raises(FileError, match="Nothing matches the selector `main`"):
        read(PAGE, selector="main")


@pytest.mark.parametrize(
    "options", [{"selector": "p["}, {"selector": ""}, {"by_match": True}, {"selector": "p", "whole_body": True}]
)
def test_options_that_cannot_work_are_refused_before_any_file_is_read(options):
    with pytest.raises(ValidationError, match="selector"):
        HtmlReader(**options)


def test_the_title_and_the_chosen_meta_tags_become_metadata():
    assert read(PAGE).metadata.items() >= {"title": "The kiln", "description": "Firing"}.items()
    assert read(PAGE, meta_names=["og:site_name"]).metadata.keys() == {"title", "og:site_name", "charset", "mime_type"}


@pytest.mark.parametrize(
    ("head", "link"),
    [
        ("", "../shop"),
        ("<base href=https://example.org/a/b/>", "https://example.org/a/shop"),
        ("<link rel=canonical href=https://example.org/a/kiln>", "https://example.org/shop"),
        ("<!-- saved from url=(0026)https://example.org/a/b/c -->", "https://example.org/a/shop"),
    ],
)
def test_links_are_resolved_against_the_pages_own_address(head, link):
    assert read(head + PAGE, links=True).metadata["linkUrls"] == [link]


def test_spring_ais_expectations_hold(shared):
    page = (shared / "spring-ai" / "test.html").read_bytes()
    metadata = read(page, links=True, meta_names=["keywords", "custom1"]).metadata
    sections = read((shared / "spring-ai" / "test-group-by.html").read_bytes(), selector="section", by_match=True)

    assert (metadata["title"], metadata["keywords"]) == ("Test HTML", "test,html,spring ai")
    assert (metadata["linkUrls"], metadata["custom1"]) == (["https://spring.io/"], "value1")
    assert read(page, selector="p").text == "Some paragraph text."
    assert [document.text for document in sections.documents] == ["Section 1 content", "Section 2 content"]
