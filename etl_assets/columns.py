"""Each stage's columns, and those that they are made from."""

import dagster as dg
import pyarrow as pa

from docmill.stages.shard import INPUTS
from docmill.store.schemas import PARSE, SCHEMAS
from etl_assets.names import Names

_MADE_FROM: dict[str, dict[str, tuple[str, ...]]] = {
    "parsed_documents": dict.fromkeys(PARSE.names, ("content_hash", "mime_type")),
    "chunks": {
        **dict.fromkeys(("position", "text", "start", "end", "plain"), ("text", "blocks", "sections")),
        **dict.fromkeys(("page", "page_end", "headings", "place"), ("blocks",)),
        "id": ("file_id",),
        "metadata": ("metadata", "sections", "source_metadata"),
    },
    "enriched_chunks": dict.fromkeys(("embedded_text", "keyword_text"), ("plain", "metadata")),
    "vector_rows": {"vector_key": ("embedded_text",), "vector": ("embedded_text",), "sparse": ("keyword_text",)},
}
"""Any other column is copied from the stage before, if that has it."""


def described(names: Names, stage: str) -> dict[str, object]:
    """As metadata of the asset's definition. On each materialisation it would be half of what a run stores."""
    lineage = {"dagster/column_lineage": _lineage(names, stage)} if INPUTS[stage] else {}
    return {"dagster/column_schema": _schema(stage), **lineage}


def _schema(stage: str) -> dg.TableSchema:
    return dg.TableSchema(
        [
            dg.TableColumn(field.name, _type_name(field.type), field.metadata[b"description"].decode())
            for field in SCHEMAS[stage]
        ]
    )


def _type_name(kind: pa.DataType) -> str:
    """Arrow's own name for a nested type would leave the UI's table no room for the descriptions."""
    if pa.types.is_list(kind):
        return f"list<{_type_name(kind.value_type)}>"
    return "struct" if pa.types.is_struct(kind) else "json" if kind == pa.json_() else str(kind)


def _lineage(names: Names, stage: str) -> dg.TableColumnLineage:
    before = INPUTS[stage][-1]
    made = {name: (name,) for name in SCHEMAS[before].names if name != "run_id"} | _MADE_FROM[stage]
    return dg.TableColumnLineage(
        {
            column: [dg.TableColumnDep(names.key(before), origin) for origin in made[column]]
            for column in SCHEMAS[stage].names
            if column in made
        }
    )
