"""What counts as a page's main content."""

from pathlib import Path

import pytest

from docmill.readers.html import HtmlReader
from docmill.readers.router import Router
from docmill.records import ByteStream

SAMPLES = Path(__file__).parents[1] / "samples"
ARTICLE = "<meta property=og:type content=article><title>Firing begins at the old kiln</title>"
TITLE = "<h1>Firing begins at the old kiln</h1>"
LINES = [
    f"On day {day} the kiln is checked at dawn, and its heat is written in the log by the door." for day in range(8)
]
TEXT = "".join(f"<p>{line}</p>" for line in LINES)
CLEAN = "\n\n".join(["# Firing begins at the old kiln", *LINES])
LINKS = "<ul>" + "<li><a href=/other>Another page of this site, with a long name</a>" * 3 + "</ul>"
OTHER = "<p>" + "This has nothing to do with the page, but it does go on at some length. " * 20 + "</p>"


def text(html):
    return HtmlReader().read(ByteStream.from_string(html), Router()).text


def test_a_page_in_one_form_keeps_its_own_header_and_loses_its_sites():
    read = text((SAMPLES / "html_form_wrapper.html").read_text())

    assert read.startswith("# Watering rules for allotments\n\nThese rules apply from May")
    assert read.endswith("leave a note in the shed.")


@pytest.mark.parametrize("head", ["", ARTICLE])
@pytest.mark.parametrize(
    "furniture",
    [
        f"<nav>{LINKS}</nav>",
        f"<header>{LINKS}</header>",
        f"<div role=navigation>{LINKS}</div>",
        f"<div class=mainMenu>{LINKS}</div>",
        f"<div id=sidebar><h3>More</h3>{LINKS}</div>",
        "<footer>All rights reserved</footer>",
        "<div class=cookie-banner>We use cookies <button>Accept</button></div>",
        "<div class=navheader><table><tr><th>Chapter 2<td><a href=a>Prev</a></table></div>",
    ],
)
def test_furniture_is_left_out(head, furniture):
    assert text(f"{head}<body>{furniture}<div>{TITLE}{TEXT}</div>{furniture}") == CLEAN


@pytest.mark.parametrize("head", ["", ARTICLE])
@pytest.mark.parametrize("wrapper", ["form", "nav", "header", "aside", "div class=has-sidebar", "div id=share-wrap"])
def test_a_wrapper_stays_whatever_its_name(head, wrapper):
    assert text(f"{head}<body><{wrapper}>{TITLE}{TEXT}") == CLEAN


def test_a_page_that_is_only_a_menu_is_read():
    assert text("<nav><a href=a>Glazes</a></nav>") == "Glazes"


@pytest.mark.parametrize("head", ["", ARTICLE + "<body><pre>kiln --start</pre>"])
@pytest.mark.parametrize(
    "part",
    [
        "<div class=toc><ul><li><a href=a>Wanted</a></ul></div>",
        "<section id=menu><h2>Menu</h2><a href=a>Wanted, and a link that is longer than its heading</a></section>",
        "<div id=comments><p>Wanted</p></div>",
        "<aside class=footnote><p>Wanted</p></aside>",
        "<div class=sidebar><p>Wanted</p></div>",
        "<blockquote>A saying<footer>Wanted</footer></blockquote>",
        "<pre><span class=comment>Wanted</span></pre>",
        "<table><tr><th>Book<th>By<tr><td>Clay<td class=social><a href=a>Wanted</a></table>",
        "<details><summary>More</summary>Wanted</details>",
        "<div><button aria-expanded=false>Wanted</button></div>",
        f"<div style='display:none'><p>Wanted. {LINES[0]} {LINES[1]}</p></div>",
    ],
)
def test_a_manual_keeps_what_only_looks_like_furniture(head, part):
    assert "Wanted" in text(f"{head}<main>{TITLE}{TEXT}{part}</main>")


def test_prose_beside_the_main_element_stays():
    assert "Closed on Mondays" in text(f"<main>{TITLE}{TEXT}</main><div>Closed on Mondays</div>")


def test_a_threads_replies_are_its_content():
    thread = '<script type=\'application/ld+json\'>{"@type": "DiscussionForumPosting"}</script>'

    assert "Try a slower ramp" in text(f"{ARTICLE}{thread}{TITLE}{TEXT}<div class=comment>Try a slower ramp</div>")


@pytest.mark.parametrize(
    "beside",
    [
        f"<div id=comments>{OTHER}</div>",
        f"<div class=footer-text>{OTHER}</div>",
        f"<div><p>Read on</p>{LINKS}</div>",
        "<div><p>Our shop is open on weekdays, and sells clay by the bag.</p></div>",
    ],
)
def test_an_article_is_told_from_what_stands_beside_it_even_when_that_is_longer(beside):
    assert text(f"{ARTICLE}<div>{TITLE}<div>{TEXT}</div></div>{beside}") == CLEAN


def test_a_longer_post_on_the_same_page_is_not_the_article():
    assert text(f"{ARTICLE}<article>{TITLE}{TEXT}</article><article>{OTHER}</article>") == CLEAN


@pytest.mark.parametrize(
    "inset",
    [
        "<div class=newsletter>Sign up today</div>",
        "<div><h3><a href=b>Another story</a></h3>What happened next</div>",
        "<p>Related: <a href=b>Ten glazes that you have to try before the summer is over</a></p>",
        "<figure><img alt='A kiln'><figcaption>The kiln at dawn</figcaption></figure>",
        f"<p>{LINES[0]}</p>",
    ],
)
def test_what_a_publisher_sets_into_an_article_is_left_out(inset):
    assert text(f"{ARTICLE}<article>{TITLE}{TEXT}{inset}</article>") == CLEAN


@pytest.mark.parametrize(
    "part",
    [
        "<figure><img><figcaption>Figure 2. Wanted</figcaption></figure>",
        "<aside class=footnotes>Wanted</aside>",
        "<table><tr><th>Name<tr><td class=author>Wanted</table>",
        "<p>Said <span class=author>Wanted</span>.</p>",
        "<div><h3><a href=b>A good book</a></h3><p>Wanted, for its chapter on glazes.</p></div>" * 10,
    ],
)
def test_an_article_keeps_its_figures_notes_tables_and_items(part):
    assert "Wanted" in text(f"{ARTICLE}<article>{TITLE}<div>{TEXT}{part}</div></article>")


def test_an_articles_lead_is_kept_where_it_stands_apart():
    lead = "After forty years the kiln behind the station is hot again, and the first pots are due in May."

    read = text(f"{ARTICLE}<div>{TITLE}<p>{lead}</p></div><div>{LINKS * 2}</div><div>{TEXT}</div>")

    assert read == CLEAN.replace("\n\n", f"\n\n{lead}\n\n", 1)
