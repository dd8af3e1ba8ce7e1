"""Scores what `docmill parse` makes of the labelled sets and of two manuals.

    python benchmarks/reading.py [SET...] [--data FOLDER]

The sets are pitfalls, formats, pdf-layout and html-articles, under FOLDER, and the manuals postgresql and python.
Those two are fetched with `apt-get download`, so they need Debian 12. Each set prints one line of JSON.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import lxml.html
import score

# The scorer, and the folder of the set that holds its files.
LABELLED = {
    "pitfalls": (score.phrases, "."),
    "formats": (score.phrases, "."),
    "pdf-layout": (score.layout, "docs"),
    "html-articles": (score.article, "docs"),
}
# The package, and a page's own text as its generator marks it. Tables of contents and indexes count as text.
MANUALS = {
    "postgresql": ("postgresql-doc-15", "//body/*[not(@class='navheader' or @class='navfooter')]"),
    "python": ("python3.11-doc", "//*[@role='main']"),
}
BREAKS = ("br", "dd", "div", "dt", "h1", "h2", "h3", "h4", "h5", "h6", "li", "p", "pre", "sup", "td", "th")


def parse(folder: Path, out: Path) -> float:
    """Returns the CPU seconds of the command and its workers."""
    before = os.times()
    command = [Path(sysconfig.get_path("scripts"), "docmill"), "parse", folder, "--out", out]
    done = subprocess.run(command, capture_output=True, text=True)
    # Status 1 says that some files failed, which the score shows.
    if done.returncode > 1 or not any(out.rglob("*.md")):
        sys.exit(done.stderr)
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def fetch_pages(package: str, scratch: Path) -> Path:
    subprocess.run(["apt-get", "download", "-qq", package], cwd=scratch, check=True, capture_output=True)
    subprocess.run(["dpkg", "-x", next(scratch.glob("*.deb")), scratch / "package"], check=True)
    pages = scratch / "pages"
    pages.mkdir()
    for number, page in enumerate(sorted((scratch / "package").rglob("*.html"))):
        if page.is_file() and not page.is_symlink():
            shutil.copy(page, pages / f"{number}-{page.name}")
    return pages


def words(text: str) -> Counter[str]:
    return Counter(re.findall(r"\w+", text))


def own_words(page: Path, content: str) -> Counter[str]:
    """Read with another parser than docmill's."""
    root = lxml.html.fromstring(page.read_bytes())
    for element in list(root.iter("script", "style")):
        element.drop_tree()
    for element in root.iter(*BREAKS):
        element.text, element.tail = f" {element.text or ''}", f" {element.tail or ''}"
    return words(" ".join(element.text_content() for element in root.xpath(content)))


def words_kept(pages: Path, content: str, out: Path) -> score.Row:
    total: Counter[str] = Counter()
    for page in pages.iterdir():
        own, read = own_words(page, content), words(score.output(out, page.name))
        kept = (own & read).total()
        total.update(pages=1, own=own.total(), kept=kept, read=read.total(), damaged=kept < 0.9 * own.total())
    return {
        "score": total["kept"] / total["own"],
        "other_words": 1 - total["kept"] / total["read"],
        "pages": total["pages"],
        "pages_losing_a_tenth": total["damaged"],
    }


def measure(name: str, data: Path, scratch: Path) -> score.Row:
    out = scratch / "out"
    if name in MANUALS:
        package, content = MANUALS[name]
        pages = fetch_pages(package, scratch)
        seconds = parse(pages, out)
        return {**words_kept(pages, content, out), "cpu_seconds": seconds}
    scorer, files = LABELLED[name]
    seconds = parse(data / name / files, out)
    return {**scorer(data / name, out), "cpu_seconds": seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", nargs="*", metavar="SET")
    parser.add_argument("--data", type=Path, default=Path(__file__).resolve().parents[2] / "shared" / "data")
    arguments = parser.parse_args()
    known = [*LABELLED, *MANUALS]
    for name in arguments.sets or known:
        if name not in known:
            parser.error(f"{name} is none of {', '.join(known)}")
        with TemporaryDirectory() as scratch:
            result = measure(name, arguments.data, Path(scratch))
        print(json.dumps({"set": name, **{key: round(value, 4) for key, value in result.items()}}), flush=True)


if __name__ == "__main__":
    main()
