"""The code location that `workspace.yaml` loads: the project in `DOCMILL_PROJECT`, or else the current folder."""

import os

import dagster as dg

from etl_assets.build import build_definitions

defs = dg.Definitions.merge(
    build_definitions(os.environ.get("DOCMILL_PROJECT") or "."),
    # For runs from the asset graph. A code location has one such default, so `build_definitions` sets none.
    dg.Definitions(executor=dg.in_process_executor),
)
