"""CSV and TSV, as a table. Cells stay as they are written: no type is guessed."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from pydantic import Field

from docmill.readers import mime
from docmill.readers.base import Reader
from docmill.readers.decoding import Charset, file_text, unfenced
from docmill.readers.draft import Draft
from docmill.readers.grid import add_grid
from docmill.records import ByteStream, Parsed

if TYPE_CHECKING:
    from docmill.readers.router import Router

_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
_EXCEL_TEXT = re.compile(r'="([^"]*)"')
_SAMPLE_ROWS = 200


class CsvReader(Reader):
    """CSV and TSV."""

    version = "2"
    libraries = ("chardet",)

    charset: Charset | None = None
    """The files' charset, such as `gb18030`. By default it is detected."""
    delimiter: str | None = Field(default=None, min_length=1, max_length=1)
    """The character between cells. By default a tab, `;`, `,` or `|`, whichever gives the most even rows."""

    def read(self, stream: ByteStream, router: "Router") -> Parsed:
        draft = Draft()
        text = file_text(draft, stream.data, self.charset)
        csv.field_size_limit(2**31 - 1)
        text, delimiter = unfenced(text), self.delimiter
        if hint := _EXCEL_HINT.match(text):
            delimiter, text = delimiter or hint[1], text[hint.end() :]
        delimiter = delimiter or _delimiter(text[:200_000], stream.mime_type == mime.TSV)
        add_grid(draft, _rows(text, delimiter))
        return draft.finish()


def _delimiter(sample: str, named_tsv: bool) -> str:
    def evenness(delimiter: str) -> float:
        rows = (row for row in _rows(sample, delimiter) if "".join(row).strip())
        widths = Counter(map(len, islice(rows, _SAMPLE_ROWS)))
        count = max((count for width, count in widths.items() if width > 1), default=0)
        # A mark that splits only a few lines is part of the text in a file of one column.
        share = count / max(widths.total(), 1)
        return share if share > 0.25 else 0

    # On a tie the mark that is rarer in text wins: `1,5;2,5` is two numbers.
    scores = {delimiter: evenness(delimiter) for delimiter in "\t;,|"}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] else "\t" if named_tsv else ","


def _rows(text: str, delimiter: str) -> Iterator[list[str]]:
    """A quote that is never properly closed, as in `"Best" tea`, is text. It must not swallow the rows below."""
    lines = io.StringIO(text).readlines()
    at = 0
    while at < len(lines):
        rest = (lines[number] for number in range(at, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=delimiter != " ", strict=True)
        first = at
        try:
            for row in reader:
                at = first + reader.line_num
                yield [_unwrapped(cell) for cell in row] if '="' in lines[at - 1] else row
        except csv.Error:
            mark = re.escape(delimiter)
            cells = re.findall(f' *"((?:[^"]|"")*+)" *{mark}|([^{mark}]*){mark}', lines[at].rstrip("\n") + delimiter)
            yield [quoted.replace('""', '"') or bare for quoted, bare in cells]
            at += 1


def _unwrapped(cell: str) -> str:
    """Exports write `="007"` to keep a spreadsheet from dropping the zeros."""
    return found[1] if (found := _EXCEL_TEXT.fullmatch(cell)) else cell
