"""What comes before and after the Dagster runs of a sync. Neither needs Dagster."""

import os
import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from docmill.errors import DocmillError
from docmill.project import Project
from docmill.records import SyncReport
from docmill.sources.named import to_remember
from docmill.stages.pipeline import Pipeline
from docmill.store.choices import Choices
from docmill.store.inventory import Inventory
from docmill.store.manifest import STAGES, Manifest

REPORT = "last_sync.json"
ASSETS = ("inventory", *STAGES, "search_index")


def choose(
    project: Project, places: Sequence[str | os.PathLike[str]] = (), forget: Sequence[str] = (), scheduled: bool = False
) -> Choices:
    """The saved choices, with sources added and dropped."""
    choices = Choices.read(project.store)
    if choices.paused and scheduled:
        raise DocmillError("Syncing waits since the last rollback, so as not to undo it. To resume, run: docmill sync")
    names = [memo["name"] for memo in choices.sources]
    if unknown := [name for name in forget if name not in names]:
        raise DocmillError(
            f'No remembered source is called "{unknown[0]}"; there are: {", ".join(names) or "none"}. '
            "One in docmill.toml is dropped by taking it out of that file."
        )
    choices = replace(choices, sources=[memo for memo in choices.sources if memo["name"] not in forget])
    added = (
        to_remember((os.fspath(place) for place in places), project.sources(choices), project.folder) if places else ()
    )
    return replace(choices, sources=[*choices.sources, *added])


def report(pipeline: Pipeline, started: float, stopped_at: str | None = None) -> SyncReport:
    """Says what was done, and saves that for `status` and the freshness check."""
    store = pipeline.project.store
    inventory, manifest = Inventory.read(store), Manifest.read(store)
    counted = pipeline.counts
    ran = [stage for stage in (*ASSETS, "writers") if counted.get(stage)]
    stages: dict[str, dict[str, float]] = {s: {key: round(n, 6) for key, n in counted[s].items()} for s in ran}
    states, changes = manifest.counts(), pipeline.counts["search_index"]
    good = states["indexed"] + states["partly_read"] + states["empty"]
    held = sum(inventory.held.values())
    failures = [item for shard in manifest.shards.values() for item in shard.failures.items()]
    result = SyncReport(
        added=changes["added"],
        changed=changes["changed"],
        removed=changes["removed"],
        unchanged=max(0, good - held - changes["added"] - changes["changed"]),
        failed=states["failed"] + states["out_of_date"],
        skipped=states["skipped"],
        partly_read=states["partly_read"],
        held=held,
        parsed=pipeline.counts["parsed_documents"]["parsed"],
        embedded=pipeline.counts["vector_rows"]["embedded"],
        chunks=states["chunks"],
        unenriched=states["unenriched"],
        stages=stages,
        failures=dict(failures[:10]),
        warnings=[*inventory.warnings, *pipeline.warnings],
        stopped_at=stopped_at,
        run_ids=list(pipeline.run_ids),
        started=datetime.fromtimestamp(started, UTC).isoformat(timespec="seconds"),
        seconds=round(time.time() - started, 3),
    )
    store.write_json(REPORT, result.to_dict())
    return result
