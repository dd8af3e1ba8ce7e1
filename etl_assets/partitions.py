"""A partition is a shard: a group of files that stay together. Its key is a number, and never a file's path."""

import dagster as dg

from docmill.store.inventory import Inventory
from etl_assets.names import Names

FIRST = "shard-00000"
"""A project with no inventory has this partition all the same, so that the UI has one to materialise."""


def shards(key_prefix: str = "") -> dg.DynamicPartitionsDefinition:
    """A corpus's partitions, which an asset of your own can share."""
    return dg.DynamicPartitionsDefinition(name=Names(key_prefix).of("shards"))


def register(instance: dg.DagsterInstance, names: Names, inventory: Inventory, drop: bool = False) -> None:
    """Adds the inventory's shards. `drop` removes the others, which would fail any run that still has one."""
    name = str(shards(names.prefix).name)
    known, wanted = set(instance.get_dynamic_partitions(name)), set(inventory.shards or [FIRST])
    instance.add_dynamic_partitions(name, sorted(wanted - known))
    for key in known - wanted if drop else ():
        instance.delete_dynamic_partition(name, key)
