"""Where the documents are: folders, files, buckets and lists of URLs."""

from docmill.sources.listing import Listed, Listing
from docmill.sources.source import Source

__all__ = ["Listed", "Listing", "Source"]
