"""The one facade. The command line and the MCP server only call it and print.

Each method imports what it needs, since most calls need neither Dagster nor LanceDB and both are slow to import.
"""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Unpack

from docmill.config import FILE
from docmill.errors import BudgetReached, DocmillError
from docmill.project import Project
from docmill.records import Hit, Parsed, SyncReport
from docmill.stages import sync, write
from docmill.stages.inventory import Survey, survey
from docmill.stages.listing import Request
from docmill.stages.pipeline import Pipeline, Progress
from docmill.store.choices import Choices
from docmill.store.manifest import STAGES, Manifest

if TYPE_CHECKING:
    from threading import Event

    import pyarrow.dataset as ds

    from docmill.query.answer import Answer, AnswerStream, AskOptions
    from docmill.query.documents import IndexedFile
    from docmill.query.evaluate import EvalOptions, Evaluation
    from docmill.query.export import ExportOptions
    from docmill.query.filters import FilterOptions
    from docmill.query.lineage import Lineage
    from docmill.query.plan import Plan
    from docmill.query.search import Mode, SearchOptions
    from docmill.query.status import Status
    from docmill.query.verify import Verification
    from docmill.stages.purge import Purge
    from docmill.stages.rollback import State

Place = str | os.PathLike[str]


class Corpus:
    """A project folder. Keyword arguments replace tables of its `docmill.toml`, as dicts or components."""

    def __init__(self, folder: Place = ".", **config: Any) -> None:
        self.folder = Path(folder).resolve()
        self._config = config
        self._loaded: tuple[bytes, Project] | None = None

    def __repr__(self) -> str:
        return f"Corpus({str(self.folder)!r})"

    @property
    def project(self) -> Project:
        """Loaded again whenever the config has changed, so that a long-lived `Corpus` follows it."""
        file = self.folder / FILE
        text = file.read_bytes() if file.is_file() else b""
        if not self._loaded or self._loaded[0] != text:
            self._loaded = text, Project(self.folder, self._config)
        return self._loaded[1]

    def sync(
        self,
        *sources: Place,
        until: str = "search_index",
        confirm_deletes: bool = False,
        retry: bool = False,
        forget: Sequence[str] = (),
        scheduled: bool = False,
        progress: Progress | None = None,
        waiting: Callable[[], object] = lambda: None,
    ) -> SyncReport:
        """Brings the index up to date. Sources given once are remembered.

        A `scheduled` sync does nothing after a rollback; any other resumes syncing. `waiting` is called if another
        sync is running, before this one waits for it.
        """
        if until not in sync.ASSETS:
            raise DocmillError(f"There is no stage {until!r}. There are: {', '.join(sync.ASSETS)}.")
        self.folder.mkdir(parents=True, exist_ok=True)
        project = Project(self.folder, self._config)
        with project.locked(waiting), Pipeline(project, progress) as pipeline:
            choices = sync.choose(project, sources, forget, scheduled)
            return self._sync(pipeline, replace(choices, paused=False), Request(confirm_deletes, retry, forget), until)

    def _sync(self, pipeline: Pipeline, choices: Choices, request: Request, until: str = "search_index") -> SyncReport:
        project, started = pipeline.project, time.time()
        pipeline.survey = survey(project, choices, request)
        inventory = pipeline.survey.inventory
        settled = project.is_settled(inventory, Manifest.read(project.store))
        if not settled:
            project.check()
        if choices != Choices.read(project.store):
            choices.write(project.store)
        if settled and not write.is_behind(project):
            pipeline.take_inventory()
            return sync.report(pipeline, started)

        stages = STAGES[: sync.ASSETS.index(until)]
        if "parsed_documents" in stages:
            pipeline.pool.start(pipeline.survey.fresh)
        from docmill.stages.ahead import Ahead

        # Saved now, since the first shard is begun while Dagster is imported.
        pipeline.survey = Survey(pipeline.take_inventory().inventory)
        try:
            with Ahead(pipeline, project.unbuilt(inventory, stages[-1]) if stages else [], stages) as ahead:
                from etl_assets import runs

                runs.sync(pipeline, inventory, ahead.run_ids, until)
        except BudgetReached as stop:
            pipeline.warnings.append(str(stop))
            if until == "search_index":
                runs.sync(pipeline, inventory, {})
            return sync.report(pipeline, started, stop.stage)
        return sync.report(pipeline, started, None if until == "search_index" else until)

    def watch(self, *sources: Place, stop: "Event | None" = None) -> Iterator[SyncReport | Exception]:
        """Syncs whenever a source changes, until `stop` is set. Yields each report or error that has news."""
        from threading import Event

        from docmill.stages.watch import cues

        project = self.project
        with project.locked():
            choices = sync.choose(project, sources)
            if not project.sources(choices):
                raise DocmillError("There is no source yet. Name one: docmill sync FOLDER --watch")
            choices.write(project.store)
        pipeline, said = Pipeline(project), None
        try:
            for _ in cues(lambda: self.project, stop or Event()):
                outcome: SyncReport | Exception
                try:
                    pipeline = pipeline.renewed(self.project)
                    with pipeline.project.locked():
                        outcome = self._sync(pipeline, sync.choose(pipeline.project, scheduled=True), Request())
                except (DocmillError, OSError) as error:
                    outcome = error
                news = str(outcome) if isinstance(outcome, Exception) else (outcome.held, outcome.warnings)
                if news != said or pipeline.run_ids:
                    yield outcome
                said, pipeline.run_ids = news, []
        finally:
            pipeline.release_workers()

    def plan(self, *sources: Place, confirm_deletes: bool = False, retry: bool = False) -> "Plan":
        """What a sync would do, why, and what it would cost. Changes nothing."""
        from docmill.query.plan import plan

        return plan(self.project, sync.choose(self.project, sources), Request(confirm_deletes, retry))

    def lineage(self, name: Place) -> "Lineage":
        """A file's or a chunk's way through the stages, or why the file is not in the index."""
        from docmill.query.lineage import lineage

        return lineage(self.project, os.fspath(name))

    def verify(self, repair: bool = False) -> "Verification":
        """Compares the sources, the Parquet files and the index. A repair is a sync that trusts none of the faulty."""
        from docmill.query.verify import verify
        from docmill.stages.rollback import mend

        project = self.project
        with project.locked(), Pipeline(project) as pipeline:
            choices = Choices.read(project.store)
            found, differing = verify(project, clear=repair)
            if found.ok or not repair:
                return found
            if choices.paused:
                mend(project)
            else:
                self._sync(pipeline, choices, Request(reread=differing))
            write.write(pipeline)
            left, _ = verify(project)
            return replace(left, repaired=sorted(set(found.faults) - set(left.faults)))

    def history(self) -> list["State"]:
        """The kept states of the index, oldest first."""
        from docmill.stages.rollback import states

        return states(self.project)

    def rollback(self, number: int | None = None) -> "State":
        """Returns the index to an earlier state. Scheduled syncs then wait until `sync` is called."""
        from docmill.stages.rollback import roll_back

        with self.project.locked(), Pipeline(self.project) as pipeline:
            state = roll_back(pipeline.project, number)
            write.write(pipeline)
        return state

    def purge(self, path: Place) -> "Purge":
        """Erases a file or a folder from all that is stored, and keeps it out of later syncs."""
        from docmill.query.find import to_purge
        from docmill.stages.purge import purge
        from etl_assets.instance import forget

        with self.project.locked(), Pipeline(self.project) as pipeline:
            names = to_purge(pipeline.project, os.fspath(path))
            result = purge(pipeline.project, names)
            left = forget(pipeline.project, [*names, *result.erased])
            write.write(pipeline)
        return replace(result, warnings=left)

    def unpurge(self, path: Place) -> str:
        """Lets syncs index a purged file or folder again. Returns its name."""
        from docmill.query.find import among

        project = self.project
        with project.locked():
            choices = Choices.read(project.store)
            if not (name := among(project, os.fspath(path), choices.purged)):
                raise DocmillError(f"{path} is not purged. These are: {', '.join(choices.purged) or 'none'}.")
            choices.admitting(name).write(project.store)
        return name

    def search(self, query: str, k: int = 10, mode: "Mode" = "hybrid", **options: "Unpack[SearchOptions]") -> list[Hit]:
        """The best `k` chunks, each with its place."""
        from docmill.query.search import search

        return search(self.project, query, k, mode, **options)

    def ask(self, question: str, **options: "Unpack[AskOptions]") -> "Answer":
        """A cited answer from the LLM or, with none configured, the best passages' best spans."""
        from docmill.query.answer import ask

        return ask(self.project, question, **options)

    def ask_stream(self, question: str, **options: "Unpack[AskOptions]") -> "AnswerStream":
        """The same answer as it is written."""
        from docmill.query.answer import ask_stream

        return ask_stream(self.project, question, **options)

    def eval(self, queries: Place, against: Place | None = None, **options: "Unpack[EvalOptions]") -> "Evaluation":
        """Retrieval quality. `against` is a second config, which is built beside the live one from the same parses."""
        from docmill.query.evaluate import evaluate

        if against is None:
            return evaluate(self.project, Path(queries), None, **options)
        if not Path(against).is_file():
            raise DocmillError(f"{against} does not exist. Name a second config file.")
        from etl_assets import runs

        other = Project(self.folder, {"storage": self.project.config.storage}, Path(against).resolve())
        other.check()
        with other.locked(), Pipeline(other) as pipeline:
            pipeline.sources = {source.name: source for source in self.project.sources()}
            runs.trial(pipeline)
            return evaluate(self.project, Path(queries), other, **options)

    def documents(self, **options: "Unpack[FilterOptions]") -> Iterator["IndexedFile"]:
        """The files that are in the index."""
        from docmill.query.documents import documents

        return documents(self.project, **options)

    def read(self, source: str) -> Parsed:
        """An indexed file's parsed text, of which hits are spans."""
        from docmill.query.documents import read

        return read(self.project, source)

    def lineage_html(self, source: str) -> str:
        """One self-contained page that shows a file beside its chunks."""
        from docmill.query.viewer import page

        return page(self.project, source)

    def status(self) -> "Status":
        """The account of every file."""
        from docmill.query.status import status

        return status(self.project)

    def chunks(self, **options: "Unpack[FilterOptions]") -> Iterator[dict[str, Any]]:
        """Every chunk in the index, with the fields of a hit."""
        from docmill.query.export import rows

        return rows(self.project, **options)

    def export(self, out: Place | BinaryIO, format: str = "jsonl", **options: "Unpack[ExportOptions]") -> int:
        """Writes every chunk to a file, in bounded memory. Returns how many."""
        from docmill.query.export import export

        return export(self.project, out, format, **options)

    def dataset(self, stage: str) -> "ds.Dataset":
        """A stage's current Parquet files, for DuckDB, pandas or Polars."""
        from docmill.query.export import dataset

        return dataset(self.project, stage)

    def fetch(self) -> list[str]:
        """Downloads the models and vocabularies that the config needs, and says what they are."""
        from docmill.query.fetch import fetch

        return fetch(self.project)

    def init(self) -> Path:
        """Writes a commented `docmill.toml`."""
        from importlib.resources import files

        self.folder.mkdir(parents=True, exist_ok=True)
        target = self.folder / FILE
        if target.exists():
            raise DocmillError(f"{target} exists already, and is left as it is.")
        target.write_bytes((files("docmill") / "template.toml").read_bytes())
        return target

    def ui(self, port: int = 3000) -> int:
        """Serves the Dagster UI and daemon on loopback until it is interrupted. Returns their exit status."""
        from etl_assets.ui import serve

        return serve(self.project, port)
