"""Tells the elements that a site puts around its pages: menus, banners, footers, share buttons."""

import re

from docmill.readers.html.names import names
from docmill.readers.html.tree import BLOCKS, Element

_ROLES = frozenset({"alertdialog", "banner", "contentinfo", "dialog", "menu", "menubar", "navigation", "search"})
_UNMISTAKABLE = re.compile(
    r"\bnav(?:header|footer)\b|cookie.?(?:banner|bar|consent|law|notice|popup)|onetrust|mw-editsection", re.IGNORECASE
)
_LINK_BARS = frozenset(
    {
        *("breadcrumb", "breadcrumbs", "footer", "menu", "nav", "navbar", "navigation", "pager", "pagination"),
        *("share", "sharing", "sidebar", "skip", "social", "toolbar", "topbar"),
    }
)
_NOTES = frozenset({"callout", "endnotes", "footnote", "footnotes", "references", "warning"})
_ABOUT_THE_PAGE = frozenset({"author", "dateModified", "datePublished", "image", "keywords", "publisher"})
_HEADERS = frozenset({"header", "masthead"})
_AFTERWORDS = frozenset({"comment", "comments", "consent", "disqus", "footer", "related", "respond"})
_EXTRAS = frozenset(
    {
        *_LINK_BARS,
        *_AFTERWORDS,
        *("ad", "ads", "advert", "advertisement", "advertising", "outbrain", "promo", "sponsor", "taboola"),
        *("cta", "login", "newsletter", "signup", "subscribe", "subscription"),
        *("author", "bio", "byline", "copyright", "credit", "likes", "meta", "tags", "timestamp"),
        *("cookie", "cookies", "modal", "nocontent", "popup"),
        *("carousel", "gallery", "slideshow"),
        *("popular", "recirc", "recommended", "trending"),
    }
)


def is_furniture(element: Element, within_content: bool) -> bool:
    """Safe on any page: the element says that it is furniture, or is named so and is full of links."""
    tag = element.tag
    if tag == "button":
        # One that unfolds a section holds the section's title.
        return not (within_content and "aria-expanded" in element.attributes) and "?" not in element.text()
    if tag in ("nav", "dialog", "search") or (tag == "footer" and not within_content):
        return True
    if element.attributes and (element.get("role") in _ROLES or _UNMISTAKABLE.search(element.get("class"))):
        return True
    if not is_links(element, 0.4):
        return False
    if tag not in BLOCKS:
        return tag == "a" and "skip" in names(element)
    words = names(element)
    if not within_content and (tag in ("header", "aside") or (is_links(element) and not _HEADERS.isdisjoint(words))):
        return True
    return not _LINK_BARS.isdisjoint(words)


def is_extra(element: Element) -> bool:
    """Safe only beside known content: a manual may well have a box named `author` or `related`."""
    words = names(element)
    if not _NOTES.isdisjoint(words) or element.get("role").startswith("doc-"):
        return False
    if element.get("itemprop") in _ABOUT_THE_PAGE:
        return True
    return element.tag in ("aside", "footer", "form", "select") or not _EXTRAS.isdisjoint(words)


def is_afterword(element: Element) -> bool:
    """One of the extras that can hold more prose than a short article."""
    return element.tag == "footer" or not _AFTERWORDS.isdisjoint(names(element))


def is_links(element: Element, share: float = 0.7) -> bool:
    return element.linked > share * element.size
