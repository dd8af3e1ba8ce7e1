"""Saved LLM replies."""

from docmill.store.files import Store


def collect(store: Store, thorough: bool = False) -> None:
    """Removes the replies that no kept row names."""
