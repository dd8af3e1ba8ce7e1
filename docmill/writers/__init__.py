"""Writers keep other stores in step with the index."""

from docmill.writers.base import Writer

BUILT_IN: dict[str, type[Writer]] = {}
