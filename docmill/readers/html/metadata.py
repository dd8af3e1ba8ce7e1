"""What a page says about itself, and where it links to."""

import re
from collections.abc import Sequence
from urllib.parse import urljoin

from selectolax.lexbor import LexborHTMLParser

from docmill.records import Metadata

# Browsers leave this comment at the top of a page that they save.
_SAVED_FROM = re.compile(r"<!-- saved from url=\(\d+\)(https?://\S+)")


def title(page: LexborHTMLParser) -> str:
    element = page.css_first("title:not(svg title)")
    return " ".join(element.text().split()) if element else ""


def page_metadata(page: LexborHTMLParser, meta_names: Sequence[str]) -> Metadata:
    found: dict[str, str] = {}
    for meta in page.tags("meta"):
        attributes = meta.attributes
        for name in (attributes.get("name"), attributes.get("property")):
            if name and (content := attributes.get("content")):
                found.setdefault(name.lower(), content.strip())
    metadata = {name: found.get(name.lower()) for name in meta_names} | {"title": title(page) or found.get("og:title")}
    return {name: value for name, value in metadata.items() if value}


def links(page: LexborHTMLParser, html: str) -> list[str]:
    """Each once, in order. Where the page has no address of its own, a relative link stays relative."""
    saved = _SAVED_FROM.search(html, 0, 2000)
    address = (
        (saved[1] if saved else "")
        or _attribute(page, "link[rel=canonical]", "href")
        or _attribute(page, 'meta[property="og:url"]', "content")
    )
    base = _joined(address, _attribute(page, "base[href]", "href"))
    targets = ((link.attributes["href"] or "").strip() for link in page.css("a[href], area[href]"))
    wanted = (target for target in targets if target and not target.lower().startswith(("#", "javascript:", "data:")))
    return list(dict.fromkeys(_joined(base, target) for target in wanted))


def _attribute(page: LexborHTMLParser, selector: str, name: str) -> str:
    element = page.css_first(selector)
    return (element.attributes.get(name) or "").strip() if element else ""


def _joined(base: str, target: str) -> str:
    try:
        return urljoin(base, target)
    except ValueError:  # Such as `http://[your-server]/`.
        return target
