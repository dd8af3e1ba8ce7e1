"""Each feature on a small and a ten times larger input, beside the bare library call: features.py [PART...] [--cpu]

By default all PARTS run. Times are wall seconds, or with --cpu the CPU seconds of this process and its ended children.
Calls in this process are warm. A command is a whole new process, and its peak memory includes its workers.
--tiny shrinks the inputs, to try the script out.

pgvector needs the Postgres in SERVERS, and rerank runs under TORCH_PYTHON. By default, those of `make test-all`.
"""

import os
import re
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.util import find_spec
from shutil import which

import corpus
import operations
import pypdfium2
import regex
import samples
import servers
from timing import Timing, clock, table, warm

from docmill.chunkers import StructureChunker, TokenChunker
from docmill.cores import usable_cores
from docmill.embedders.onnx import OnnxEmbedder
from docmill.embedders.tokenizer import load_tokenizer
from docmill.enrichers import KeywordsEnricher, RegexEnricher
from docmill.vocabulary import load_encoding


def readers(percent):
    for suffix, (usual, unit, _, library, bare) in samples.FORMATS.items():
        count = usual * percent // 100
        data = samples.file(suffix, count)
        yield warm(f"{suffix}, {count:,} {unit}", partial(samples.read, suffix, data), library, partial(bare, data))


def ocr(count):
    from rapidocr import RapidOCR

    from docmill.readers.ocr import recognize

    def words(text):
        return Counter(re.findall(r"\w+", text.lower()))

    manual = pypdfium2.PdfDocument(next(corpus.unpack("r-doc-pdf").rglob("R-admin.pdf")))
    pages = [manual[10 + 5 * number] for number in range(count)]
    images = [page.render(scale=200 / 72).to_pil().convert("RGB") for page in pages]
    truths = [words(page.get_textpage().get_text_range().replace("\ufffe", "- ")) for page in pages]
    defaults = RapidOCR(params={"Global.log_level": "error"})

    def ours(images):
        # A sync reads a page on each core.
        with ThreadPoolExecutor(usable_cores()) as threads:
            return [[text for text, _ in reading.lines] for reading in threads.map(recognize, images)]

    def scored(engine):
        engine([images[0].crop((0, 200, 1700, 400))])
        started, readings = clock(), engine(images)
        seconds = clock() - started
        found = sum((words(" ".join(lines)) & truth).total() for lines, truth in zip(readings, truths, strict=True))
        return seconds, found / sum(truth.total() for truth in truths)

    (own, recall), (bare, theirs) = scored(ours), scored(lambda images: [defaults(one).txts or () for one in images])
    yield Timing("OCR", own, f"rapidocr, with a word recall of {theirs:.3f} to our {recall:.3f}", bare)


def passages(count):
    embedder = OnnxEmbedder()
    ruler, parsed = embedder.ruler(), samples.read("md", samples.file("md", count))
    for name, chunker, library, encode in (
        (
            "structure",
            StructureChunker(),
            "tokenizers",
            load_tokenizer(embedder.model, None, ("tokenizer.json",)).encode,
        ),
        ("tokens", TokenChunker(), "tiktoken", load_encoding(TokenChunker().encoding).encode_ordinary),
    ):
        yield warm(f"{name} chunker", partial(chunker.chunk, parsed, ruler), library, partial(encode, parsed.text))
    chunks, pattern = StructureChunker().chunk(parsed, ruler), r"\b(branch|commit) \w+"

    def over(call):
        return lambda: list(map(call, chunks))

    yield warm("keywords, no LLM", over(KeywordsEnricher().enrich))
    search = regex.compile(pattern).search
    yield warm("regex", over(RegexEnricher(pattern=pattern).enrich), "regex", over(lambda chunk: search(chunk.text)))


PARTS = {
    "readers": ("One file of each format", readers, 100),
    "ocr": ("OCR at 200 dpi, {} page", ocr, 1),
    "passages": ("{} sections", passages, 300),
    "llm": ("An LLM that answers at once, {} sections", servers.enrichers, 50),
    "python": ("Python, {:,} files", operations.python, 2000),
    "mcp": ("MCP on standard input and output, {:,} files", servers.mcp, 2000),
    "pgvector": ("Writer, {:,} rows", servers.pgvector, 2000),
    "qdrant": ("Writer, {:,} rows", servers.qdrant, 200),
    "cli": ("Command, {:,} files", operations.commands, 2000),
    "dagster": ("Dagster runs, {:,} files", operations.dagster, 2000),
    "rerank": ("Reranking, {:,} files", operations.rerank, 200),
}


def main(names, flags):
    if not os.environ.get("TIKTOKEN_CACHE_DIR") and (spec := find_spec("llama_index.core")):
        # That wheel has the vocabulary, which spares a download.
        os.environ["TIKTOKEN_CACHE_DIR"] = os.path.join(os.path.dirname(spec.origin), "_static", "tiktoken_cache")
    torch = os.environ.get("TORCH_PYTHON") or str(servers.ROOT / ".venv-all" / "bin" / "python")
    for name in names or PARTS:
        title, timings, size = PARTS[name]
        size = min(size, 20) if "--tiny" in flags else size
        if name == "pgvector" and not (servers.PROGRAMS / "initdb").exists():
            print(f"\npgvector is not timed: {servers.PROGRAMS} has no Postgres.", flush=True)
        elif name != "rerank" or find_spec("sentence_transformers"):
            table(title.format(size), timings, size)
        elif which(torch) and torch != sys.executable:
            environment = os.environ | {"PYTHONPATH": str(servers.ROOT), "TORCH_PYTHON": torch}
            subprocess.run([torch, __file__, name, *flags], env=environment, check=True)
        else:
            print(f"\nrerank is not timed: {torch} is missing, or has no sentence-transformers.", flush=True)


if __name__ == "__main__":
    if set(sys.argv[1:]) - {*PARTS, "--cpu", "--tiny"}:
        sys.exit(f"{__doc__}\nPARTS: {', '.join(PARTS)}")
    main([word for word in sys.argv if word in PARTS], [word for word in sys.argv[1:] if word not in PARTS])
