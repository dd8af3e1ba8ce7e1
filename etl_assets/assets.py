"""inventory → raw_files → parsed_documents → chunks → enriched_chunks → vector_rows → search_index"""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

import dagster as dg

from docmill.errors import BudgetReached
from docmill.hashing import digest
from docmill.stages import shard, sync, write
from docmill.stages.pipeline import Pipeline
from docmill.stages.publish import Gate, publish
from docmill.store.choices import Choices
from docmill.store.manifest import STAGES, Manifest
from etl_assets import columns, metadata, partitions, syncs
from etl_assets.instance import is_own
from etl_assets.names import FROM_COMMAND, WRITERS, Names

Events = Iterator[dg.MaterializeResult[None] | dg.AssetObservation]
Body = Callable[[dg.AssetExecutionContext, Pipeline, Names], Events]

DESCRIPTIONS = {
    "inventory": "Lists the sources, gives each new file a shard, and holds back deletes that look like an accident. "
    "Materialising it starts a sync, which a sensor takes to the end.",
    "raw_files": "A record of each file: its place, size, time, format and content hash.",
    "parsed_documents": "Each file as Markdown with blocks, headings and pages, or why it could not be read.",
    "chunks": "Passages that fit the embedder, each pointing back to its place in the source.",
    "enriched_chunks": "Each chunk with what the enrichers added, and the exact text that is embedded.",
    "vector_rows": "Each chunk with its vector. The index can be rebuilt from these with no model call.",
    "search_index": "The LanceDB table that is searched. Changed files' rows go live together, in one step.",
    WRITERS: "The stores of the config's writers, kept equal to the index.",
}
_UNATTENDED = {"dagster/schedule_name", "dagster/sensor_name", "dagster/auto_materialize", FROM_COMMAND}


def build_assets(names: Names, versions: Mapping[str, str], writers: bool) -> list[dg.AssetsDefinition]:
    """`versions` has each stage's recipe as a hash, so that a changed option shows as a new code version."""
    chain = [*sync.ASSETS, WRITERS]

    def asset(name: str, body: Body, **settings: Any) -> dg.AssetsDefinition:
        def materialise(context: dg.AssetExecutionContext) -> Any:
            yield from body(context, getattr(context.resources, names.of("pipeline")), names)

        defined: dg.AssetsDefinition = dg.asset(
            key=names.key(name),
            deps=[names.key(before) for before in chain[: chain.index(name)][-1:]],
            description=DESCRIPTIONS[name],
            group_name=names.prefix or "docmill",
            required_resource_keys={names.of("pipeline")},
            output_required=False,
            **settings,
        )(materialise)
        return defined

    stages = [
        asset(
            stage,
            partial(_stage, stage),
            kinds={"parquet"},
            partitions_def=partitions.shards(names.prefix),
            io_manager_key=names.of("parquet"),
            code_version=versions.get(stage),
            metadata=columns.described(names, stage),
        )
        for stage in STAGES
    ]
    # Where machines share no file lock, a limit of one on this pool lets one of these run at a time.
    writer = partial(asset, pool=names.of("docmill_writer"))
    return [
        # A version that changed with each listing would show every shard as out of date after one edit.
        writer("inventory", _inventory, kinds={"parquet"}, code_version="1"),
        *stages,
        # The graph marks only unpartitioned assets as out of date, so this one stands for all the stages.
        writer("search_index", _search_index, kinds={"lancedb"}, code_version=digest(dict(versions))),
        *([writer(WRITERS, _other_stores, code_version="1")] if writers else []),
    ]


def _inventory(context: dg.AssetExecutionContext, pipeline: Pipeline, names: Names) -> Events:
    project, started = pipeline.project, time.time()
    with project.locked():
        # As on the command line, a sync that a person asks for resumes syncing after a rollback.
        if (choices := Choices.read(project.store)).paused and _UNATTENDED.isdisjoint(context.run.tags):
            replace(choices, paused=False).write(project.store)
        elif choices.paused and FROM_COMMAND not in context.run.tags:
            context.log.warning(syncs.PAUSED)
            return
        listed = pipeline.take_inventory().inventory
    partitions.register(context.instance, names, listed)
    left = False
    if FROM_COMMAND not in context.run.tags:
        if left := not project.is_settled(listed, Manifest.read(project.store)) or write.is_behind(project):
            project.check()
        else:
            pipeline.run_ids.append(context.run.run_id)
            sync.report(pipeline, started)
    yield dg.MaterializeResult(
        metadata={
            "dagster/row_count": sum(listing.count for listing in listed.shards.values()),
            "shards": len(listed.shards),
            syncs.OUT_OF_DATE: len(project.unbuilt(listed)),
            "deletes_held": sum(listed.held.values()),
            syncs.RECIPES: digest(project.versions),
            syncs.GOES_ON: left,
            **_warned(context, listed.warnings),
        }
    )


def _stage(stage: str, context: dg.AssetExecutionContext, pipeline: Pipeline, names: Names) -> Events:
    project, known = pipeline.project, len(pipeline.warnings)
    if project.config.llm and FROM_COMMAND not in context.run.tags:
        pipeline.budget_share = syncs.budget_share(context, project, names)
    try:
        # Where runs go one at a time anyway, a command waits for the step and does not pay for the same work again.
        with project.locked() if is_own(project, context.instance) else nullcontext():
            if pipeline.ahead:
                output = pipeline.ahead.output(stage, context.partition_key)
            else:
                output = shard.run(pipeline, stage, context.partition_key, context.run.run_id)
    except BudgetReached as stop:
        # It is no failure, so that nothing retries it. With no output, the steps after this one are skipped.
        notes = {syncs.STOPPED_AT: stop.stage, **_warned(context, [str(stop)])}
        yield dg.AssetObservation(context.asset_key, partition=context.partition_key, metadata=notes)
        return
    if output is None:
        yield dg.MaterializeResult(metadata={"dagster/partition_row_count": 0})
        return
    shown = metadata.of_output(project, stage, output) | _warned(context, pipeline.warnings[known:])
    yield dg.MaterializeResult(metadata=shown, data_version=dg.DataVersion(output.file.split(".")[-2]))


def _search_index(context: dg.AssetExecutionContext, pipeline: Pipeline, names: Names) -> Events:
    gate: Gate | None = None
    if pipeline.project.config.eval.queries:
        from docmill.query import evaluate

        gate = evaluate.gate
    known, before = len(pipeline.warnings), Counter(pipeline.counts["search_index"])
    manifest = publish(pipeline, context.run.run_id, gate)
    states, counts = manifest.counts(), pipeline.counts["search_index"]
    shown = {
        "dagster/row_count": states.pop("chunks", 0),
        **{f"files_{state}": states[state] for state in ("indexed", "failed", "out_of_date", "partly_read", "skipped")},
        **{name: round(counts[name] - before[name], 3) for name in syncs.CHANGES},
        **_warned(context, pipeline.warnings[known:]),
    }
    shown[syncs.GOES_ON] = syncs.conclude(context, pipeline, names, "search_index", shown)
    yield dg.MaterializeResult(metadata=shown, data_version=dg.DataVersion(digest(sorted(manifest.all_files()))))


def _other_stores(context: dg.AssetExecutionContext, pipeline: Pipeline, names: Names) -> Events:
    known = len(pipeline.warnings)
    shown: dict[str, Any] = {**write.write(pipeline), **_warned(context, pipeline.warnings[known:])}
    shown[syncs.GOES_ON] = syncs.conclude(context, pipeline, names, WRITERS, shown)
    yield dg.MaterializeResult(metadata=shown)


def _warned(context: dg.AssetExecutionContext, warnings: list[str]) -> dict[str, Any]:
    """Logs them, and returns them as metadata."""
    for warning in warnings:
        context.log.warning(warning)
    return {syncs.WARNINGS: dg.MetadataValue.json(warnings)} if warnings else {}
