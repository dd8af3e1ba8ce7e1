"""docmill's Dagster assets. They only wire: the work is in `docmill.stages`."""

from etl_assets.build import build_definitions
from etl_assets.partitions import shards

__all__ = ["build_definitions", "shards"]
