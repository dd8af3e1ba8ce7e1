"""The README and the pages under docs/ say what is true.

A page's Python blocks run in order, in a synced project that holds `docs/`, a copy of examples/docs. A block whose
first line is `# name.py` is also saved under that name. One that follows `<!-- not run: reason -->` is only compiled.
"""

import os
import re
import runpy
import shutil
import sys
import tomllib
from itertools import pairwise
from pathlib import Path
from unittest import mock
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from docmill import Corpus, config

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("README*.md")), *sorted((ROOT / "docs").rglob("*.md"))]


def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


def blocks(page, language):
    """Each block's code, on the lines that it has in the page, and whether it is to run."""
    return [
        ("\n" * (token.map[0] + 1) + token.content, not re.match(r"\s*<!-- not run: \S", before.content))
        for before, token in pairwise(tokens(page))
        if token.type == "fence" and token.info.strip() == language
    ]


def pages_with(language):
    return pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, language)], ids=lambda p: p.name)


def anchors(page):
    found = tokens(page)
    titles = (found[at + 1].content for at, token in enumerate(found) if token.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.fixture(scope="module")
def synced(tmp_path_factory, examples):
    folder = tmp_path_factory.mktemp("pages") / "first"
    Corpus(folder).sync(shutil.copytree(examples, folder / "docs"))
    # With the original gone, each copy takes the `docs` beside it for its source.
    return folder.rename(folder.with_name("moved"))


@pytest.fixture
def folder(page, tmp_path, monkeypatch):
    """The current folder, with the page's named blocks as files. What they import or set is undone afterwards."""
    names = []
    for code, _ in blocks(page, "python"):
        if named := re.match(r"\n*# (\w+)\.py\n", code):
            names.append(named[1])
            with (tmp_path / f"{named[1]}.py").open("a", encoding="utf-8") as file:
                file.write(code)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(ROOT / "examples" / "plugins")
    monkeypatch.syspath_prepend(tmp_path)
    with mock.patch.dict(os.environ, HAYSTACK_TELEMETRY_ENABLED="False", LANGSMITH_TRACING="false"):
        yield tmp_path
    for name in names:
        sys.modules.pop(name, None)


@pages_with("python")
def test_the_python_examples_run(page, folder, synced):
    shutil.copytree(synced, folder, dirs_exist_ok=True)
    names = {"__name__": "__main__"}
    for code, runs in blocks(page, "python"):
        compiled = compile(code, str(page), "exec")
        if runs:
            exec(compiled, names)


@pages_with("toml")
def test_the_config_examples_are_accepted(page, folder):
    for code, runs in blocks(page, "toml"):
        tables = tomllib.loads(code)
        # A pyproject.toml has this table, and docmill.toml has not.
        if runs and "project" not in tables:
            config.validated(tables, folder, f"{page.name}, line {len(code) - len(code.lstrip()) + 1}")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_lead_somewhere(page):
    parts = (child for token in tokens(page) for child in token.children or ())
    links = [urlsplit(link) for part in parts if (link := part.attrGet("href") or part.attrGet("src"))]
    for link in (link for link in links if not link.scheme):
        target = page.parent / unquote(link.path) if link.path else page
        assert target.exists(), f"{page.name} links to {link.geturl()}"
        if link.fragment and target.suffix == ".md":
            assert unquote(link.fragment) in anchors(target), f"{page.name} links to {link.geturl()}"


def test_the_configuration_page_is_current_and_explains_every_option():
    generator = runpy.run_path(str(ROOT / "docs" / "generate.py"))
    page = generator["page"]()

    assert [row for row in page.splitlines() if row.endswith("|  |")] == []
    assert generator["PAGE"].read_text(encoding="utf-8") == page, "Run: python docs/generate.py"
