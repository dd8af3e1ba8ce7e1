"""Builds the Dagster definitions of a project."""

import os
from contextlib import suppress

import dagster as dg

from docmill.errors import DocmillError
from docmill.project import Project
from docmill.stages.pipeline import Pipeline
from docmill.store.manifest import STAGES
from etl_assets.assets import inventory, search_index, stage_asset
from etl_resources import PipelineResource

JOB = "sync"


def build_definitions(folder: str | os.PathLike[str], pipeline: Pipeline | None = None) -> dg.Definitions:
    """`pipeline` is for runs in this process, which share its workers and counts."""
    versions: dict[str, str] = {}
    # A bad config fails a run with its message, which says more than a code location that does not load.
    with suppress(DocmillError):
        versions = (pipeline.project if pipeline else Project(folder)).versions
    return dg.Definitions(
        assets=[inventory, *(stage_asset(stage, versions) for stage in STAGES), search_index],
        jobs=[dg.define_asset_job(JOB, description="Brings one shard, and then the index, up to date.")],
        resources={"pipeline": pipeline or PipelineResource(folder=os.path.abspath(folder))},
        # A process for each step would cost seconds of imports, and parsing has its own workers.
        executor=dg.in_process_executor,
    )
