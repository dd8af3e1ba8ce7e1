"""The formats that docmill knows: their MIME types, their suffixes and their readers."""

BINARY = "application/octet-stream"
CSV = "text/csv"
DOC = "application/msword"
DOCX = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
EML = "message/rfc822"
EPUB = "application/epub+zip"
HTML = "text/html"
JSON_LINES = "application/jsonl"
KEY = "application/x-pem-file"
MARKDOWN = "text/markdown"
MBOX = "application/mbox"
MSG = "application/vnd.ms-outlook"
ODP = "application/vnd.oasis.opendocument.presentation"
ODS = "application/vnd.oasis.opendocument.spreadsheet"
ODT = "application/vnd.oasis.opendocument.text"
OLE = "application/x-ole-storage"
PDF = "application/pdf"
PPT = "application/vnd.ms-powerpoint"
PPTX = "application/vnd.openxmlformats-officedocument.presentationml.presentation"
RST = "text/x-rst"
RTF = "application/rtf"
SOURCE_CODE = "text/x-source-code"
TEXT = "text/plain"
TSV = "text/tab-separated-values"
XLS = "application/vnd.ms-excel"
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
XML = "application/xml"
ZIP = "application/zip"

_CODE = (
    "bash bat c cc cfg cjs clj cmake conf cpp cs css cxx dart dockerfile el erl ex exs f90 fish go gradle graphql"
    " groovy h hpp hs ini java jl js jsx kt kts less lua m makefile mjs mk ml php pl pm properties proto ps1 py pyi r"
    " rb rs scala scss sh sql svelte swift tf toml ts tsx vb vue yaml yml zig zsh"
)

# MIME type, reader, suffixes. Those with no reader are listed because their content would pass for text or an archive.
_FORMATS = [
    (TEXT, "text", "txt text log adoc asciidoc"),
    (RST, "text", "rst rest"),
    (SOURCE_CODE, "text", _CODE),
    (MARKDOWN, "markdown", "md markdown mdx mdown mkd qmd rmd"),
    (CSV, "csv", "csv"),
    (TSV, "csv", "tsv tab"),
    ("application/json", "json", "json"),
    (JSON_LINES, "json", "jsonl ndjson"),
    ("application/x-ipynb+json", "notebook", "ipynb"),
    (XML, "xml", "xml rss atom"),
    (HTML, "html", "html htm xhtml shtml"),
    (PDF, "pdf", "pdf"),
    (DOC, "office", "doc dot wps"),
    (DOCX, "office", "docx docm dotx dotm"),
    (PPT, "office", "ppt pps pot dps"),
    (PPTX, "office", "pptx pptm ppsx ppsm potx"),
    (XLS, "office", "xls xlt et"),
    (XLSX, "office", "xlsx xlsm xlsb xltx"),
    (ODT, "office", "odt ott"),
    (ODP, "office", "odp otp"),
    (ODS, "office", "ods ots"),
    (RTF, "office", "rtf"),
    (EPUB, "office", "epub"),
    (EML, "mail", "eml mht mhtml"),
    (MBOX, "mail", "mbox"),
    (MSG, "mail", "msg"),
    (ZIP, "zip", "zip"),
    ("image/png", "image", "png"),
    ("image/jpeg", "image", "jpg jpeg"),
    ("image/gif", "image", "gif"),
    ("image/tiff", "image", "tif tiff"),
    ("image/bmp", "image", "bmp"),
    ("image/webp", "image", "webp"),
    ("image/svg+xml", None, "svg"),
    (KEY, None, "pem crt ppk env"),
    (BINARY, None, "apk bin jar key map numbers nupkg odg pages pt vsdx war whl xpi xps"),
]

READERS = {mime_type: reader for mime_type, reader, _ in _FORMATS if reader}
"""The name of each supported MIME type's built-in reader."""

_BY_SUFFIX = {suffix: mime_type for mime_type, _, suffixes in _FORMATS for suffix in suffixes.split()}


def suffix(path: str) -> str:
    """In lower case and without the dot; empty where there is none."""
    _, dot, ending = path.rpartition("/")[2].rpartition(".")
    return ending.lower() if dot else ""


def by_name(path: str) -> str | None:
    if path.rpartition("/")[2].lower() in ("dockerfile", "makefile"):
        return SOURCE_CODE
    return _BY_SUFFIX.get(suffix(path))
