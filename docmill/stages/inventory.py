"""Compares the sources with the last inventory, and gives each new file a shard to stay in."""

import os
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace

from docmill.errors import DocmillError
from docmill.project import Project
from docmill.stages.listing import Request, look
from docmill.store.choices import Choices
from docmill.store.inventory import NAME, Entry, Inventory, ShardListing, write_entries
from docmill.store.manifest import Manifest


@dataclass(frozen=True)
class Survey:
    """The next inventory. Making one changes nothing; `save` does."""

    inventory: Inventory
    entries: dict[str, list[Entry]] = field(default_factory=dict)
    """Those of the shards whose listing differs from the saved one."""
    renamed: dict[str, str] = field(default_factory=dict)
    """Each renamed file's old name, by its new one."""
    fresh: int = 0
    """How many files are new, or may have changed."""

    def save(self, project: Project) -> None:
        for shard, entries in self.entries.items():
            write_entries(project.store, self.inventory.shards[shard].file, entries)
        if self.inventory != Inventory.read(project.store):
            self.inventory.write(project.store)


def survey(project: Project, choices: Choices, request: Request) -> Survey:
    old, live = Inventory.read(project.store), Manifest.read(project.store)
    found = look(project, choices)
    if not (found.sources or old.shards or live.shards or request.forget):
        raise DocmillError("There is no source yet. Name one: docmill sync FOLDER")
    if not (old.shards or live.shards) and not any(listing.files for listing in found.listings.values()):
        for name, listing in found.listings.items():
            if listing.missing or listing.errors:
                reason = next(iter(listing.errors.values()), "it does not exist")
                raise DocmillError(f"The source {name} cannot be listed: {reason}.")
    seen = found.digest()
    if seen == old.seen and not any(request) and not live.counts()["unreachable"]:
        return Survey(old)

    from docmill.stages.changes import Changes

    before, lost = {}, {}
    for shard in old.shards if project.store.exists(NAME) else live.shards:
        try:
            before[shard] = old.entries(project.store, shard)
        except (KeyError, FileNotFoundError, DocmillError):
            lost[shard] = _as_published(project, live, shard)
    changes = Changes(project, found, dict(sorted((before | lost).items())), live, request)
    after = _placed(changes.kept, changes.new, project)
    # A delete that is held is looked at every time, as the limits for holding it may have changed.
    settled = not any(entry.recheck or entry.held for files in after.values() for entry in files)
    fresh = sum(entry.version == changes.version for files in after.values() for entry in files)
    noted = replace(old, seen=seen if settled else "", warnings=changes.warnings)
    return replace(revised(noted, before, after), renamed=changes.renamed, fresh=fresh)


def revised(old: Inventory, before: dict[str, list[Entry]], after: dict[str, list[Entry]]) -> Survey:
    """The inventory whose shards hold `after`. Only a shard whose files differ gets a new edition, and so a run."""
    shards, entries = {}, {}
    for shard, files in after.items():
        files.sort()
        if files == before.get(shard):
            shards[shard] = old.shards[shard]
        elif files:
            same = [(e.path, e.version) for e in files] == [(e.path, e.version) for e in before.get(shard, [])]
            token = os.urandom(8).hex()
            edition = old.shards[shard].edition if same else token
            shards[shard] = ShardListing(f"inventory/{shard}.{token}.parquet", edition, len(files))
            entries[shard] = files
    held = Counter(entry.source_name for files in after.values() for entry in files if entry.held)
    return Survey(replace(old, shards=shards, held=dict(held)), entries)


def _as_published(project: Project, live: Manifest, shard: str) -> list[Entry]:
    """Stands in for a listing that was lost, so that the shard's deletes are still seen, and held."""
    rows = []
    with suppress(KeyError, FileNotFoundError, DocmillError):
        rows = project.store.read_table(live.shards[shard].files["raw_files"]).to_pylist()
    return [
        Entry(r["source_name"], r["path"], r["source"], r["size"], 0, "", "", r["source_metadata"], r["version"])
        for r in rows
        if not r["skipped"]
    ]


def _placed(shards: dict[str, list[Entry]], new: list[Entry], project: Project) -> dict[str, list[Entry]]:
    """New files fill the last shard, so a night's additions touch few shards and a folder stays together."""
    most_files, most_bytes = project.config.sync.shard_files, project.config.sync.shard_mb * 2**20
    number = max((int(shard.rpartition("-")[2]) for shard in shards), default=0)
    last = shards.setdefault(_key(number), [])
    size = sum(entry.size for entry in last)
    for entry in new:
        if last and (len(last) >= most_files or size + entry.size > most_bytes):
            number, size = number + 1, 0
            last = shards[_key(number)] = []
        last.append(entry)
        size += entry.size
    return shards


def _key(number: int) -> str:
    return f"shard-{number:05}"
