"""The `[schedule]` and `[dagster]` tables."""

from docmill.component import Options


class Schedule(Options):
    """When the daemon syncs."""


class Dagster(Options):
    """The instance, and what its checks accept."""
