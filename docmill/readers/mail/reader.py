"""The mail reader: a message's headers and text, then its attachments."""

from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from docmill.readers import mime
from docmill.readers.base import Reader
from docmill.readers.draft import Draft
from docmill.readers.html import HtmlReader
from docmill.readers.mail.letter import Body, Letter
from docmill.readers.members import Members
from docmill.readers.office import OfficeReader
from docmill.readers.text import add_text
from docmill.records import ByteStream, Metadata, Parsed

if TYPE_CHECKING:
    from docmill.readers.router import Router


class MailReader(Reader):
    """E-mail as eml, mbox or msg. Each message and each attachment is a document."""

    version = "2"
    libraries = ("chardet", "python-oxmsg")
    member_types = ("",)

    attachments: bool = True
    """Read the attachments, each with the options that its file name selects."""

    def read(self, stream: ByteStream, router: "Router") -> Parsed:
        from docmill.readers.mail.internet import read_eml, read_mbox

        draft = Draft()
        members = Members(router, draft)
        if stream.mime_type == mime.MBOX:
            for number, letter in enumerate(read_mbox(stream.data), 1):
                draft.place = f"message {number}"
                self._add(draft, letter, 1, members, router)
            return draft.finish()
        if stream.mime_type == mime.MSG:
            from docmill.readers.mail.outlook import read_msg

            letter = read_msg(stream.data)
        else:
            letter = read_eml(stream.data)
        draft.metadata = _metadata(letter)
        self._add(draft, letter, 1, members, router)
        return draft.finish()

    def _add(self, draft: Draft, letter: Letter, level: int, members: Members, router: "Router") -> None:
        place, metadata = draft.place, _metadata(letter)
        draft.section(metadata)
        draft.close_headings(level)
        draft.heading(level, letter.headers["Subject"])
        lines = (f"{name}: {value.strip()}" for name, value in letter.headers.items() if value.strip())
        draft.add("paragraph", "\n".join(line for line in lines if not line.startswith("Subject")))
        for alternatives in letter.bodies:
            for parsed in _best([[_read_body(body, router) for body in run] for run in alternatives]):
                draft.include(parsed)
        draft.problems += (f"{place}: {problem}" if place else problem for problem in letter.problems)
        for name, content in letter.attachments if self.attachments else ():
            if isinstance(content, bytes):
                members.reserve(len(content))
                members.add(name, partial(bytes, content), level + 1, {"subject": metadata.get("title", "")})
                continue
            draft.place = ", ".join(filter(None, (place, name)))
            if level <= router.limits.nesting:
                self._add(draft, content, level + 1, members, router)
            else:
                draft.problems.append(f"{draft.place}: It lies too deep. Raise limits.nesting to read it.")
            draft.place = place


def _read_body(body: Body, router: "Router") -> Parsed:
    form, content = body
    if isinstance(content, bytes):
        return OfficeReader().read(ByteStream(content, mime.RTF), router)
    if form == "html":
        # All of a mail is its content: there is no menu to leave out.
        page = ByteStream(content.encode("utf-8", "replace"), mime.HTML)
        return HtmlReader(whole_body=True, charset="utf-8").read(page, router)
    draft = Draft()
    add_text(draft, content)
    return draft.finish()


def _best(alternatives: list[list[Parsed]]) -> list[Parsed]:
    """The first alternative, which is the plainest, unless it is a stub such as "View this mail in a browser"."""
    sizes = [sum(sum(map(str.isalnum, parsed.text)) for parsed in run) for run in alternatives]
    return next(run for run, size in zip(alternatives, sizes, strict=True) if size * 2 >= max(sizes))


def _metadata(letter: Letter) -> Metadata:
    from email.utils import parsedate_to_datetime

    headers = letter.headers
    metadata = {"title": headers["Subject"], "author": headers["From"], "to": headers["To"], "cc": headers["Cc"]}
    with suppress(ValueError, OverflowError):
        metadata["created"] = parsedate_to_datetime(headers["Date"]).isoformat()
    return {key: value.strip() for key, value in metadata.items() if value.strip()}
