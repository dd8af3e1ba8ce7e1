"""The `[schedule]` and `[dagster]` tables."""

from pydantic import Field, field_validator

from docmill.component import Options


class Schedule(Options):
    """When Dagster's daemon syncs, as it does while `docmill ui` runs. With none of these it starts no sync."""

    cron: str | None = None
    """Sync at these times, such as `"0 2 * * *"` for every night at two."""
    timezone: str = "UTC"
    """The time zone of `cron`, such as `"Europe/Berlin"`."""
    every_seconds: int | None = Field(default=None, gt=0)
    """List the sources this often, and sync what has changed."""

    @field_validator("cron")
    @classmethod
    def _has_five_fields(cls, cron: str | None) -> str | None:
        if cron is not None and len(cron.split()) != (1 if cron.startswith("@") else 5):
            raise ValueError(
                f'{cron!r} does not have the five fields minute, hour, day, month and weekday: "0 2 * * *"'
            )
        return cron

    @field_validator("timezone")
    @classmethod
    def _is_known(cls, name: str) -> str:
        from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

        try:
            ZoneInfo(name)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError(f'there is no time zone {name!r}. Use a name such as "Europe/Berlin"') from None
        return name


class Dagster(Options):
    """The instance, and what its checks accept. None of these redoes any work."""

    home: str | None = None
    """A `DAGSTER_HOME` of your own, for `sync` and `ui` to use instead of `.docmill/dagster`. It is never pruned."""
    keep_runs: int | None = Field(default=None, ge=0)
    """Successful runs, and as many failed ones, that `.docmill/dagster` keeps besides each partition's latest.
    By default one for every 200 chunks in the index, from 4 to 100, so that they never outweigh it."""
    previews: bool = True
    """Show each partition's first rows in the UI. Switch it off where the UI's users may not read the documents."""
    retries: int = Field(default=2, ge=0)
    """How often the daemon repeats a failed run within one sync. The next sync tries again in any case."""
    lost_seconds: int = Field(default=60, ge=5)
    """A run that gives no sign of life for this long is marked as failed, and so repeated."""
    failure_rate: float = Field(default=0.01, ge=0, le=1)
    """The `failure_rate` check passes while at most this share of the files has failed."""
    unread_pages: int = Field(default=0, ge=0)
    """The `unread_pages` check passes while at most this many pages could not be read."""
    fresh_hours: float = Field(default=48, gt=0)
    """The `freshness` check passes while a whole sync, even one with nothing to do, started within this time."""
