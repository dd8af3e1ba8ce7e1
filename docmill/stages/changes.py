"""Tells new, changed, renamed and deleted files apart, and holds back deletes that look like an accident."""

import json
import os
from collections import Counter, defaultdict
from collections.abc import Container
from contextlib import suppress

from docmill.errors import DocmillError
from docmill.hashing import file_hash
from docmill.project import Project
from docmill.sources import Listed, Source
from docmill.sources.listing import printable
from docmill.stages.account import account
from docmill.stages.listing import Look, Request
from docmill.store.inventory import Entry
from docmill.store.manifest import Manifest

Gone = list[tuple[str, Entry]]
"""Files that the listing no longer has, each with its shard."""


def content_hash(source: Source, path: str) -> str | None:
    try:
        with source.open(path) as file:
            return file_hash(file)
    except OSError:
        return None


class Changes:
    def __init__(
        self, project: Project, found: Look, before: dict[str, list[Entry]], live: Manifest, request: Request
    ) -> None:
        self._project, self._found, self._live, self._request = project, found, live, request
        self._before = before
        self.version = os.urandom(8).hex()
        self._metadata = {
            name: json.dumps(source.effective()["metadata"], sort_keys=True, ensure_ascii=False)
            for name, source in found.sources.items()
        }
        self._purged = {c["hash"]: f"a copy of {c['name']}, which was purged" for c in found.choices.purged_content}
        self._purged_sizes = {content["size"] for content in found.choices.purged_content}
        self.kept: dict[str, list[Entry]] = {}
        """Each shard's files, less those that are deleted."""
        self.renamed: dict[str, str] = {}
        self.warnings = self._listing_warnings()

        unseen = {name: {file.path: file for file in listing.files} for name, listing in found.listings.items()}
        gone: Gone = []
        for shard, entries in before.items():
            kept = self.kept[shard] = []
            for entry in entries:
                if found.is_purged(entry.source):
                    continue
                if file := unseen.get(entry.source_name, {}).pop(entry.path, None):
                    kept.append(self._updated(entry, file))
                else:
                    gone.append((shard, entry))
            self._try_again(shard)
        new = (self._entry(name, file) for name, files in unseen.items() for file in files.values())
        self.new = [entry for entry in new if not found.is_purged(entry.source)]
        """Files that need a shard."""
        if gone:
            live_hashes = self._live_hashes({shard for shard, _ in gone})
            totals = Counter(e.source_name for entries in before.values() for e in entries if not e.skipped)
            self._hold(self._without_renamed(gone, live_hashes), totals, live_hashes)

    def _entry(self, name: str, file: Listed) -> Entry:
        source = self._found.sources[name]
        recheck = "" if file.settled else self._hash(name, file) or "unknown"
        skipped = file.skipped
        if file.size in self._purged_sizes and (purged := self._purged.get(recheck or self._hash(name, file) or "")):
            skipped = purged
        # Arrow holds the years 1678 to 2262, and archives and cameras make up others.
        modified_ns = min(max(file.modified_ns, -(2**62)), 2**63 - 1)
        fields = (source.label(file.path), file.size, modified_ns, file.stamp, skipped)
        return Entry(name, file.path, *fields, self._metadata[name], self.version, recheck=recheck)

    def _updated(self, entry: Entry, file: Listed) -> Entry:
        name = entry.source_name
        still_skipped = entry.skipped == file.skipped or entry.skipped in self._purged.values()
        if entry.stamp == file.stamp and entry.metadata == self._metadata[name] and still_skipped:
            if not entry.recheck:
                return entry._replace(held=False) if entry.held else entry
            if entry.recheck == (self._hash(name, file) or "unknown"):
                return entry._replace(held=False, recheck="" if file.settled else entry.recheck)
        return self._entry(name, file)._replace(attempt=entry.attempt)

    def _hash(self, name: str, file: Listed | Entry) -> str | None:
        too_large = file.size > self._project.config.limits.file_mb * 2**20
        return None if too_large or file.skipped else content_hash(self._found.sources[name], file.path)

    def _try_again(self, shard: str) -> None:
        """A file that could not be opened is tried again once it can be; any other failure, on request."""
        published, store = self._live.shards.get(shard), self._project.store
        failed: set[str] = set()
        unreachable: set[str] = set()
        with suppress(FileNotFoundError, DocmillError):
            if published and published.counts.get("unreachable"):
                unreachable = set(store.read_notes(published.files["parsed_documents"])["unreachable"])
            if published and self._request.retry:
                flawed = ("failed", "out_of_date", "partly_read")
                failed = {f.file_id for f in account(store, published.files) if f.state in flawed or f.unenriched}
        if failed or unreachable or self._request.reread:
            for index, entry in enumerate(self.kept[shard]):
                file_id = entry.file_id
                if file_id in failed:
                    self.kept[shard][index] = entry._replace(version=self.version, attempt=self.version)
                elif file_id in self._request.reread or (
                    file_id in unreachable and self._hash(entry.source_name, entry)
                ):
                    self.kept[shard][index] = entry._replace(version=self.version)

    def _live_hashes(self, shards: set[str]) -> dict[str, str | None]:
        """The content of these shards' files as the index has it, by file id."""
        hashes: dict[str, str | None] = {}
        for shard in shards & self._live.shards.keys():
            name = self._live.shards[shard].files["raw_files"]
            try:
                raw = self._project.store.read_table(name, ["file_id", "content_hash"]).to_pydict()
                hashes.update(zip(raw["file_id"], raw["content_hash"], strict=True))
            except (FileNotFoundError, DocmillError):
                hashes.update(dict.fromkeys(entry.file_id for entry in self._before[shard]))
        return hashes

    def _without_renamed(self, gone: Gone, hashes: dict[str, str | None]) -> Gone:
        """A renamed file stays in its shard, so that one commit swaps its rows, and is no delete to be held."""
        by_content: dict[str | None, Gone] = defaultdict(list)
        for shard, entry in gone:
            listing = self._found.listings.get(entry.source_name)
            by_content[None if listing and listing.errors else hashes.get(entry.file_id)].append((shard, entry))
        sizes = {entry.size for _, entry in gone}
        really_new = []
        for entry in self.new:
            content = entry.size in sizes and (entry.recheck or self._hash(entry.source_name, entry))
            if content and by_content.get(content):
                shard, old = by_content[content].pop()
                self.kept[shard].append(entry._replace(attempt=old.attempt))
                self.renamed[entry.source] = old.source
            else:
                really_new.append(entry)
        self.new = really_new
        return [item for items in by_content.values() for item in items]

    def _hold(self, gone: Gone, totals: Counter[str], indexed: Container[str]) -> None:
        limits = self._project.config.sync
        gone = [(shard, entry) for shard, entry in gone if not entry.skipped]
        counts = Counter(entry.source_name for _, entry in gone if entry.file_id in indexed)
        for shard, entry in gone:
            name, count = entry.source_name, counts[entry.source_name]
            listing = self._found.listings.get(name)
            if self._request.confirm_deletes:
                # Nobody can confirm that a file is gone from a folder that could not be listed.
                hold = listing is not None and entry.path.startswith(tuple(listing.errors))
            elif listing is not None and (listing.errors or listing.missing):
                hold = True
            elif entry.file_id not in indexed:
                # To hold it would be to publish it, although the user has just deleted or excluded it.
                hold = False
            elif listing is None or not listing.files:
                hold = name not in self._request.forget
            else:
                # Once held, always held: new files must not water a mass delete down below the limit.
                hold = count > limits.hold_files and (entry.held or count > limits.hold_share * totals[name])
            if hold:
                self.kept[shard].append(entry._replace(held=True))

    def _listing_warnings(self) -> list[str]:
        warnings = []
        for name, listing in self._found.listings.items():
            if listing.missing:
                warnings.append(f"The source {name} does not exist. To drop it for good: {self._how_to_drop(name)}")
            errors = list(listing.errors.items())
            way_out = "take it off the list" if self._found.sources[name].urls else "exclude it"
            warnings += [
                f"{name}/{printable(path)} could not be listed: {reason}. Its rows stay until it can be"
                + (f", or you {way_out}." if path else ".")
                for path, reason in errors[:10]
            ]
            if errors[10:]:
                warnings.append(f"{len(errors) - 10:,} more parts of {name} could not be listed.")
        return warnings

    def _how_to_drop(self, name: str) -> str:
        import shlex

        configured = {source.placed(self._project.folder).name for source in self._project.config.sources}
        return "take it out of docmill.toml." if name in configured else f"docmill sync --forget {shlex.quote(name)}"
