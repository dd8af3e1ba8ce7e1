"""A Postgres table with a pgvector column."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from pydantic import Field, field_validator

from docmill.errors import DocmillError
from docmill.writers.base import Row, Stamp, Writer

if TYPE_CHECKING:
    from psycopg import Connection

MARK = "Kept by docmill"
"""The table's comment starts with it. A table without it is someone else's."""
_COLUMNS = {
    "id": "text",
    "file_id": "text",
    "fingerprint": "text",
    "source": "text",
    "text": "text",
    "start": "bigint",
    "end": "bigint",
    "page": "integer",
    "page_end": "integer",
    "headings": "text[]",
    "place": "text",
    "metadata": "jsonb",
    "vector": "vector",
}
_ESCAPED_NUL = re.compile(r"(\\\\)|\\u0000")


class PgvectorWriter(Writer):
    """A table in Postgres, which it creates. It needs the `pgvector` extra."""

    # Part of the fingerprint: it alone tells two databases' writers apart, of which one may be behind.
    url_env: str = "DOCMILL_PGVECTOR_URL"
    """The environment variable that holds the connection string, such as `postgresql://user:password@host/db`."""
    table: str = Field(default="docmill_chunks", pattern=r"^([a-z_][a-z0-9_]{0,62}\.)?[a-z_][a-z0-9_]{0,62}$")
    """`name` or `schema.name`, in lower case. A table that docmill did not create is refused."""

    @field_validator("url_env")
    @classmethod
    def _is_a_name(cls, name: str) -> str:
        if not name.isidentifier():
            raise ValueError("must be the name of an environment variable, never the connection string itself")
        return name

    def stored(self) -> dict[Stamp, int]:
        with self._transaction() as db:
            query = f"SELECT file_id, fingerprint, count(*) FROM {self._quoted} GROUP BY 1, 2"
            return {(row[0], row[1]): row[2] for row in db.execute(query)} if self._exists(db) else {}

    def count(self) -> int:
        with self._transaction() as db:
            return int(_value(db, f"SELECT count(*) FROM {self._quoted}")) if self._exists(db) else 0

    def write(self, file_ids: list[str], rows: list[Row]) -> None:
        self.rewrite(file_ids, [rows])

    def rewrite(self, file_ids: list[str], batches: Iterable[list[Row]]) -> None:
        with self._transaction() as db:
            if self._exists(db):
                db.execute(f"DELETE FROM {self._quoted} WHERE file_id = ANY(%s)", [file_ids])
            for rows in filter(None, batches):
                self._fit(db, len(rows[0]["vector"]))
                self._copy(db, rows)

    @property
    def _quoted(self) -> str:
        # The option's pattern admits no quote.
        return ".".join(f'"{part}"' for part in self.table.split("."))

    def _exists(self, db: "Connection[Any]") -> bool:
        if _value(db, "SELECT to_regclass(%s)", self._quoted) is None:
            return False
        if not (_value(db, "SELECT obj_description(%s::regclass, 'pg_class')", self._quoted) or "").startswith(MARK):
            raise DocmillError(f"The table {self.table} was not made by docmill, and is left as it is. Name another.")
        return True

    def _fit(self, db: "Connection[Any]", size: int) -> None:
        """Creates the table, or alters an emptied one, so that indexes and grants that the user added stay."""
        table = self._quoted
        if not self._exists(db):
            columns = ", ".join(f'"{name}" {kind}' for name, kind in _COLUMNS.items())
            db.execute("CREATE EXTENSION IF NOT EXISTS vector")
            db.execute(f"CREATE TABLE {table} ({columns}, PRIMARY KEY (id))")
            db.execute(f"CREATE INDEX ON {table} (file_id)")
            db.execute(f"COMMENT ON TABLE {table} IS '{MARK}, which finds it by these words.'")
        found = "SELECT atttypmod FROM pg_attribute WHERE attrelid = %s::regclass AND attname = 'vector'"
        if _value(db, found, table) != size:
            db.execute(f"ALTER TABLE {table} ALTER COLUMN vector TYPE vector({size})")

    def _copy(self, db: "Connection[Any]", rows: list[Row]) -> None:
        from pgvector.psycopg import register_vector
        from psycopg.types.json import set_json_dumps

        register_vector(db)
        set_json_dumps(_jsonb, db)
        names = ", ".join(f'"{name}"' for name in _COLUMNS)
        with db.cursor().copy(f"COPY {self._quoted} ({names}) FROM STDIN (FORMAT BINARY)") as copy:
            copy.set_types(list(_COLUMNS.values()))
            for row in rows:
                copy.write_row([row[name] for name in _COLUMNS])

    @contextmanager
    def _transaction(self) -> Iterator["Connection[Any]"]:
        from importlib.util import find_spec

        if not (find_spec("psycopg") and find_spec("pgvector")):
            raise DocmillError("Its client is not installed. Run: pip install 'docmill[pgvector]'")
        import psycopg

        with psycopg.connect(**{"connect_timeout": 10, "client_encoding": "UTF8", **self._settings()}) as db:
            yield db

    def _settings(self) -> dict[str, Any]:
        from psycopg import Error, conninfo

        if not (url := os.environ.get(self.url_env)):
            raise DocmillError(f"Set the environment variable {self.url_env} to the database's connection string.")
        try:
            settings = conninfo.conninfo_to_dict(url)
        except (Error, ValueError):
            settings = {}
        # libpq's messages quote what it misread, which is the password when that holds a bare @ or /.
        if not settings or any("@" in str(settings.get(part, "")) for part in ("host", "port", "dbname")):
            raise DocmillError(
                f"{self.url_env} is not a connection string such as postgresql://user:password@host/db. "
                "Percent-encode the password's special characters."
            )
        return settings


def _value(db: "Connection[Any]", query: str, *parameters: object) -> Any:
    return db.execute(query, parameters).fetchall()[0][0]


def _jsonb(value: object) -> str:
    """jsonb cannot hold a NUL, and one in one file's metadata would hold up every other file."""
    return _ESCAPED_NUL.sub(lambda found: found[1] or "\ufffd", json.dumps(value))
