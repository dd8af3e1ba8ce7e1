"""Dagster resources: the pipeline, the Parquet IO manager and the index."""

from etl_resources.pipeline import PipelineResource

__all__ = ["PipelineResource"]
