"""Reads files with Docling. It needs: pip install docling"""

from functools import cache
from io import BytesIO

from docmill import Draft, Reader
from docmill.readers.draft import fenced


class DoclingReader(Reader):
    libraries = ("docling-slim", "docling-core")

    def read(self, stream, router):
        from docling.datamodel.base_models import DocumentStream

        name = stream.metadata["path"].rpartition("/")[2]
        result = _converter().convert(DocumentStream(name=name, stream=BytesIO(stream.data)))
        document, draft = result.document, Draft()
        draft.problems += [error.error_message for error in result.errors]
        for item, _ in document.iterate_items():
            place, text = _place(item, document), getattr(item, "text", "")
            if item.label in ("title", "section_header"):
                draft.heading(getattr(item, "level", 0) + 1, text, **place)
            elif item.label in ("table", "document_index"):
                draft.add("table", item.export_to_markdown(document), **place)
            elif item.label == "code":
                draft.add("code", fenced(text), **place)
            else:
                draft.add("paragraph", text, **place)
        return draft.finish(pages=len(document.pages) or None)


@cache
def _converter():
    from docling.document_converter import DocumentConverter

    return DocumentConverter()


def _place(item, document):
    if not item.prov:
        return {}
    page = item.prov[0].page_no
    size = document.pages[page].size
    return {"page": page, "box": item.prov[0].bbox.to_top_left_origin(size.height).normalized(size).as_tuple()}
