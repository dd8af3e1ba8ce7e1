"""The connection to an OpenAI-compatible server, for embeddings and for an LLM."""

import os
import re
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import urlsplit

from pydantic import ConfigDict, Field, field_validator

from docmill.component import OPERATIONAL, Options
from docmill.errors import DocmillError, without_secrets

if TYPE_CHECKING:
    from openai import APIError, OpenAI

_OPENAI = "https://api.openai.com/v1"
# The library insists on a key. Servers that need none ignore this one.
_NO_KEY = "none"


class Endpoint(Options):
    """Where a server is and how to call it. None of it is part of a fingerprint."""

    # A key pasted into one of these fields must not come back in the message that refuses it.
    model_config = ConfigDict(hide_input_in_errors=True)

    base_url: Annotated[str | None, OPERATIONAL] = None
    """The server's address, such as `http://127.0.0.1:8000/v1`. By default `OPENAI_BASE_URL`, or else OpenAI's."""
    api_key_env: Annotated[str | None, OPERATIONAL] = None
    """The name of the environment variable that holds the key. `OPENAI_API_KEY` is the default only where `base_url`
    is unset or OpenAI's own."""
    timeout: Annotated[float, OPERATIONAL] = Field(default=120, gt=0)
    """Seconds to wait for one reply."""
    retries: Annotated[int, OPERATIONAL] = Field(default=6, ge=0)
    """Further tries after a rate limit, a server error or a lost connection. `Retry-After` is honoured."""

    @field_validator("base_url")
    @classmethod
    def _is_a_bare_address(cls, url: str | None) -> str | None:
        if url is not None:
            parts = urlsplit(url)
            if parts.scheme not in ("http", "https") or not parts.hostname:
                raise ValueError("must start with http:// or https://, as in http://127.0.0.1:8000/v1")
            if parts.password or parts.query:
                raise ValueError("is stored with the index, so it cannot hold a password or a query; use api_key_env")
        return url

    @field_validator("api_key_env")
    @classmethod
    def _is_a_name(cls, name: str | None) -> str | None:
        if name is not None and not _looks_like_a_variable(name):
            raise ValueError("must be the name of an environment variable, such as MY_KEY, not the key itself")
        return name

    def client(self) -> "OpenAI":
        """Shared by all threads, and kept for the life of the process."""
        return _client(self._url(), self._key(), self._is_openai_account(), self.timeout, self.retries)

    def explain(self, error: "APIError") -> DocmillError:
        """One line for an error of the `openai` library, with the key taken out of whatever the server said."""
        import openai

        server = self._shown()
        if isinstance(error, openai.APITimeoutError):
            return DocmillError(f"{server} did not answer within {self.timeout:g} s. Check it, or raise `timeout`.")
        if not isinstance(error, openai.APIStatusError):
            return DocmillError(f"Cannot reach {server}: {error.__cause__ or error}. Check it and `base_url`.")
        body = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
        key = self._key()
        said = " ".join((str(body) if key == _NO_KEY else str(body).replace(key, "***")).split())[:300].rstrip(".")
        variable = self._variable()
        wrong_key = f"Check the key in {variable}." if variable else "Name the key's variable in `api_key_env`."
        advice = {
            401: wrong_key,
            403: wrong_key,
            404: "Check `model`, and `base_url`, which usually ends in /v1.",
            429: "Try again later, or lower `workers`.",
        }.get(error.status_code, "Try again later." if error.status_code >= 500 else "Check the model's options.")
        return DocmillError(f"{server} answered {error.status_code}: {said}. {advice}")

    def _url(self) -> str:
        return self.base_url or os.environ.get("OPENAI_BASE_URL") or _OPENAI

    def _shown(self) -> str:
        """`OPENAI_BASE_URL` may hold a login."""
        return without_secrets(self._url())

    def _is_openai_account(self) -> bool:
        """Whether the user's `OPENAI_*` variables are meant for this server."""
        return self.base_url is None or self.base_url.rstrip("/") == _OPENAI

    def _variable(self) -> str | None:
        return self.api_key_env or ("OPENAI_API_KEY" if self._is_openai_account() else None)

    def _key(self) -> str:
        if (variable := self._variable()) is None:
            return _NO_KEY
        if not (key := os.environ.get(variable, "").strip()):
            raise DocmillError(
                f"The environment variable {variable} is not set. Put the key for {self._shown()} in it."
            )
        if not (key.isascii() and key.isprintable()):
            raise DocmillError(
                f"The key in {variable} has a line break or a character that is not ASCII. Set it again."
            )
        return key


def _looks_like_a_variable(name: str) -> bool:
    # Some providers' keys, such as hf_... and gsk_..., are valid names too, but no name has a long mixed-case run.
    return name.isidentifier() and not re.search(r"(?=[^_]*[a-z])[^_]{24}", name)


@cache
def _client(url: str, key: str, openai_account: bool, timeout: float, retries: int) -> "OpenAI":
    import openai

    headers: dict[str, Any] = {}
    if not openai_account:
        # The library adds these from the environment to every request, whichever server it goes to.
        ambient = re.findall(r"^\s*([^:\n]+?)\s*:", os.environ.get("OPENAI_CUSTOM_HEADERS", ""), re.MULTILINE)
        names = [name for name in ambient if name.lower() != "authorization"]
        headers = dict.fromkeys(("OpenAI-Organization", "OpenAI-Project", *names), openai.Omit())
        headers["Authorization"] = f"Bearer {key}"
    return openai.OpenAI(base_url=url, api_key=key, timeout=timeout, max_retries=retries, default_headers=headers)
