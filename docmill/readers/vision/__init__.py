"""Reads pages and describes figures with a vision model."""

from docmill.readers.vision.reader import VisionReader

__all__ = ["VisionReader"]
