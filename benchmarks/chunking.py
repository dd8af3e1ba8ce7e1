"""Times the default chunker beside Chonkie, semchunk and semantic-text-splitter.

    pip install chonkie semchunk semantic-text-splitter
    python benchmarks/chunking.py FOLDER

All get the same parsed texts, the default model's tokenizer and the same bound. Each uses its splitter that follows
paragraphs and sentences. A time is the best of five runs in CPU seconds, with caches emptied between runs.
"""

import json
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from docmill.chunkers.structure import StructureChunker
from docmill.embedders.files import folder_with
from docmill.embedders.onnx import OnnxEmbedder
from docmill.errors import FileError
from docmill.readers.router import Router
from docmill.records import ByteStream, Parsed

RUNS = 5
MAX_TOKENS = 200
EMBEDDER = OnnxEmbedder()

Split = Callable[[Parsed], list[str]]
"""Gives the texts that would be embedded."""


def docmill(tokenizer_file: str) -> Split:
    chunker, ruler = StructureChunker(max_tokens=MAX_TOKENS), EMBEDDER.ruler()
    return lambda parsed: [chunk.plain for chunk in chunker.chunk(parsed, ruler)]


def chonkie(tokenizer_file: str) -> Split:
    from chonkie.tokenizer import AutoTokenizer

    encode = EMBEDDER.own_tokenizer().encode

    class Shared(AutoTokenizer):
        """Chonkie cuts a long word by its tokens, and so needs more than a count."""

        count_tokens = staticmethod(EMBEDDER.ruler().count)

        def encode(self, text: str) -> list[int]:
            return list(encode(text, add_special_tokens=False).ids)

        def decode_batch(self, runs: list[list[int]]) -> list[str]:
            return list(map(encode.__self__.decode, runs))

    return _chonkie(Shared(None))


def chonkie_on_tokie(tokenizer_file: str) -> Split:
    """The same vocabulary on Chonkie's own tokenizing library."""
    from tokie import Tokenizer

    return _chonkie(Tokenizer.from_json(tokenizer_file))


def _chonkie(tokenizer: object) -> Split:
    from chonkie import RecursiveChunker

    chunker = RecursiveChunker(tokenizer, chunk_size=MAX_TOKENS)
    return lambda parsed: [chunk.text for chunk in chunker.chunk(parsed.text)]


def semchunk(tokenizer_file: str) -> Split:
    from semchunk import chunkerify

    count = EMBEDDER.ruler().count
    # It keeps its cache by the function's identity, so each run needs a function of its own.
    chunker = chunkerify(lambda text: count(text), MAX_TOKENS)
    return lambda parsed: chunker(parsed.text)


def semantic_text_splitter(tokenizer_file: str) -> Split:
    from semantic_text_splitter import TextSplitter

    splitter = TextSplitter.from_huggingface_tokenizer_file(tokenizer_file, MAX_TOKENS)
    return lambda parsed: splitter.chunks(parsed.text)


def read(folder: Path) -> Iterator[Parsed]:
    router = Router()
    for path in sorted(filter(Path.is_file, folder.rglob("*"))):
        try:
            yield router.read(ByteStream.from_file(path))
        except FileError as error:
            print(f"{path}: {error}", file=sys.stderr)


def unpadded_tokenizer(folder: str) -> str:
    """The published file pads and truncates to 128 tokens, which would falsify the peers' counts."""
    EMBEDDER.warm()
    published = folder_with(EMBEDDER.model, None, ["tokenizer.json"], []) / "tokenizer.json"
    file = Path(folder, "tokenizer.json")
    file.write_text(json.dumps({**json.loads(published.read_bytes()), "padding": None, "truncation": None}))
    return str(file)


def compare(files: list[Parsed], tokenizer_file: str) -> None:
    print(f"{len(files):,} files, {sum(len(parsed.text) for parsed in files):,} characters\n")
    print("| Chunker | CPU seconds | Chunks | Tokens to embed | Chunks over the bound |\n|---|---|---|---|---|")
    for build in (docmill, chonkie, chonkie_on_tokie, semchunk, semantic_text_splitter):
        seconds = []
        for _ in range(RUNS):
            split = build(tokenizer_file)
            began = time.process_time()
            texts = [text for parsed in files for text in split(parsed)]
            seconds.append(time.process_time() - began)
        tokens = list(map(EMBEDDER.ruler().count, texts))
        over = sum(count > MAX_TOKENS for count in tokens)
        print(f"| {build.__name__} | {min(seconds):.3f} | {len(texts):,} | {sum(tokens):,} | {over:,} |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with TemporaryDirectory() as scratch:
        compare(list(read(Path(sys.argv[1]))), unpadded_tokenizer(scratch))
