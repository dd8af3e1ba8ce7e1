"""The Jinja prompt of `extract`. A document's text is a value in it, never a template."""

from functools import cache

from jinja2 import ChainableUndefined, Template, TemplateError, meta, nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

from docmill.records import Metadata

_SANDBOX = ImmutableSandboxedEnvironment(undefined=ChainableUndefined)
_SANDBOX.policies["json.dumps_kwargs"] = {"ensure_ascii": False}
_ATTRIBUTES = ("text", "metadata", "content", "meta")


class _Document:
    """`content` and `meta` are the names that Haystack's prompts use."""

    def __init__(self, text: str, metadata: Metadata) -> None:
        self.text = self.content = text
        self.metadata = self.meta = metadata

    def __str__(self) -> str:
        return self.text


def render(prompt: str, text: str, metadata: Metadata) -> str:
    return _compiled(prompt).render(document=_Document(text, metadata))


def check(prompt: str) -> None:
    """Raises `ValueError` for a prompt that would fail, or would leave the document out."""
    try:
        tree = _SANDBOX.parse(prompt)
        variables = meta.find_undeclared_variables(tree)
    except TemplateError as error:
        raise ValueError(f"is not a Jinja template: {error}") from None
    if variables != {"document"}:
        has = ", ".join(sorted(variables)) or "none"
        raise ValueError(f"must have the one variable `document`, as in {{{{ document.text }}}}, but has: {has}")
    for node in tree.find_all(nodes.Getattr):
        on_document = isinstance(node.node, nodes.Name) and node.node.name == "document"
        if node.attr.startswith("__") or (on_document and node.attr not in _ATTRIBUTES):
            raise ValueError(f"uses `{node.attr}`, but there are only document.text and document.metadata")


@cache
def _compiled(prompt: str) -> Template:
    return _SANDBOX.from_string(prompt)
