"""A partition is a shard: a group of files that stay together."""

from collections.abc import Collection

import dagster as dg

shards = dg.DynamicPartitionsDefinition(name="shards")


def register(instance: dg.DagsterInstance, keys: Collection[str]) -> None:
    """Makes Dagster's partitions those of the inventory."""
    name = str(shards.name)
    known = set(instance.get_dynamic_partitions(name))
    instance.add_dynamic_partitions(name, sorted(set(keys) - known))
    for key in known - set(keys):
        instance.delete_dynamic_partition(name, key)
