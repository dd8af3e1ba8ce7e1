"""What a sync did, and the state that it left each file in."""

from dataclasses import dataclass, field
from typing import Literal

from docmill.records.base import Record

State = Literal["indexed", "out_of_date", "failed", "partly_read", "empty", "skipped", "held"]


@dataclass(frozen=True, slots=True)
class SyncReport(Record):
    added: int = 0
    changed: int = 0
    """Files whose content changed."""
    removed: int = 0
    unchanged: int = 0
    failed: int = 0
    """Files that are set aside, by this sync or an earlier one."""
    skipped: int = 0
    partly_read: int = 0
    held: int = 0
    """Deletes that wait for confirmation."""
    parsed: int = 0
    """Files really parsed."""
    embedded: int = 0
    """Texts really sent to the embedder."""
    chunks: int = 0
    """Rows now in the index."""
    unenriched: int = 0
    """Chunks that are searchable, but whose enrichment failed."""
    stages: dict[str, dict[str, int | float]] = field(default_factory=dict, repr=False)
    """What each stage that ran counted."""
    failures: dict[str, str] = field(default_factory=dict, repr=False)
    """Some of the failed files, with reasons. `status` has them all."""
    warnings: list[str] = field(default_factory=list, repr=False)
    stopped_at: str | None = None
    """The stage at which the sync stopped short of the index. The next one resumes."""
    run_ids: list[str] = field(default_factory=list, repr=False)
    started: str = field(default="", repr=False)
    seconds: float = 0.0

    @property
    def ok(self) -> bool:
        return not (self.failed or self.held or self.unenriched or self.warnings)


@dataclass(frozen=True, slots=True)
class FileStatus(Record):
    source: str
    state: State
    reason: str = ""
    chunks: int = 0
    unread_pages: tuple[int, ...] = ()
    unenriched: int = 0
    content_hash: str | None = None
    file_id: str = ""
