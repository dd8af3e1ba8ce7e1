"""Asset checks on `search_index`. The quick ones read only the manifest; the thorough ones read every row."""

from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

import dagster as dg

from docmill.project import Project
from docmill.stages.sync import REPORT
from docmill.store.inventory import Inventory
from docmill.store.manifest import Manifest
from etl_assets import metadata
from etl_assets.names import Names

Verdict = tuple[bool, dict[str, Any]]
Check = Callable[[Project, Manifest], Verdict]


def failure_rate(project: Project, live: Manifest) -> Verdict:
    """At most `dagster.failure_rate` of the files could not be read."""
    counts = live.counts()
    failed = counts["failed"] + counts["out_of_date"]
    rate = failed / max(1, failed + counts["indexed"] + counts["partly_read"] + counts["empty"])
    shown: dict[str, Any] = {"failed": failed, "rate": rate}
    if failed:
        shown["failures"] = metadata.failures(item for shard in live.shards.values() for item in shard.failures.items())
    return rate <= project.config.dagster.failure_rate, shown


def unread_pages(project: Project, live: Manifest) -> Verdict:
    """At most `dagster.unread_pages` pages are missing from the index. `docmill status` names them."""
    pages = live.counts()["unread_pages"]
    return pages <= project.config.dagster.unread_pages, {"pages": pages}


def held_deletes(project: Project, live: Manifest) -> Verdict:
    """No delete waits for `docmill sync --confirm-deletes`."""
    held = sum(Inventory.read(project.store).held.values())
    return not held, {"files": held}


def freshness(project: Project, live: Manifest) -> Verdict:
    """The index was found equal to the sources within `dagster.fresh_hours`."""
    report = project.store.read_json(REPORT)
    times = [live.time] if live.complete and live.cause == "sync" else []
    if report and not report["stopped_at"]:
        times.append(report["started"])
    if not times:
        return False, {}
    last = max(map(datetime.fromisoformat, times))
    hours = (datetime.now(UTC) - last).total_seconds() / 3600
    return hours <= project.config.dagster.fresh_hours, {"last_sync": dg.MetadataValue.timestamp(last.timestamp())}


def chunks_within_window(project: Project, live: Manifest) -> Verdict:
    """The embedder reads the whole of every text, as counted anew with its own tokenizer."""
    from docmill.query.search import query_model

    if not live.table:
        return True, {}
    ruler, longest, over = query_model(project, live).ruler(), 0, 0
    for column in _batches(project, live, "embedded_text"):
        tokens = [ruler.count(text) for text in column.to_pylist()]
        longest, over = max(longest, *tokens), over + sum(count > ruler.room for count in tokens)
    return not over, {"too_long": over, "most_tokens": longest}


def valid_vectors(project: Project, live: Manifest) -> Verdict:
    """Every chunk has a vector, all of one size and of unit length."""
    import numpy as np

    size, invalid = 0, 0
    for column in _batches(project, live, "vector"):
        sizes = column.value_lengths().fill_null(0).to_numpy()
        size = size or int(sizes.max())
        whole = column.filter(sizes == size).flatten().to_numpy(zero_copy_only=False).reshape(-1, size or 1)
        invalid += len(column) - int(np.isclose(np.linalg.norm(whole, axis=1), 1, atol=1e-3).sum())
    return not invalid, {"invalid": invalid, "dimensions": size}


def index_equals_parquet(project: Project, live: Manifest) -> Verdict:
    """The LanceDB table holds exactly the rows of `vector_rows`. `docmill verify --repair` mends it."""
    from docmill.query.verify import index_faults

    faults = index_faults(project)
    return not faults, {"faults": metadata.markdown_table(["fault"], zip(faults[:50]), 500)} if faults else {}


def retrieval_quality(project: Project, live: Manifest) -> Verdict:
    """The queries of `eval.queries` score at least `eval.floor`."""
    from docmill.query.evaluate import score

    options, found = project.config.eval, score(project, live) if live.table else None
    return (found or 0) >= (options.floor or 0), {} if found is None else {options.metric: found}


QUICK = (failure_rate, unread_pages, held_deletes, freshness)
THOROUGH = (chunks_within_window, valid_vectors, index_equals_parquet)


def build_checks(names: Names, step: str, checks: Sequence[Check]) -> dg.AssetChecksDefinition:
    """They share one step, as each step adds events to every run."""

    @dg.multi_asset_check(
        name=names.of(step),
        specs=[dg.AssetCheckSpec(c.__name__, asset=names.key("search_index"), description=c.__doc__) for c in checks],
        can_subset=True,
        required_resource_keys={names.of("pipeline")},
    )
    def run(context: dg.AssetCheckExecutionContext) -> Iterator[dg.AssetCheckResult]:
        project = getattr(context.resources, names.of("pipeline")).project
        live, selected = Manifest.read(project.store), {key.name for key in context.selected_asset_check_keys}
        for check in checks:
            if check.__name__ in selected:
                passed, shown = check(project, live)
                yield dg.AssetCheckResult(
                    passed=passed, check_name=check.__name__, metadata=shown, severity=_severity(check)
                )

    return run


def changed_verdicts(instance: dg.DagsterInstance, names: Names, project: Project) -> list[dg.AssetCheckEvaluation]:
    """An index goes stale, and a delete is held, with no run of `search_index` to say so."""
    live, asset, changed = Manifest.read(project.store), names.key("search_index"), []
    for check in QUICK if live.number else ():
        passed, shown = check(project, live)
        last = instance.get_latest_asset_check_evaluation_record(dg.AssetCheckKey(asset, check.__name__))
        if not last or last.status.value != ("SUCCEEDED" if passed else "FAILED"):
            changed.append(dg.AssetCheckEvaluation(asset, check.__name__, passed, shown, severity=_severity(check)))
    return changed


def _severity(check: Check) -> dg.AssetCheckSeverity:
    """A quick check finds trouble with the sources, and a thorough one trouble with the index."""
    return dg.AssetCheckSeverity.WARN if check in QUICK else dg.AssetCheckSeverity.ERROR


def _batches(project: Project, live: Manifest, column: str) -> Iterator[Any]:
    for name in live.files("vector_rows"):
        with project.store.parquet(name) as file:
            yield from (batch[column] for batch in file.iter_batches(4096, columns=[column]) if batch.num_rows)
