"""XML of any vocabulary: running text as paragraphs, data as `key: value` lines."""

import re
from html.entities import name2codepoint
from typing import TYPE_CHECKING, Any

from docmill.errors import FileError
from docmill.readers.base import Reader
from docmill.readers.decoding import Charset, file_text
from docmill.readers.draft import Draft
from docmill.readers.grid import add_grid
from docmill.readers.tree import Node, add_tree, branch, leaf
from docmill.records import ByteStream, Parsed

if TYPE_CHECKING:
    from docmill.readers.router import Router

_DECLARATION = re.compile(r"\A\s*<\?xml[^>]*>")
_AMPERSAND = re.compile(r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?:(#?[\w.-]+);)?", re.DOTALL)
_PROSE = {"p", "para", "simpara", "paragraph"}
_EXCEL = "{urn:schemas-microsoft-com:office:spreadsheet}"


class XmlReader(Reader):
    """XML. No DTD, entity or include outside the file is ever loaded."""

    version = "2"
    libraries = ("chardet", "lxml")

    charset: Charset | None = None
    """The files' charset, such as `gb18030`. By default it is detected."""

    def read(self, stream: ByteStream, router: "Router") -> Parsed:
        from lxml import etree

        draft = Draft()
        text = file_text(draft, stream.data, self.charset)
        if not text.strip():
            return draft.finish()
        try:
            root = parse_xml(_with_known_entities(_DECLARATION.sub("", text)))
        except etree.XMLSyntaxError as error:
            raise FileError(f"Not valid XML: {error.msg}.") from None
        if root.tag == f"{_EXCEL}Workbook":
            _add_workbook(draft, root)
        else:
            add_tree(draft, _node(root))
        return draft.finish()


def parse_xml(xml: str | bytes) -> Any:
    from lxml import etree

    parser = etree.XMLParser(
        resolve_entities="internal", no_network=True, huge_tree=True, remove_comments=True, remove_pis=True
    )
    return etree.fromstring(xml, parser)


def local(name: str) -> str:
    """A tag or attribute without its namespace."""
    return name.rpartition("}")[2]


def _with_known_entities(text: str) -> str:
    """`&nbsp;` and the like come from a DTD that is not loaded. Unknown ones, and a bare `&`, stay as text."""
    defined = {"amp", "lt", "gt", "quot", "apos", *re.findall(r"""<!ENTITY\s+([\w.-]+)\s+["']""", text)}

    def known(found: re.Match[str]) -> str:
        name = found[1] or ""
        if found[0][0] == "<" or name in defined or name.startswith("#"):
            return found[0]
        return f"&#{name2codepoint[name]};" if name in name2codepoint else f"&amp;{found[0][1:]}"

    return _AMPERSAND.sub(known, text)


def _node(element: Any) -> Node:
    key = local(element.tag)
    attributes = [leaf(local(name), value) for name, value in element.items() if "XMLSchema-instance" not in name]
    mixed = (element.text or "").strip() or any((child.tail or "").strip() for child in element)
    if mixed or key in _PROSE or not len(element):
        text = _running_text(element).strip()
        if key in _PROSE:
            return leaf("", text)
        if not attributes:
            return leaf(key, text)
        described = ", ".join(f"{attribute.key}: {attribute.value}" for attribute in attributes)
        return leaf(f"{key} ({described})", text) if text else branch(key, attributes)
    children = [node for node in map(_node, element) if node.value]
    if children and children[0].key == "title" and isinstance(children[0].value, str) and children[0].size < 200:
        return branch(children[0].value, attributes + children[1:])
    return branch(key, attributes + children)


def _running_text(element: Any) -> str:
    parts = [element.text or ""]
    for child in element:
        # Elements that follow each other with nothing between them are not parts of one word.
        apart = not child.tail and child.getnext() is not None
        parts += (_running_text(child) or " ", " " if apart else child.tail or "")
    return "".join(parts)


def _add_workbook(draft: Draft, root: Any) -> None:
    """Excel 2003's XML, which many programs still export under the suffix `.xls`."""
    for sheet in root.iter(f"{_EXCEL}Worksheet"):
        name = sheet.get(f"{_EXCEL}Name", "")
        draft.place = f"sheet {name}"
        draft.heading(1, name)
        add_grid(draft, map(_cells, sheet.iter(f"{_EXCEL}Row")))


def _cells(row: Any) -> list[str]:
    cells: list[str] = []
    for cell in row.iter(f"{_EXCEL}Cell"):
        cells += [""] * (min(int(cell.get(f"{_EXCEL}Index", 0)), 2**14) - 1 - len(cells))
        parts = {local(part.tag): "".join(part.itertext()) for part in cell}
        text = parts.get("Data", cell.text or "") + (f" ({parts['Comment']})" if "Comment" in parts else "")
        cells += [text, *[""] * min(int(cell.get(f"{_EXCEL}MergeAcross", 0)), 2**14)]
    return cells
