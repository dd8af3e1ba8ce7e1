"""What a corpus's assets, jobs and resources are called. With a prefix, several corpora can share a code location."""

import re
from dataclasses import dataclass

import dagster as dg

from docmill.errors import DocmillError
from docmill.stages.sync import ASSETS

WRITERS = "other_stores"
"""The asset for `[[writers]]`."""

FROM_COMMAND = "docmill/command"
"""Tags the runs that `docmill sync` executes in its own process."""
SYNC = "docmill/sync"
"""Tags the runs that the sensor launches, with the run that took their inventory."""
EARLY = "docmill/early"
"""Tags a run that publishes what there is while shards are still being built."""


@dataclass(frozen=True)
class Names:
    prefix: str = ""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"([A-Za-z]\w*)?", self.prefix, re.ASCII):
            raise DocmillError(f"The key prefix {self.prefix!r} must be a letter, then letters, digits or underscores.")

    def key(self, asset: str) -> dg.AssetKey:
        return dg.AssetKey([self.prefix, asset] if self.prefix else asset)

    def of(self, name: str) -> str:
        """For a job, a sensor, a resource and the like."""
        return f"{self.prefix}_{name}" if self.prefix else name

    @property
    def keys(self) -> set[dg.AssetKey]:
        return {self.key(asset) for asset in (*ASSETS, WRITERS)}

    def assets_in(self, run: dg.DagsterRun) -> set[dg.AssetKey]:
        """All that a run materialises or checks, docmill's or not. Empty for a whole job that is not docmill's."""
        if run.asset_selection is None and run.job_name in map(self.of, ("sync", "build_shard", "publish", "check")):
            return self.keys
        return {*(run.asset_selection or ()), *(check.asset_key for check in run.asset_check_selection or ())}
