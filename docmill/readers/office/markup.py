"""Writes into the XML of a package what its formatting shows, since anydoc keeps only the text."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from html import escape, unescape

from docmill.readers.office.characters import DOWN, SYMBOL_FONTS, UP, Look
from docmill.readers.office.package import Package

_RUN_PARTS = re.compile(
    r"word/(?:document|footnotes|endnotes|comments|header|footer)\d*\.xml|xl/sharedStrings\.xml"
    r"|\w+/(?:slides|notesSlides|drawings|charts|diagrams)/[^/]+\.xml"
)
_RUBY = re.compile(r"<w:ruby>.*?<w:rubyBase>(.*?)</w:rubyBase>\s*</w:ruby>", re.DOTALL)
_SYMBOL = re.compile(r"<w:sym ([^<>]*)/>")
_RUN = re.compile(
    r"(<(\w+:|)rPr\b([^<>]*+(?:(?<=/)>|>(?:[^<]++|<(?!/?\2rPr\b))*+</\2rPr>))\s*"
    r"(?:<w:(?:tab|br|lastRenderedPageBreak)/>)*<\2t(?: [^<>]*)?>)([^<]+)"
)
_FONT = re.compile(r'(?:w:ascii|w:font|latin typeface|rFont val|name val)="([^"]*)"')
_SIGN_FONT = re.compile(r'sym typeface="([^"]*)"')
_SHIFT = re.compile(r'val="(super|sub)script"|baseline="(-?)[1-9]')
_WORD_STYLE = re.compile(r'<w:style [^<>]*w:styleId="([^"]*)"((?:[^<]++|<(?!/?w:style\b))*+)')
_ODF_READING = re.compile(r"<text:ruby-text(?: [^<>]*)?>[^<]*</text:ruby-text>")
_ODF_FONT = re.compile(r'<style:font-face style:name="([^"]*)"[^<>]*? svg:font-family="([^"]*)"')
_ODF_STYLE = re.compile(r"<style:style ([^<>]*+(?:(?<=/)>|(?:[^<]++|<(?!/?style:style\b))*+))")
_CSS_RULE = re.compile(r"\.([\w-]++)\s*+\{([^{}]*+)\}")
_TAG_OR_TEXT = re.compile(r"<!\[CDATA\[.*?(?:\]\]>|$)|<[!?][^<>]*+>|<(/?)([^<>]*+)>|([^<]+)", re.DOTALL)

Change = dict[str, str | int]
"""The fields of a `Look` that a style sets."""


def mended_parts(package: Package) -> Iterator[tuple[str, bytes]]:
    def text(part: str) -> str:
        return package.read(part).decode("utf-8", "surrogateescape")

    mend: Callable[[str], str]
    if "content.xml" in package.entries:
        parts, mend = ["content.xml", "styles.xml"], partial(_opendocument, text("styles.xml"))
    elif "META-INF/container.xml" in package.entries:
        parts = [part for part in package.entries if part.endswith(("html", ".htm"))]
        mend = partial(_book_page, _classes("".join(text(part) for part in package.entries if part.endswith(".css"))))
    else:
        parts = list(filter(_RUN_PARTS.fullmatch, package.entries))
        styles = {name: style for name, style in _WORD_STYLE.findall(text("word/styles.xml")) if look_of(style).matters}
        mend = partial(mend_runs, styles=styles)
    for part in parts:
        if (new := mend(old := text(part))) != old:
            yield part, new.encode("utf-8", "surrogateescape")


def mend_runs(xml: str, styles: dict[str, str] | None = None) -> str:
    """For Word, PowerPoint and Excel, whose runs differ little."""
    styles = {name: style for name, style in (styles or {}).items() if f'<w:rStyle w:val="{name}"' in xml}

    def shown(run: re.Match[str]) -> str:
        opening, _, style, text = run.groups()
        if styles and (named := re.search(r'<w:rStyle w:val="([^"]*)"', style)):
            style += styles.get(named[1], "")
        if font := _SIGN_FONT.search(style):  # PowerPoint's font for the private codes alone.
            text = re.sub("[\uf020-\uf0ff]+", lambda signs: _shown(signs[0], Look(font[1])), text)
        return opening + _shown(text, look_of(style))

    xml = _RUBY.sub(r"</w:r>\1<w:r>", xml).replace("<w:noBreakHyphen/>", "<w:t>-</w:t>")
    xml = _SYMBOL.sub(_symbol, xml)
    needed = styles or any(mark in xml for mark in ('script"', '="Symbol"', '="Wingdings', ' baseline="'))
    return _RUN.sub(shown, xml) if needed else xml


def look_of(style: str) -> Look:
    font, shift = _FONT.search(style), _SHIFT.search(style)
    return Look(font[1] if font else "", 0 if not shift else DOWN if shift[1] == "sub" or shift[2] else UP)


def _shown(text: str, look: Look) -> str:
    if not look.matters or (new := look.shown(old := unescape(text))) == old:
        return text
    return escape(new)


def _symbol(element: re.Match[str]) -> str:
    font, code = _FONT.search(element[1]), re.search(r'w:char="(?:[fF]0|00)?([0-9a-fA-F]{2})"', element[1])
    if font and code and font[1] in SYMBOL_FONTS and (number := int(code[1], 16)) >= ord(" "):
        return f"<w:t>{escape(Look(font[1]).shown(chr(number)))}</w:t>"
    return element[0]


def _opendocument(common: str, content: str) -> str:
    fonts = {name: unescape(family).strip("'") for name, family in _ODF_FONT.findall(common + content)}
    styles: dict[str, Change] = {}
    for style in _ODF_STYLE.findall(common + content):
        values = dict(re.findall(r':(name|parent-style-name|font-name|text-position)="([^"]*)"', style))
        change = styles[values.get("name", "")] = dict(styles.get(values.get("parent-style-name", "?"), {}))
        if font := values.get("font-name"):
            change["font"] = fonts.get(font, font)
        if position := values.get("text-position"):
            change["shift"] = DOWN if position.startswith(("sub", "-")) else 0 if position.startswith("0%") else UP

    def change_of(tag: str) -> Change:
        named = re.search(r' (?:text|table):style-name="([^"]*)"', tag)
        # A note stands within the run that cites it.
        return {"font": "", "shift": 0} if tag == "text:note-body" else styles.get(named[1], {}) if named else {}

    content = _ODF_READING.sub("", content)  # anydoc welds a word's reading onto it.
    used = set(re.findall(r'style-name="([^"]*)"', content))
    needed = any(_changed(Look(), styles[name]).matters for name in used & styles.keys())
    return _nested(content, change_of) if needed else content


def _classes(css: str) -> dict[str, Change]:
    return {name: change for name, rule in _CSS_RULE.findall(css) if (change := _declared(rule))}


def _declared(rule: str) -> Change:
    change: Change = {}
    if font := re.search(r"font-family:\s*['\"]?(Symbol|Wingdings(?: 2)?)['\"]?\s*(?:[;,]|$)", rule):
        change["font"] = font[1]
    if shift := re.search(r"vertical-align:\s*(super|sub)", rule):
        change["shift"] = UP if shift[1] == "super" else DOWN
    # LibreOffice moves small type by hand.
    elif shift := re.search(r"font-size: 0\.\d+em;\s*position: relative;\s*top: (-?)", rule):
        change["shift"] = UP if shift[1] else DOWN
    return change


def _book_page(classes: dict[str, Change], page: str) -> str:
    def change_of(tag: str) -> Change:
        element = tag.partition(" ")[0]
        change: Change = {"shift": UP if element == "sup" else DOWN} if element in ("sup", "sub") else {}
        for names in re.findall(r' class="([^"]*)"', tag) if classes else ():
            for name in names.split():
                change |= classes.get(name, {})
        return change

    return _nested(page, change_of) if "<sup" in page or "<sub" in page or classes else page


def _changed(look: Look, change: Change) -> Look:
    return Look(str(change.get("font", look.font)), int(change.get("shift", look.shift))) if change else look


def _nested(xml: str, change_of: Callable[[str], Change]) -> str:
    """For markup in which an element hands its look down to those within it."""
    looks = [Look()]

    def shown(found: re.Match[str]) -> str:
        closes, tag, text = found.groups()
        if text:
            return _shown(text, looks[-1])
        if closes:
            del looks[max(len(looks) - 1, 1) :]
        elif tag and not tag.endswith("/"):
            looks.append(_changed(looks[-1], change_of(tag)))
        return found[0]

    return _TAG_OR_TEXT.sub(shown, xml)
