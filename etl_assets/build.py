"""Builds the Dagster definitions of a project."""

import os
from contextlib import suppress
from pathlib import Path

import dagster as dg

from docmill import config
from docmill.errors import DocmillError
from docmill.project import Project
from docmill.store.manifest import STAGES
from etl_assets import checks
from etl_assets.assets import build_assets
from etl_assets.automation import build_schedule, build_sensors
from etl_assets.names import WRITERS, Names
from etl_resources import IndexResource, ParquetIOManager, PipelineResource


def build_definitions(folder: str | os.PathLike[str] = ".", key_prefix: str = "") -> dg.Definitions:
    """A project's assets, checks, jobs, schedule, sensors and resources, to serve or to merge with your own.

    With a `key_prefix` of "kb", the assets are `kb/chunks` and so on, and all else is called `kb_…`.
    """
    folder, names = os.path.abspath(folder), Names(key_prefix)
    settings, versions = config.Config(), {}
    # A bad config fails a run with its message, which says more than a code location that does not load.
    with suppress(DocmillError, OSError):
        settings = config.load(Path(folder, config.FILE))
        versions = Project(folder).versions
    assets = build_assets(names, versions, bool(settings.writers))
    thorough = [*checks.THOROUGH, *([checks.retrieval_quality] if settings.eval.queries else [])]

    def select(*assets: str) -> dg.AssetSelection:
        return dg.AssetSelection.assets(*map(names.key, assets))

    plans = {
        "sync": (select("inventory"), "Lists the sources. A sensor then builds what is out of date, and publishes."),
        "build_shard": (select(*STAGES), "Brings one shard's Parquet files up to date."),
        "publish": (
            select("search_index", *([WRITERS] if settings.writers else [])),
            "Makes the shards that are built searchable, and checks the index.",
        ),
        "check": (dg.AssetSelection.checks_for_assets(names.key("search_index")), "Runs every check."),
    }
    jobs = {
        # A process for each step would cost seconds of imports, and parsing has its own workers.
        name: dg.define_asset_job(names.of(name), selection, description=about, executor_def=dg.in_process_executor)
        for name, (selection, about) in plans.items()
    }
    return dg.Definitions(
        assets=assets,
        asset_checks=[
            checks.build_checks(names, "quick_checks", checks.QUICK),
            checks.build_checks(names, "thorough_checks", thorough),
        ],
        jobs=list(jobs.values()),
        schedules=[build_schedule(names, folder, settings.schedule, jobs["sync"])],
        sensors=build_sensors(names, folder, settings.schedule, jobs),
        resources={
            names.of("pipeline"): PipelineResource(folder=folder),
            names.of("parquet"): ParquetIOManager(folder=folder),
            names.of("index"): IndexResource(folder=folder),
        },
    )
