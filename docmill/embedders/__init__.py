"""Components that turn text into vectors."""

from docmill.embedders.base import Embedder
from docmill.embedders.onnx import OnnxEmbedder
from docmill.embedders.openai import OpenAIEmbedder
from docmill.embedders.sentence_transformers import SentenceTransformersEmbedder

BUILT_IN: dict[str, type[Embedder]] = {
    "onnx": OnnxEmbedder,
    "openai": OpenAIEmbedder,
    "sentence-transformers": SentenceTransformersEmbedder,
}
