"""Shows files' pages to the model. Calls are concurrent across pages and files; pages are rendered as they are due."""

import re
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace

from docmill.errors import FileError
from docmill.llm.client import Client, Reply, Request
from docmill.ranges import selected
from docmill.readers.pdf import PdfReader
from docmill.readers.pdf.pictures import is_blank
from docmill.readers.router import Router
from docmill.readers.vision.merge import merge
from docmill.readers.vision.pictures import Pages, open_pages
from docmill.readers.vision.reader import Seen, VisionReader, read_figures, read_reply
from docmill.records import ByteStream, Parsed
from docmill.records.images import ImageContent
from docmill.records.messages import ChatMessage

ERROR = "content_extraction_error"
# After any other failure the file is damaged, or has crashed a worker, and must not be opened in this process.
_NO_TEXT = ("No text could be read.", "There is no text in the image.")
_LIKELY_TOKENS = {True: 600, False: 100}

Outcome = Parsed | FileError


@dataclass
class Look:
    """One file on its way. `stream` has no bytes once its pages are rendered."""

    stream: ByteStream
    base: Outcome
    numbers: list[int] = field(default_factory=list)
    total: int = 1
    cuts: list[int] = field(default_factory=list)
    read: dict[int, Seen] = field(default_factory=dict)
    figures: dict[int, Seen] = field(default_factory=dict)
    failures: dict[int, str] = field(default_factory=dict)
    replies: list[str] = field(default_factory=list)
    """The keys of the saved replies that it is made from."""

    def outcome(self, router: Router, reader: VisionReader) -> Outcome:
        if not self.numbers:
            return self.base
        base = self.base
        if isinstance(base, FileError):
            problems = tuple(re.split(r" (?=Pages? \d)", base.reason)[1:])
            base = Parsed("", pages=self.total, unread_pages=tuple(self.numbers if problems else ()), problems=problems)
        parsed = merge(base, self.read, self.figures, self.cuts) if self.read or self.figures else base
        if self.failures:
            pages = f"page{'s' * (len(self.failures) > 1)} {', '.join(map(str, sorted(self.failures)))}"
            reason = f"The vision model failed on {pages}: {self.failures[min(self.failures)]}"
            parsed = replace(parsed, metadata={**parsed.metadata, ERROR: reason}, problems=(*parsed.problems, reason))
        if isinstance(self.base, FileError) and not parsed.text:
            return FileError(f"{self.base.reason} {parsed.metadata[ERROR]}") if self.failures else self.base
        usual = router.reader_for(self.stream.metadata["path"], self.stream.mime_type or "")
        return router.finish(reader, self.stream, router.finish(usual, self.stream, parsed))


def look(
    reader: VisionReader,
    router: Router,
    client: Client,
    files: Iterable[tuple[ByteStream, Outcome]],
    advance: Callable[[int, int], None] = lambda done, more: None,
) -> list[Look]:
    """`files` come with what their usual reader made of them."""
    looks: list[Look] = []
    asked: dict[Request, tuple[Look, int]] = {}

    def requests() -> Generator[Request, None, None]:
        for stream, base in files:
            looks.append(own := Look(replace(stream, data=b""), base))
            if isinstance(base, Parsed) or base.reason.startswith(_NO_TEXT):
                for page, request in _requests(reader, router, stream, own):
                    asked[request] = own, page
                    advance(0, 1)
                    yield request

    # Closed at once after an error, since an open PDF holds PDFium's lock.
    with closing(requests()) as due:
        for request, reply in client.complete(
            due, reader.model_options(client.options), "vision", reader.stop_on_failure
        ):
            _note(*asked.pop(request), request, reply)
            advance(1, 0)
    return looks


def previewed(router: Router, files: Iterable[tuple[ByteStream, Outcome]]) -> Iterator[tuple[ByteStream, Outcome]]:
    """The same files after their vision readers, with no project. No reply is saved."""
    client = Client(router.vision_llm())
    for stream, outcome in files:
        if reader := router.vision_for(stream.metadata["path"], stream.mime_type or ""):
            outcome = look(reader, router, client, [(stream, outcome)])[0].outcome(router, reader)
        yield stream, outcome


def _requests(reader: VisionReader, router: Router, stream: ByteStream, own: Look) -> Iterator[tuple[int, Request]]:
    usual = router.reader_for(stream.metadata["path"], stream.mime_type or "")
    pdf = usual if isinstance(usual, PdfReader) else PdfReader.model_validate({})
    try:
        with open_pages(stream, router, reader.max_size, pdf.password_env) as pages:
            own.total, own.numbers = pages.total, selected(pdf.pages, pages.total)
            if pdf.pages_per_document is not None:
                own.cuts = own.numbers[:: pdf.pages_per_document or pages.total]
            unread = set(own.base.unread_pages if isinstance(own.base, Parsed) else own.numbers)
            for page in own.numbers:
                reads = reader.read_pages == "all" or (reader.read_pages == "unread" and page in unread)
                try:
                    if request := _request(reader, pages, page, reads, f"{stream.metadata['path']}, page {page}"):
                        yield page, request
                except Exception as error:
                    own.failures[page] = f"It could not be rendered ({str(error).rstrip('.') or type(error).__name__})."
    except FileError as error:
        own.numbers, own.failures[1] = own.numbers or [1], error.reason


def _request(reader: VisionReader, pages: Pages, page: int, reads: bool, source: str) -> Request | None:
    if not (reads or (reader.figures and pages.may_have_figure(page))) or is_blank(picture := pages.picture(page)):
        return None
    image = ImageContent.from_image(picture, reader.max_size, reader.detail)
    message = ChatMessage.user(image, reader.prompt if reads else reader.figure_prompt)
    return Request([message], read_reply if reads else read_figures, source, likely_tokens=_LIKELY_TOKENS[reads])


def _note(own: Look, page: int, request: Request, reply: Reply) -> None:
    if reply.error:
        own.failures[page] = reply.error
        return
    own.replies.append(reply.key)
    # In a plan, words stand in for a reply that is yet to come, so that the stages after this one are counted too.
    seen = reply.value or Seen(f"{reply.key[:4]} word word. " * (request.likely_tokens // 6), {})
    if seen.text:
        (own.read if request.read is read_reply else own.figures)[page] = seen
