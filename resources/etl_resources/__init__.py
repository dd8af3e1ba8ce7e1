"""Dagster resources: the pipeline, the Parquet IO manager and the index."""

from etl_resources.index import IndexResource
from etl_resources.parquet import ParquetIOManager
from etl_resources.pipeline import PipelineResource

__all__ = ["IndexResource", "ParquetIOManager", "PipelineResource"]
