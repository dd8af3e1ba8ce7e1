"""What an enricher is."""

from docmill.component import Component


class Enricher(Component):
    """Adds metadata to chunks."""
