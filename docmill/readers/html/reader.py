"""The HTML reader and its options."""

from typing import TYPE_CHECKING, Annotated, Self

from pydantic import AfterValidator, model_validator

from docmill.errors import FileError
from docmill.readers.base import Reader
from docmill.readers.decoding import Charset, file_text
from docmill.readers.draft import Draft
from docmill.records import ByteStream, Parsed

if TYPE_CHECKING:
    from docmill.readers.router import Router


def _valid(selector: str) -> str:
    import soupsieve

    try:
        soupsieve.compile(selector)
    except (soupsieve.SelectorSyntaxError, NotImplementedError):
        raise ValueError(f"{selector!r} is no CSS selector; write one such as `article` or `div.content > p`") from None
    return selector


class HtmlReader(Reader):
    """Web pages: their main content, without menus, banners and footers."""

    version = "2"
    libraries = ("beautifulsoup4", "chardet", "selectolax")

    charset: Charset | None = None
    """The files' charset, such as `gb18030`. By default it is the one that a page declares, if its bytes agree."""
    whole_body: bool = False
    """Read all that the body shows, menus and footers too, instead of the main content."""
    selector: Annotated[str, AfterValidator(_valid)] | None = None
    """A CSS selector, as Beautiful Soup takes them. Read what it matches instead of the main content.
    A page with no match fails."""
    separator: str = "\n\n"
    """Stands between two matches of `selector`."""
    by_match: bool = False
    """Each match of `selector` is a document of its own."""
    links: bool = False
    """Collect the page's links as the metadata `linkUrls`, resolved against the address that the page gives itself."""
    meta_names: tuple[str, ...] = ("description", "keywords")
    """The `<meta>` tags, by name or property, that become metadata."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.selector and self.whole_body:
            raise ValueError("`selector` and `whole_body` both say what to read; set only one")
        if self.by_match and not self.selector:
            raise ValueError("`by_match` needs a `selector`")
        return self

    def read(self, stream: ByteStream, router: "Router") -> Parsed:
        from docmill.readers.html.content import main_content
        from docmill.readers.html.markdown import Writer
        from docmill.readers.html.metadata import links, page_metadata
        from docmill.readers.html.tree import parse
        from docmill.readers.html.unseen import shown

        draft = Draft()
        html = file_text(draft, stream.data, self.charset)
        page = parse(html)
        draft.metadata = {**page_metadata(page, self.meta_names), **draft.metadata}
        if self.links:
            draft.metadata["linkUrls"] = links(page, html)
        writer = Writer(draft)
        if self.selector:
            from docmill.readers.html.selector import select

            if not (matches := select(page, self.selector)):
                raise FileError(f"Nothing matches the selector `{self.selector}`. Change it, or the reader's `match`.")
            for match in matches:
                if self.by_match:
                    draft.section()
                else:
                    writer.separate(self.separator)
                writer.write(shown(match))
        elif page.body:
            # A page that is nothing but a menu is read as it is.
            content = [] if self.whole_body else main_content(page, shown(page.body))
            for element in content or [shown(page.body)]:
                writer.write(element)
        return draft.finish()
