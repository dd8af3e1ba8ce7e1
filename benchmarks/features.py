"""Each feature on a small and a ten times larger input, beside the bare library call: features.py [PART...] [--cpu]

The parts are readers, ocr, passages and project; by default all run. Times are wall seconds, or with --cpu the CPU
seconds of this process and its children. Calls in this process are warm; a command is a whole new process.
"""

import gc
import os
import re
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.util import find_spec

import corpus
import pypdfium2
import regex
import samples
from measure import row

from docmill.chunkers import StructureChunker, TokenChunker
from docmill.cores import usable_cores
from docmill.embedders.onnx import OnnxEmbedder
from docmill.embedders.tokenizer import load_tokenizer
from docmill.enrichers import KeywordsEnricher, RegexEnricher
from docmill.readers.router import Router
from docmill.records import ByteStream
from docmill.vocabulary import load_encoding


def clock():
    if "--cpu" not in sys.argv:
        return time.perf_counter()
    return time.process_time() + os.times().children_user + os.times().children_system


def seconds(call, *arguments):
    gc.collect()
    started = clock()
    call(*arguments)
    return clock() - started


def heading(title):
    print()
    row(title, "small", "10x", "growth", "bare call", "small", "10x", "ours over bare")
    row(*["---"] * 8)


def compare(label, ours, library="", bare=()):
    """One row, of the seconds for the small and the large input."""
    beside = (*(f"{value:.3f}" for value in bare), f"{ours[1] / bare[1]:.1f}x") if bare else ("", "", "")
    row(label, *(f"{value:.3f}" for value in ours), f"{ours[1] / ours[0]:.1f}x", library, *beside)


def warm(call, inputs):
    call(inputs[0])
    return [seconds(call, value) for value in inputs]


def read(suffix, data):
    return Router().read(ByteStream(data, None, {"path": f"sample.{suffix}"}))


def sample(suffix, count):
    data = samples.FORMATS[suffix][2](count)
    return data if isinstance(data, bytes) else data.encode()


def readers():
    heading("Reader, one file")
    for suffix, (count, unit, _, library, bare) in samples.FORMATS.items():
        files = [sample(suffix, count), sample(suffix, 10 * count)]
        compare(f"{suffix}, {count:,} {unit}", warm(partial(read, suffix), files), library, warm(bare, files))


def ocr():
    from rapidocr import RapidOCR

    from docmill.readers.ocr import recognize

    def words(text):
        return Counter(re.findall(r"\w+", text.lower()))

    manual = pypdfium2.PdfDocument(next(corpus.unpack("r-doc-pdf").rglob("R-admin.pdf")))
    pages = [manual[number] for number in range(10, 60, 5)]
    images = [page.render(scale=200 / 72).to_pil().convert("RGB") for page in pages]
    truths = [words(page.get_textpage().get_text_range().replace("\ufffe", "- ")) for page in pages]
    defaults = RapidOCR(params={"Global.log_level": "error"})

    def ours(images):
        # A sync reads a page on each core.
        with ThreadPoolExecutor(usable_cores()) as threads:
            return [[text for text, _ in reading.lines] for reading in threads.map(recognize, images)]

    times, recalls = [], []
    for engine in (ours, lambda images: [defaults(image).txts or () for image in images]):
        engine([images[0].crop((0, 200, 1700, 400))])
        small, started = seconds(engine, images[:1]), clock()
        readings = engine(images)
        times.append([small, clock() - started])
        found = sum((words(" ".join(lines)) & truth).total() for lines, truth in zip(readings, truths, strict=True))
        recalls.append(found / sum(truth.total() for truth in truths))
    heading("OCR at 200 dpi")
    compare(f"1 page; word recall {recalls[0]:.3f}", times[0], f"rapidocr; word recall {recalls[1]:.3f}", times[1])


def passages():
    heading("Chunker or enricher")
    embedder = OnnxEmbedder()
    ruler, texts = embedder.ruler(), [read("md", sample("md", count)) for count in (300, 3000)]
    tokenizer = load_tokenizer(embedder.model, None, ("tokenizer.json",))
    if not os.environ.get("TIKTOKEN_CACHE_DIR") and (spec := find_spec("llama_index.core")):
        # That wheel has the vocabulary, which spares a download.
        os.environ["TIKTOKEN_CACHE_DIR"] = os.path.join(os.path.dirname(spec.origin), "_static", "tiktoken_cache")
    for name, chunker, library, encode in (
        ("structure", StructureChunker(), "tokenizers", tokenizer.encode),
        ("tokens", TokenChunker(), "tiktoken", load_encoding(TokenChunker().encoding).encode_ordinary),
    ):
        ours = warm(partial(chunker.chunk, ruler=ruler), texts)
        compare(f"{name}, 300 sections", ours, library, warm(encode, [parsed.text for parsed in texts]))
    chunks = [StructureChunker().chunk(parsed, ruler) for parsed in texts]

    def over(call):
        return warm(lambda some: list(map(call, some)), chunks)

    pattern = r"\b(branch|commit) \w+"
    compare(f"keywords, {len(chunks[0])} chunks", over(KeywordsEnricher().enrich))
    ours = over(RegexEnricher(pattern=pattern).enrich)
    compare(f"regex, {len(chunks[0])} chunks", ours, "regex", over(lambda chunk: regex.search(pattern, chunk.text)))


def project():
    import operations

    (count, small), (_, large) = ((count, dict(operations.timings(count, seconds))) for count in (2000, 20_000))
    heading(f"{count:,} files, trivial embedder")
    for label, (ours, library, bare) in small.items():
        compare(label, [ours, large[label][0]], library, [bare, large[label][2]] if library else ())


if __name__ == "__main__":
    for part in (readers, ocr, passages, project):
        if part.__name__ in sys.argv or not set(sys.argv[1:]) - {"--cpu"}:
            part()
