"""Lists and opens buckets and web pages. Errors are cleaned here, since they can quote a secret."""

import io
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import datetime
from typing import Any, BinaryIO
from urllib.parse import unquote, urlsplit

from docmill.errors import DocmillError, without_secrets
from docmill.hashing import digest
from docmill.sources.listing import Listed, Listing, ignored

_TIMES = ("LastModified", "last_modified", "mtime", "updated")
_TAGS = ("ETag", "etag", "generation", "md5Hash", "Last-Modified")


def url_path(url: str) -> str:
    """The path that a URL is indexed under. A query can hold a token, so only its hash is kept."""
    parts = urlsplit(url)
    folder = f"{digest(parts.query)[:8]}/" if parts.query else ""
    host = parts.netloc.rpartition("@")[2]
    return f"{host}/{folder}{unquote(parts.path).lstrip('/')}"


class Remote:
    def __init__(self, options: dict[str, Any], secrets: dict[str, str]) -> None:
        self._options = {**options, **secrets}
        self._secrets = list(secrets.values())

    def walk(self, url: str, wanted: Callable[[str], bool]) -> Listing:
        try:
            with self._reached(url) as (fs, root):
                found = fs.find(root, detail=True)
        except FileNotFoundError:
            return Listing(missing=True)
        except OSError as error:
            return Listing(errors={"": str(error)})
        files = (
            _listed(name.removeprefix(root).lstrip("/") or name.rpartition("/")[2], info)
            for name, info in found.items()
            if not name.endswith("/")
        )
        return Listing([f for f in files if wanted(f.path) and not any(map(ignored, f.path.split("/")))])

    def look_up(self, urls: dict[str, str]) -> Listing:
        listing = Listing()

        def ask(path: str) -> None:
            try:
                with self._reached(urls[path]) as (fs, name):
                    listing.files.append(_listed(path, fs.info(name)))
            except OSError as error:
                # fsspec calls any refusal "not found", so the page is kept until it is taken off the list.
                listing.errors[path] = str(error)

        with ThreadPoolExecutor(8) as threads:
            list(threads.map(ask, urls))
        return listing

    def download(self, url: str, path: str | None = None) -> BinaryIO:
        with self._reached(url) as (fs, root):
            name = f"{root.rstrip('/')}/{path}" if path else root
            try:
                return io.BytesIO(fs.cat_file(name))
            except FileNotFoundError:
                if path and root.endswith("/" + path) and fs.isfile(root):
                    return io.BytesIO(fs.cat_file(root))
                raise

    @contextmanager
    def _reached(self, url: str) -> Iterator[tuple[Any, str]]:
        from fsspec.core import url_to_fs

        try:
            fs, root = url_to_fs(url, use_listings_cache=False, **self._options)
        except (ImportError, ValueError) as error:
            hint = " Run: pip install 'docmill[s3]'" if url.startswith("s3") else ""
            raise DocmillError(without_secrets(f"Cannot open {url}: {error}.{hint}", self._secrets)) from None
        try:
            yield fs, root
        except Exception as error:
            kind = FileNotFoundError if isinstance(error, FileNotFoundError) else OSError
            cause = error.__cause__ or error
            raise kind(without_secrets(f"{type(cause).__name__}: {cause}", self._secrets)) from None


def _listed(path: str, info: dict[str, Any]) -> Listed:
    when = next((info[key] for key in _TIMES if info.get(key)), 0)
    seconds = when.timestamp() if isinstance(when, datetime) else when if isinstance(when, int | float) else 0
    tags = [str(info[key]) for key in _TAGS if info.get(key)]
    size = info.get("size") or 0
    return Listed(path, size, int(seconds * 1e9), f"{size}-{when}-{'-'.join(tags)}", settled=bool(tags or when))
