"""inventory → raw_files → parsed_documents → chunks → enriched_chunks → vector_rows → search_index"""

from collections.abc import Mapping

import dagster as dg

from docmill.stages import shard
from docmill.stages.pipeline import Pipeline
from docmill.stages.publish import publish
from docmill.stages.sync import ASSETS
from etl_assets import metadata, partitions

GROUP = "docmill"
DESCRIPTIONS = {
    "raw_files": "A record of each file: its place, size, time, format and content hash.",
    "parsed_documents": "Each file as Markdown with blocks, headings and pages, or why it could not be read.",
    "chunks": "Passages that fit the embedder, each pointing back to its place in the source.",
    "enriched_chunks": "Each chunk with what the enrichers added, and the exact text that is embedded.",
    "vector_rows": "Each chunk with its vector. The index can be rebuilt from these with no model call.",
}


@dg.asset(group_name=GROUP, kinds={"parquet"})
def inventory(context: dg.AssetExecutionContext, pipeline: dg.ResourceParam[Pipeline]) -> dg.MaterializeResult[None]:
    """Lists the sources, gives each new file a shard, and holds back deletes that look like an accident."""
    listed = pipeline.take_inventory().inventory
    partitions.register(context.instance, listed.shards)
    for warning in listed.warnings:
        context.log.warning(warning)
    return dg.MaterializeResult(
        metadata={
            "dagster/row_count": sum(listing.count for listing in listed.shards.values()),
            "shards": len(listed.shards),
            "shards_out_of_date": len(pipeline.project.unbuilt(listed)),
            "deletes_held": sum(listed.held.values()),
        }
    )


def stage_asset(stage: str, versions: Mapping[str, str]) -> dg.AssetsDefinition:
    @dg.asset(
        name=stage,
        deps=[ASSETS[ASSETS.index(stage) - 1]],
        description=DESCRIPTIONS[stage],
        group_name=GROUP,
        kinds={"parquet"},
        partitions_def=partitions.shards,
        code_version=versions.get(stage),
        metadata={"dagster/column_schema": metadata.column_schema(stage)},
    )
    def built(context: dg.AssetExecutionContext, pipeline: dg.ResourceParam[Pipeline]) -> dg.MaterializeResult[None]:
        output = shard.run(pipeline, stage, context.partition_key, context.run.run_id)
        if output is None:
            return dg.MaterializeResult(metadata={"dagster/partition_row_count": 0})
        shown = metadata.of_output(pipeline.project.store, stage, output)
        return dg.MaterializeResult(metadata=shown, data_version=dg.DataVersion(output.file.split(".")[-2]))

    return built


@dg.asset(deps=["vector_rows"], group_name=GROUP, kinds={"lancedb"})
def search_index(context: dg.AssetExecutionContext, pipeline: dg.ResourceParam[Pipeline]) -> dg.MaterializeResult[None]:
    """The LanceDB table that is searched. Changed files' rows go live together, in one step."""
    manifest = publish(pipeline, context.run.run_id)
    counts = manifest.counts()
    return dg.MaterializeResult(metadata={"dagster/row_count": counts["chunks"], **counts, **manifest.changes})
