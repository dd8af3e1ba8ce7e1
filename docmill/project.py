"""A project folder: its config, its sources, its state, and the names of the files that they call for."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from docmill import config, enrichers
from docmill.errors import DocmillError
from docmill.hashing import digest
from docmill.readers.router import Router
from docmill.sources import Source
from docmill.sources.named import remembered
from docmill.store import history, index
from docmill.store.choices import Choices
from docmill.store.files import Store
from docmill.store.inventory import Inventory
from docmill.store.manifest import STAGES, Manifest


class Project:
    """The config is read once, so make a new one for each command or run."""

    def __init__(
        self, folder: str | os.PathLike[str], overrides: Mapping[str, Any] | None = None, file: Path | None = None
    ) -> None:
        """`file` is a config to use instead of the folder's own."""
        self.folder = Path(folder).resolve()
        if not self.folder.is_dir():
            raise DocmillError(f"The project folder {folder} does not exist.")
        self.home = self.folder / ".docmill"
        """What stays on this machine even when the state is in a bucket: the lock and Dagster's instance."""
        self.config = config.load(file or self.folder / config.FILE, overrides)
        url = self.config.storage.url or ".docmill"
        self.store = Store(url if "://" in url else os.path.realpath(self.folder / url))

    @cached_property
    def router(self) -> Router:
        return Router(self.config.readers, self.config.limits, self.config.llm)

    @cached_property
    def recipes(self) -> dict[str, dict[str, Any]]:
        """For each stage, all that decides its output apart from its input."""
        settings = self.config
        return {
            "raw_files": {"version": "1", "file_mb": settings.limits.file_mb},
            "parsed_documents": {"readers": self.router.recipe(), "limits": settings.limits.effective()},
            "chunks": {"chunker": settings.chunker.recipe(), "tokenizer": settings.embedder.ruler_recipe()},
            "enriched_chunks": {
                "formatter": settings.formatter.recipe(),
                "enrichers": enrichers.recipes(settings.enrichers, settings.llm),
            },
            "vector_rows": {"embedder": settings.embedder.recipe(), "sparse": settings.storage.sparse},
        }

    @cached_property
    def versions(self) -> dict[str, str]:
        """Each stage's recipe as a hash."""
        return {stage: digest(recipe) for stage, recipe in self.recipes.items()}

    def check(self) -> None:
        """Refuses options that do not fit each other. It loads the tokenizer, so only a sync with work to do asks."""
        enrichers.check(self.config.enrichers, self.config.llm)
        if self.router.visions:
            self.router.vision_llm()
        self.config.chunker.check(self.config.embedder.ruler())

    def sources(self, choices: Choices | None = None) -> list[Source]:
        sources = [source.placed(self.folder) for source in self.config.sources]
        names = [source.name for source in sources]
        if twice := [name for name in names if names.count(name) > 1]:
            raise DocmillError(f'{config.FILE}: two sources are called "{twice[0]}". Give one of them a `name`.')
        # The config wins over a source that was first named on the command line and then given options there.
        places = {(source.path, source.urls) for source in sources}
        for memo in (choices or Choices.read(self.store)).sources:
            source = remembered(memo, self.folder)
            if (source.path, source.urls) in places:
                continue
            if source.name in names:
                raise DocmillError(
                    f'Two sources are called "{source.name}": one in {config.FILE}, and {memo["path"]} from an earlier '
                    f"sync. Give the first another `name`, or drop the second with: docmill sync --forget {source.name}"
                )
            sources.append(source)
        return sources

    def files(self, inventory: Inventory, shard: str) -> dict[str, str]:
        """Each stage's file for the shard. A name follows from the inputs, so a file that exists is up to date."""
        names, version = {}, inventory.shards[shard].edition
        for stage in STAGES:
            version = digest(version, self.versions[stage])
            names[stage] = f"{stage}/{shard}.{version[:16]}.parquet"
        return names

    def unbuilt(self, inventory: Inventory, until: str = STAGES[-1]) -> list[str]:
        """The shards that need a run."""
        stages = STAGES[: STAGES.index(until) + 1]
        present = {name for stage in stages for name in self.store.names(stage)}
        wanted = ((shard, self.files(inventory, shard)) for shard in inventory.shards)
        return [shard for shard, files in wanted if not present.issuperset(files[stage] for stage in stages)]

    def is_published(self, inventory: Inventory, manifest: Manifest) -> bool:
        wanted = {shard: self.files(inventory, shard) for shard in inventory.shards}
        return manifest.complete and wanted == {key: shard.files for key, shard in manifest.shards.items()}

    def is_settled(self, inventory: Inventory, live: Manifest) -> bool:
        """Whether a sync has nothing left to do. It reads no Parquet and opens no table."""
        table = live.table
        return (
            self.is_published(inventory, live)
            and history.is_recorded(self.store, live)
            and not self.unbuilt(inventory)
            and (
                not table or (table.layout, index.condition(self.store, table)) == (index.layout(self.recipes), "whole")
            )
        )

    def current_files(self, stage: str) -> list[str]:
        """The stage's newest file of each shard: the live one, or one that a stopped sync has not yet published."""
        inventory, live = Inventory.read(self.store), Manifest.read(self.store)
        if Choices.read(self.store).paused:
            return live.files(stage)
        present = set(self.store.names(stage))
        newest = {key: shard.files[stage] for key, shard in live.shards.items()}
        newest |= {key: name for key in inventory.shards if (name := self.files(inventory, key)[stage]) in present}
        return [name for name in newest.values() if name in present]

    @contextmanager
    def locked(self, waiting: Callable[[], object] = lambda: None) -> Iterator[None]:
        """Held by whoever changes the inventory or the index. The system frees it when its holder dies."""
        from filelock import FileLock, Timeout

        try:
            self.home.mkdir(exist_ok=True)
            if not (self.home / ".gitignore").exists():
                (self.home / ".gitignore").write_text("*\n")
            lock = FileLock(self.home / "lock", is_singleton=True)
            try:
                lock.acquire(blocking=False)
            except Timeout:
                waiting()
                lock.acquire()
        except OSError as error:
            raise DocmillError(f"Cannot write {self.home}: {error.strerror}.") from None
        try:
            yield
        finally:
            lock.release()
