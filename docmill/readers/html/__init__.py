"""Web pages."""

from docmill.readers.html.reader import HtmlReader

__all__ = ["HtmlReader"]
