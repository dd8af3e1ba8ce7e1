"""Two corpora and three assets of your own in one code location. Run: dagster dev -f definitions.py"""

from pathlib import Path

import dagster as dg
import pyarrow as pa
import pyarrow.compute as pc

from etl_assets import build_definitions, shards
from etl_resources import IndexResource

HERE = Path(__file__).parent


@dg.asset(ins={"chunks": dg.AssetIn(["policies", "chunks"], metadata={"columns": ["source"]})})
def chunks_per_file(chunks: pa.Table) -> dict[str, int]:
    """With no partitions of its own, an asset gets every shard's rows."""
    return {row["values"]: row["counts"] for row in pc.value_counts(chunks["source"]).to_pylist()}


@dg.asset(ins={"rows": dg.AssetIn(["manuals", "vector_rows"])}, partitions_def=shards("manuals"))
def centroid(rows: pa.Table) -> list[float]:
    """With the corpus's partitions, it gets one shard's rows at a time."""
    return rows["vector"].to_numpy().mean().tolist() if rows.num_rows else []


@dg.asset(deps=[["manuals", "search_index"]])
def faq(manuals_index: IndexResource) -> dict[str, str]:
    """The file that answers each question best."""
    questions = ["How do I undo a transaction?"]
    return {question: hit.source for question in questions for hit in manuals_index.search(question, k=1)}


defs = dg.Definitions.merge(
    build_definitions(HERE / "manuals", key_prefix="manuals"),
    build_definitions(HERE / "policies", key_prefix="policies"),
    dg.Definitions(assets=[chunks_per_file, centroid, faq], executor=dg.in_process_executor),
)
