"""Markdown. The text stays as it is, apart from its front matter, which becomes metadata."""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from docmill.readers.base import Reader
from docmill.readers.decoding import Charset, file_text
from docmill.readers.draft import Draft
from docmill.readers.lines import Span, add_lines
from docmill.records import BlockKind, ByteStream, Metadata, Parsed

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

    from docmill.readers.router import Router

_YAML_FRONT = re.compile(r"\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
_TOML_FRONT = re.compile(r"\s*\+\+\+[ \t]*\n(.*?)^\+\+\+[ \t]*$", re.DOTALL | re.MULTILINE)
_INLINE_MARKUP = re.compile(r"[\\`*_\[<&~]")
_LONGEST_HEADING = 2000
_KINDS: dict[str, BlockKind] = {
    "heading_open": "heading",
    "paragraph_open": "paragraph",
    "html_block": "paragraph",
    "fence": "code",
    "code_block": "code",
    "table_open": "table",
    "blockquote_open": "quote",
    "hr": "rule",
}


class MarkdownReader(Reader):
    """Markdown, with YAML or TOML front matter."""

    version = "2"
    libraries = ("chardet", "markdown-it-py")

    charset: Charset | None = None
    """The files' charset, such as `gb18030`. By default it is detected."""
    by_section: bool = False
    """A heading starts a document. One with no body joins the next."""
    by_rule: bool = False
    """A horizontal rule starts a document."""
    separate_code: bool = False
    """A code block is a document of its own. Otherwise, with `by_section` or `by_rule`, it ends the one it is in."""
    separate_quotes: bool = False
    """A block quote is a document of its own."""

    def read(self, stream: ByteStream, router: "Router") -> Parsed:
        draft = Draft()
        front, text = _front_matter(file_text(draft, stream.data, self.charset))
        draft.metadata = {**front, **draft.metadata}
        lines, spans = text.split("\n"), _spans(text)
        if self.by_section or self.by_rule or self.separate_code or self.separate_quotes:
            spans = self._cut(lines, spans)
        add_lines(draft, lines, spans)
        return draft.finish()

    def _cut(self, lines: list[str], spans: Iterator[Span]) -> Iterator[Span]:
        """Marks the blocks that start a document. A document's metadata is filled in as its blocks go by."""
        metadata: Metadata = {}
        first, has_body, ended = True, False, False
        for span in spans:
            alone = {"code": self.separate_code, "quote": self.separate_quotes}.get(span.kind, False)
            starts = alone or {"heading": self.by_section, "rule": self.by_rule}.get(span.kind, False)
            if first or (has_body and (starts or ended)):
                metadata, first, has_body = {}, False, False
                span = span._replace(section=metadata)
            if span.kind == "heading" and not has_body:
                metadata.update(category=f"header_{span.level}", title=span.title)
            elif span.kind == "code":
                fence = re.match(r"\s*(?:`{3,}|~{3,})\s*([^\s`~]*)", lines[span.first])
                metadata.update(category="code_block", lang=fence[1] if fence else "")
            elif span.kind == "quote":
                metadata["category"] = "blockquote"
            elif re.search("`[^`]+`", "\n".join(lines[span.first : span.after])):
                metadata.setdefault("category", "code_inline")
            has_body = has_body or span.kind not in ("heading", "rule")
            ended = alone or (span.kind == "code" and (self.by_section or self.by_rule))
            yield span


def add_markdown(draft: Draft, text: str) -> None:
    add_lines(draft, text.split("\n"), _spans(text))


def _spans(text: str) -> Iterator[Span]:
    # Only blocks are wanted. Inline markup, which is most of a parser's work, is read in headings alone.
    parser = _parser()
    tokens: list[Token] = []
    parser.block.parse(text + "\n", parser, {}, tokens)
    for number, token in enumerate(tokens):
        if token.map is None:
            continue
        first, after = token.map
        if token.level == 1 and token.type == "list_item_open":
            yield Span("list_item", first, after)
        elif token.level == 0 and token.type == "heading_open":
            yield Span("heading", first, after, int(token.tag[1]), _plain(tokens[number + 1].content))
        elif token.level == 0 and token.type in _KINDS:
            yield Span(_KINDS[token.type], first, after)


def _plain(heading: str) -> str:
    if len(heading) > _LONGEST_HEADING or not _INLINE_MARKUP.search(heading):
        return heading
    tokens = _parser().parseInline(heading)[0].children or []
    return "".join(" " if "break" in t.type else t.content for t in tokens if t.type != "html_inline").strip()


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("js-default", {"html": True})


def _front_matter(text: str) -> tuple[Metadata, str]:
    """What only looks like front matter, or is broken, stays in the text."""
    if found := _TOML_FRONT.match(text):
        import tomllib

        try:
            return tomllib.loads(found[1]), text[found.end() :]
        except tomllib.TOMLDecodeError:
            return {}, text
    if found := _YAML_FRONT.match(text):
        import yaml

        loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
        try:
            # A few lines of aliases can stand for gigabytes once they are written out as JSON.
            if "*" in found[1] and any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(found[1], loader)):
                return {}, text
            front = yaml.load(found[1], loader)
        except (yaml.YAMLError, ValueError):
            return {}, text
        if isinstance(front, dict):
            return front, text[found.end() :]
    return {}, text
