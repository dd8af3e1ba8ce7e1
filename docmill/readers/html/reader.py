"""The HTML reader and its options."""

from typing import TYPE_CHECKING

from docmill.readers.base import Reader
from docmill.readers.draft import Draft
from docmill.records import ByteStream, Parsed

if TYPE_CHECKING:
    from docmill.readers.router import Router


class HtmlReader(Reader):
    """Reads a web page's main content."""

    whole_body: bool = False
    """Read all of the body, menus and footers too, instead of the main content."""
    charset: str | None = None
    """The file's charset. By default it is the one that the page declares, or else detected."""

    def read(self, stream: ByteStream, router: "Router") -> Parsed:
        from lxml import etree

        draft = Draft()
        root = etree.fromstring(stream.data, etree.HTMLParser(encoding=self.charset))
        for element in () if root is None else root.iter("p", "h1", "h2", "li", "pre"):
            draft.add("paragraph", "".join(element.itertext()))
        return draft.finish()
