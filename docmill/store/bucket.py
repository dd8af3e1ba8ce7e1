"""The state in a bucket. Keys and the endpoint come from the `AWS_*` variables, which LanceDB reads too."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO
from urllib.parse import urlsplit

from docmill.errors import DocmillError

BLOCK_BYTES = 2**20
"""Read ahead by this much. The default of s3fs would fetch a whole file for one of its columns."""


class Bucket:
    def __init__(self, url: str) -> None:
        from upath import UPath

        parts = urlsplit(url)
        if parts.scheme != "s3" or not parts.netloc or "@" in parts.netloc or parts.query:
            # The URL is not repeated, as it may hold a key.
            raise DocmillError(
                "docmill.toml: storage.url must be a folder or s3://bucket/prefix. "
                "Keys go in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and another server in AWS_ENDPOINT_URL."
            )
        if os.environ.get("AWS_ENDPOINT_URL", "").startswith("http://"):
            # LanceDB wants to be told twice that an endpoint has no TLS.
            os.environ.setdefault("AWS_ALLOW_HTTP", "true")
        self.url = url
        try:
            # Other machines write here too, so no listing may be remembered.
            self.root: Any = UPath(url, use_listings_cache=False)
            self._fs, self._top = self.root.fs, f"{parts.netloc}{parts.path}".rstrip("/")
        except ImportError:
            raise DocmillError(f"The state is in {url}, which needs: pip install 'docmill[s3]'") from None

    def exists(self, name: str) -> bool:
        with self._reaching(name) as path:
            return bool(self._fs.exists(path))

    def names(self, folder: str) -> list[str]:
        with self._reaching(folder) as path:
            found = (entry.removeprefix(path).strip("/") for entry in self._fs.ls(path))
            return [name for name in found if name]

    def sizes(self, folder: str) -> dict[str, int]:
        with self._reaching(folder) as path:
            found = self._fs.find(path, detail=True)
        return {key.removeprefix(f"{path}/"): info["size"] for key, info in found.items() if not key.endswith("/")}

    def remove(self, name: str) -> None:
        with self._reaching(name) as path:
            self._fs.rm(path, recursive=True)

    def read(self, name: str) -> bytes:
        with self._reaching(name) as path:
            return bytes(self._fs.cat_file(path))

    def write(self, name: str, data: bytes) -> None:
        try:
            with self._reaching(name) as path:
                self._fs.pipe_file(path, data)
        except FileNotFoundError:
            raise DocmillError(f"The bucket of {self.url} does not exist. Create it, or correct storage.url.") from None

    @contextmanager
    def open(self, name: str) -> Iterator[BinaryIO]:
        with self._reaching(name) as path, self._fs.open(path, "rb", block_size=BLOCK_BYTES) as file:
            yield file

    @contextmanager
    def _reaching(self, name: str) -> Iterator[str]:
        """A server that is away or refuses must stop the run, and never pass for a file that is missing or damaged."""
        from botocore.exceptions import BotoCoreError, ClientError

        try:
            yield f"{self._top}/{name}".rstrip("/")
        except FileNotFoundError:
            raise
        except (OSError, BotoCoreError, ClientError) as error:
            raise ConnectionError(
                f"Cannot reach {self.url}/{name}: {str(error).rstrip('.')}. Check the server and the AWS_* variables."
            ) from None
