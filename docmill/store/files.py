"""The state folder, on this machine or in a bucket. A file in it is whole or absent, never half written."""

import io
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from docmill.errors import DocmillError
from docmill.store.bucket import Bucket

if TYPE_CHECKING:
    import pyarrow as pa
    import pyarrow.parquet as pq

FORMAT = 1
ROW_GROUP = 2048
"""Rows that are read together; it bounds the cost of fetching one cached row."""


class Store:
    def __init__(self, location: str) -> None:
        self.location = location.rstrip("/")
        self.is_local = "://" not in location
        self._bucket = None if self.is_local else Bucket(self.location)
        self.root: Path = self._bucket.root if self._bucket else Path(location)
        found = (self.read_json("format.json") or {}).get("format")
        self._marked = found is not None
        if found is not None and found > FORMAT:
            raise DocmillError(
                f"{location} has format {found}, from a newer docmill; this one reads format {FORMAT}. Upgrade docmill."
            )

    def url(self, name: str) -> str:
        return f"{self.location}/{name}"

    def exists(self, name: str) -> bool:
        return self._bucket.exists(name) if self._bucket else (self.root / name).exists()

    def names(self, folder: str) -> list[str]:
        """What lies directly in `folder`, each as a name that the other methods take."""
        try:
            found = self._bucket.names(folder) if self._bucket else os.listdir(self.root / folder)
            return sorted(f"{folder}/{name}" for name in found)
        except FileNotFoundError:
            return []

    def sizes(self, folder: str) -> dict[str, int]:
        """Every file below `folder`, by its path from there."""
        if self._bucket:
            return self._bucket.sizes(folder)
        top = self.root / folder
        return {p.relative_to(top).as_posix(): p.stat().st_size for p in top.rglob("*") if p.is_file()}

    def remove(self, name: str) -> None:
        """Removes a file or a folder, if it is there."""
        path = self.root / name
        with suppress(FileNotFoundError):
            if self._bucket:
                self._bucket.remove(name)
            elif path.is_dir():
                import shutil

                shutil.rmtree(path)
            else:
                path.unlink()

    def read_json(self, name: str) -> Any:
        """None where there is no such file."""
        try:
            return json.loads(self._bucket.read(name) if self._bucket else (self.root / name).read_bytes())
        except FileNotFoundError:
            return None
        except ValueError as error:
            raise DocmillError(f"{self.url(name)} is damaged ({error}). Delete it and sync again.") from None

    def write_json(self, name: str, value: Any) -> None:
        with self._writing(name) as file:
            file.write(json.dumps(value).encode())

    @contextmanager
    def parquet(self, name: str) -> Iterator["pq.ParquetFile"]:
        import pyarrow as pa
        import pyarrow.parquet as pq

        with self._bucket.open(name) if self._bucket else pa.OSFile(os.fspath(self.root / name)) as file:
            try:
                yield pq.ParquetFile(file, arrow_extensions_enabled=True, page_checksum_verification=True)
            except (pa.ArrowInvalid, OSError) as error:
                # Arrow's own complaints are plain OSErrors with no number; the rest come from the disk or the bucket.
                if isinstance(error, OSError) and (error.errno or type(error) is not OSError):
                    raise
                raise DocmillError(f"{self.url(name)} is damaged. Run: docmill verify --repair") from error

    def read_table(self, name: str, columns: Sequence[str] | None = None) -> "pa.Table":
        with self.parquet(name) as file:
            return file.read(columns).replace_schema_metadata()

    def read_notes(self, name: str) -> dict[str, Any]:
        """What `write_table` was told about the file, from its footer."""
        with self.parquet(name) as file:
            notes: dict[str, Any] = json.loads(file.metadata.metadata[b"docmill"])
        return notes

    def write_table(self, name: str, table: "pa.Table", notes: Mapping[str, Any] | None = None) -> None:
        import pyarrow.parquet as pq

        settings = {
            "compression": "zstd",
            "use_dictionary": False,
            "write_statistics": False,
            "write_page_checksum": True,
        }
        with self._writing(name) as file, pq.ParquetWriter(file, table.schema, **settings) as writer:
            writer.write_table(table, ROW_GROUP)
            writer.add_key_value_metadata({"docmill": json.dumps({"format": FORMAT, **(notes or {})})})

    @contextmanager
    def _writing(self, name: str) -> Iterator[BinaryIO]:
        if not self._marked:
            self._marked = True
            self.write_json("format.json", {"format": FORMAT})
        if self._bucket:
            # An upload is atomic, but closing a half-written remote file would commit it.
            yield (buffer := io.BytesIO())
            self._bucket.write(name, buffer.getvalue())
            return
        path = self.root / name
        # A rename is atomic only within one file system, so the draft sits beside its target.
        draft = path.with_name(f"{path.name}.{os.urandom(4).hex()}.tmp")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with draft.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        except OSError as error:
            reason = error.strerror or error
            raise DocmillError(f"Cannot write {path}: {reason}. Nothing is lost; the next sync resumes.") from error
        finally:
            draft.unlink(missing_ok=True)
