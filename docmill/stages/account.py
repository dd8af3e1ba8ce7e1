"""The state of each file of a shard, read from its Parquet files."""

from collections import Counter

from docmill.records.reports import FileStatus, State
from docmill.store.files import Store
from docmill.store.manifest import Shard

FAILED = ("failed", "out_of_date")
_COLUMNS = ["file_id", "source", "content_hash", "error", "skipped", "unread_pages", "problems"]


def account(store: Store, files: dict[str, str]) -> list[FileStatus]:
    enriched = store.read_table(files["enriched_chunks"], ["file_id", "error"]).to_pydict()
    chunks = Counter(enriched["file_id"])
    flawed = [pair for pair in zip(enriched["file_id"], enriched["error"], strict=True) if pair[1]]
    unenriched, why_unenriched = Counter(file_id for file_id, _ in flawed), dict(flawed)
    unchunked = store.read_notes(files["chunks"])["errors"]
    statuses = []
    for row in store.read_table(files["parsed_documents"], _COLUMNS).to_pylist():
        file_id = row["file_id"]
        error = row["error"] or unchunked.get(file_id)
        state: State
        if error:
            state = "skipped" if row["skipped"] else "out_of_date" if chunks[file_id] else "failed"
        elif row["problems"] or row["unread_pages"]:
            state = "partly_read"
        else:
            state = "indexed" if chunks[file_id] else "empty"
        reason = error or " ".join(row["problems"] or ()) or why_unenriched.get(file_id, "")
        counts = (chunks[file_id], tuple(row["unread_pages"] or ()), unenriched[file_id])
        statuses.append(FileStatus(row["source"], state, reason, *counts, row["content_hash"], file_id))
    return statuses


def summary(store: Store, files: dict[str, str], statuses: list[FileStatus]) -> Shard:
    counts: Counter[str] = Counter(status.state for status in statuses)
    counts["chunks"] = sum(status.chunks for status in statuses)
    counts["unread_pages"] = sum(len(status.unread_pages) for status in statuses)
    counts["unenriched"] = sum(status.unenriched for status in statuses)
    counts["unreachable"] = len(store.read_notes(files["parsed_documents"])["unreachable"])
    failures = [(status.source, status.reason) for status in statuses if status.state in FAILED]
    return Shard(files, dict(+counts), dict(failures[:10]))


def differences(old: list[FileStatus], new: list[FileStatus]) -> Counter[str]:
    """Files added, changed and removed. One that fails now is none of these."""
    before = {status.file_id: status for status in old if status.state != "skipped"}
    counts: Counter[str] = Counter()
    for status in new:
        if status.state == "skipped":
            continue
        was = before.pop(status.file_id, None)
        if status.state in FAILED:
            continue
        if was is None or was.state == "failed":
            counts["added"] += 1
        elif was.content_hash != status.content_hash:
            counts["changed"] += 1
    counts["removed"] = len(before)
    return counts
