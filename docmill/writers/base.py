"""What a writer is."""

from docmill.component import Component


class Writer(Component):
    """Keeps another store in step with the index."""
