"""What the stages of one sync or one Dagster run share: the project, the workers, the caches and the counts."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Self

from docmill.project import Project
from docmill.sources import Source
from docmill.stages.inventory import Survey, survey
from docmill.stages.listing import Request
from docmill.store.choices import Choices
from docmill.store.inventory import Entry

if TYPE_CHECKING:
    from docmill.llm.client import Client
    from docmill.readers.pool import Pool
    from docmill.stages.ahead import Ahead
    from docmill.store.cache import Cache

Progress = Callable[[str, int, int], None]
"""Called with a stage's name, how many more items are done, and how many more there are to do.

Two stages can be at work at once, each calling it from its own thread.
"""


class Pipeline:
    def __init__(self, project: Project, progress: Progress | None = None, dry: bool = False) -> None:
        """A `dry` one, for `plan`, saves nothing."""
        self.project = project
        self.progress: Progress = progress or (lambda stage, done, more: None)
        self.dry = dry
        self.budget_share = 1.0
        """The part of the LLM budget that this run may spend, where a sync is spread over several."""
        self.survey: Survey | None = None
        """A look at the sources that was just taken, so that `inventory` need not list them again."""
        self.counts: dict[str, Counter[str]] = defaultdict(Counter)
        """By stage, summed over shards."""
        self.downloads: dict[Entry, bytes] = {}
        """One shard's remote files, so that hashing and parsing fetch each once."""
        self.ahead: Ahead | None = None
        """Set while this process runs a whole sync, and so knows which shard comes next."""
        self.stopping = False
        """Tells a stage on another thread to give up."""
        self.run_ids: list[str] = []
        self.warnings: list[str] = []
        """What the user has to know of, although the sync went on."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release_workers()

    def renewed(self, project: Project) -> "Pipeline":
        """For the next sync of a long-lived process: new counts and budget, but the workers that are already up."""
        pipeline = Pipeline(project, self.progress)
        if project is self.project and "pool" in self.__dict__:
            pipeline.pool = self.__dict__.pop("pool")
        self.release_workers()
        return pipeline

    def release_workers(self) -> None:
        if pool := self.__dict__.pop("pool", None):
            pool.close()

    def take_inventory(self) -> Survey:
        with self.project.locked():
            taken = self.survey or survey(self.project, Choices.read(self.project.store), Request())
            self.survey = None
            taken.save(self.project)
        return taken

    @contextmanager
    def counted(self, stage: str) -> Iterator[Counter[str]]:
        """Counts for one piece of a stage's work. They are added to the totals, with its time, however it ends."""
        counts, started = Counter[str](), time.monotonic()
        try:
            yield counts
        finally:
            counts["seconds"] = round(time.monotonic() - started, 3)  # type: ignore[assignment]
            self.counts[stage].update(counts)

    @cached_property
    def sources(self) -> dict[str, Source]:
        return {source.name: source for source in self.project.sources()}

    @cached_property
    def pool(self) -> "Pool":
        from docmill.readers.pool import Pool

        return Pool(self.project.router, self.project.config.sync.workers)

    @cached_property
    def llm(self) -> "Client | None":
        """One client for the whole sync, so that its limits and its budget hold across shards."""
        from docmill.llm.client import Client

        options = self.project.config.llm
        return Client(options, self.project.store, dry=self.dry, share=self.budget_share) if options else None

    @cached_property
    def caches(self) -> dict[str, "Cache"]:
        from docmill.store.cache import Cache
        from docmill.store.schemas import PARSE, VECTOR

        schemas = {"parsed_documents": PARSE, "vector_rows": VECTOR}
        return {stage: Cache(self.project.store, stage, schema, self.dry) for stage, schema in schemas.items()}
