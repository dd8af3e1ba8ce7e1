"""Loads a stage's rows into an asset of the user's own."""

from pathlib import PurePosixPath

import dagster as dg
import pyarrow as pa

from docmill.errors import DocmillError
from docmill.project import Project
from docmill.store.schemas import SCHEMAS


class ParquetIOManager(dg.ConfigurableIOManager):
    """Gives a stage as an Arrow table. `AssetIn(metadata={"columns": [...]})` reads only those columns."""

    folder: str

    def load_input(self, context: dg.InputContext) -> pa.Table:
        project, stage = Project(self.folder), context.asset_key.path[-1]
        schema = SCHEMAS[stage]
        columns = list(context.definition_metadata.get("columns", schema.names))
        if unknown := [column for column in columns if column not in schema.names]:
            raise DocmillError(f"{stage} has no column {unknown[0]!r}. It has: {', '.join(schema.names)}.")
        files, wanted = project.current_files(stage), set(context.asset_partition_keys)
        known = context.asset_partitions_def.get_partition_keys(dynamic_partitions_store=context.instance)
        # All partitions means all rows, those of shards that were built under another Dagster instance too.
        if context.has_partition_key or wanted != set(known):
            files = [name for name in files if PurePosixPath(name).name.partition(".")[0] in wanted]
        empty = schema.empty_table().select(columns)
        return pa.concat_tables(
            [empty, *(project.store.read_table(name, columns).cast(empty.schema) for name in files)]
        )

    def handle_output(self, context: dg.OutputContext, obj: object) -> None:
        if obj is not None:
            raise DocmillError("Only docmill's stages write its Parquet files. Give your asset another IO manager.")
