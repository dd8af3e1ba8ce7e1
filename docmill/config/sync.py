"""The `[sync]` and `[storage]` tables."""

from pydantic import Field

from docmill.component import Options


class Sync(Options):
    """How a sync runs. None of these redoes any work."""

    workers: int | None = Field(default=None, gt=0)
    """Parsing processes. By default, one a core."""
    shard_files: int = Field(default=2000, gt=0)
    """Files in a partition."""
    shard_mb: float = Field(default=64, gt=0)
    """Source megabytes in a partition. Memory follows this, not the size of the corpus."""
    hold_files: int = Field(default=5, ge=0)
    """A delete of up to this many files is never held, unless it empties the source."""
    hold_share: float = Field(default=0.3, ge=0, le=1)
    """A larger delete is held for confirmation when it is more than this share of its source."""
    history: int = Field(default=10, ge=0)
    """Earlier states that `rollback` can return to."""
    poll_seconds: float = Field(default=60, gt=0)
    """How often `sync --watch` lists the sources, for those that send no events: buckets, URLs, network drives."""


class Storage(Options):
    """Where the state is kept, and what is in it."""

    url: str | None = None
    """A folder or `s3://bucket/prefix` for Parquet, caches and LanceDB. By default, `.docmill`."""
    sparse: bool = False
    """Store term frequencies in `vector_rows`, for stores that do BM25 with sparse vectors."""
