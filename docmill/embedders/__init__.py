"""Components that turn text into vectors."""

from docmill.embedders.base import Embedder
from docmill.embedders.onnx import OnnxEmbedder

BUILT_IN: dict[str, type[Embedder]] = {"onnx": OnnxEmbedder}
