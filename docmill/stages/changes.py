"""Tells new, changed, renamed and deleted files apart, and holds back deletes that look like an accident."""

import json
import os
from collections import Counter, defaultdict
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
        self._version = os.urandom(8).hex()
        self._metadata = {
            name: json.dumps(source.effective()["metadata"], sort_keys=True, ensure_ascii=False)
            for name, source in found.sources.items()
        }
        self.kept: dict[str, list[Entry]] = {}
        """Each shard's files, less those that are deleted."""
        self.renamed: dict[str, str] = {}
        self.warnings = self._listing_warnings()

        unseen = {name: {file.path: file for file in listing.files} for name, listing in found.listings.items()}
        gone: list[tuple[str, Entry]] = []
        for shard, entries in before.items():
            kept = self.kept[shard] = []
            for entry in entries:
                if found.purged and found.is_purged(entry.source):
                    continue
                if file := unseen.get(entry.source_name, {}).pop(entry.path, None):
                    kept.append(self._updated(entry, file))
                else:
                    gone.append((shard, entry))
            self._try_again(shard)
        new = (self._entry(name, file) for name, files in unseen.items() for file in files.values())
        self.new = [entry for entry in new if not (found.purged and found.is_purged(entry.source))]
        """Files that need a shard."""
        totals = Counter(entry.source_name for entries in before.values() for entry in entries if not entry.skipped)
        self._hold(self._without_renamed(gone), totals)

    def _entry(self, name: str, file: Listed) -> Entry:
        source = self._found.sources[name]
        recheck = "" if file.settled else self._hash(name, file) or "unknown"
        fields = (source.label(file.path), file.size, file.modified_ns, file.stamp, file.skipped)
        return Entry(name, file.path, *fields, self._metadata[name], self._version, recheck=recheck)

    def _updated(self, entry: Entry, file: Listed) -> Entry:
        name = entry.source_name
        if entry.stamp == file.stamp and entry.metadata == self._metadata[name]:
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
                    self.kept[shard][index] = entry._replace(version=self._version, attempt=self._version)
                elif file_id in self._request.reread or (
                    file_id in unreachable and self._hash(entry.source_name, entry)
                ):
                    self.kept[shard][index] = entry._replace(version=self._version)

    def _without_renamed(self, gone: list[tuple[str, Entry]]) -> list[tuple[str, Entry]]:
        """A renamed file stays in its shard, so that one commit swaps its rows, and is no delete to be held."""
        if not (gone and self.new):
            return gone
        hashes: dict[str, str] = {}
        for shard in {shard for shard, _ in gone} & self._live.shards.keys():
            with suppress(FileNotFoundError, DocmillError):
                raw = self._project.store.read_table(self._live.shards[shard].files["raw_files"]).to_pydict()
                hashes.update(zip(raw["file_id"], raw["content_hash"], strict=True))
        by_content: dict[str | None, list[tuple[str, Entry]]] = defaultdict(list)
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

    def _hold(self, gone: list[tuple[str, Entry]], totals: Counter[str]) -> None:
        limits = self._project.config.sync
        counts = Counter(entry.source_name for _, entry in gone if not entry.skipped)
        for shard, entry in gone:
            name, count = entry.source_name, counts[entry.source_name]
            listing = self._found.listings.get(name)
            if entry.skipped or (listing is None and name in self._request.forget):
                continue
            if self._request.confirm_deletes:
                # Nobody can confirm that a file is gone from a folder that could not be listed.
                hold = listing is not None and entry.path.startswith(tuple(listing.errors))
            elif listing is None or listing.errors or not listing.files:
                hold = True
            else:
                # Once held, always held: new files must not water a mass delete down below the limit.
                hold = entry.held and count > limits.hold_files
                hold = hold or count > max(limits.hold_files, limits.hold_share * totals[name])
            if hold:
                self.kept[shard].append(entry._replace(held=True))

    def _listing_warnings(self) -> list[str]:
        warnings = []
        for name, listing in self._found.listings.items():
            if listing.missing:
                warnings.append(f"The source {name} does not exist. To drop it for good: {self._how_to_drop(name)}")
            errors = list(listing.errors.items())
            warnings += [f"{name}/{printable(path)} could not be listed: {reason}." for path, reason in errors[:10]]
        return warnings

    def _how_to_drop(self, name: str) -> str:
        import shlex

        configured = {source.placed(self._project.folder).name for source in self._project.config.sources}
        return "take it out of docmill.toml." if name in configured else f"docmill sync --forget {shlex.quote(name)}"
