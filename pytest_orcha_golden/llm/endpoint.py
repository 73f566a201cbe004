"""Requests to one server: credentials, pacing, retries, and errors that name their remedy."""

import os
import re
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING, Any, Protocol
from urllib.parse import urlsplit

from pytest_orcha_golden.errors import ModelError, needs_extra, redact, register_secret

if TYPE_CHECKING:
    import openai

KEY_VARIABLE = "ORCHA_LLM_API_KEY"
FIRST_PAUSE = 1.0
_LONGEST_PAUSE = 120.0
_RETRIES = 2
# Doubling from one second, these pauses outlast a limit that is counted by the minute.
_RETRIES_WHEN_LIMITED = 6
_FAILURES_IN_A_ROW = 8
_HEADERS = {"host", "accept", "accept-encoding", "connection", "content-length", "content-type", "user-agent"}
# Documents and a key that are meant for this machine must not leave it through HTTP_PROXY.
_NEVER_BY_PROXY = ("all://localhost", "all://127.0.0.1", "all://[::1]")
_KEY_REMEDY = f"Check the key in {KEY_VARIABLE}, or in the variable that llm.api-key-env names."
_REFUSALS = {401: _KEY_REMEDY, 403: _KEY_REMEDY, 404: "Check llm.base-url and the model's name."}


class ModelUnavailableError(ModelError):
    """The model as a whole cannot be used, so every further call would fail alike."""


class EndpointSettings(Protocol):
    @property
    def base_url(self) -> str | None: ...
    @property
    def api_key_env(self) -> str | None: ...
    @property
    def concurrency(self) -> int: ...
    @property
    def requests_per_minute(self) -> float | None: ...
    @property
    def timeout(self) -> float: ...


class Endpoint:
    """Thread-safe. The limits hold for all threads together, which the client's own retries would not."""

    def __init__(self, settings: EndpointSettings) -> None:
        self.url = _checked_url(settings.base_url)
        self._settings = settings
        self._key = (os.environ.get(KEY_VARIABLE) or os.environ.get(settings.api_key_env or "", "")).strip()
        register_secret(self._key)
        self._slots = threading.Semaphore(settings.concurrency)
        self._lock = threading.Lock()
        self._client: openai.OpenAI | None = None
        self._next_start = 0.0
        self._failures = 0
        self._given_up: str | None = None

    def post(self, path: str, body: Mapping[str, object]) -> tuple[bytes, float]:
        """The reply, and the seconds that its request took."""
        client = self._connect()
        import openai

        with self._slots:
            attempt = 0
            while True:
                self._wait_for_turn()
                started = time.monotonic()
                try:
                    reply = client.post(path, body=body, cast_to=bytes)
                except openai.APIError as error:
                    self._pause_or_raise(error, attempt)
                    attempt += 1
                    continue
                self._failures = 0
                # A server that echoes its request must not get the key into a report.
                if len(self._key) >= 16:
                    reply = reply.replace(self._key.encode(), b"***")
                return reply, time.monotonic() - started

    def _connect(self) -> "openai.OpenAI":
        if (name := self._settings.api_key_env) and not self._key:
            # People paste the key itself here, so only what looks like a variable's name is shown.
            shown = name if re.fullmatch(r"[A-Z_][A-Z0-9_]*", name) else "The variable"
            raise ModelUnavailableError(
                f"{shown}, which llm.api-key-env names, is not set. Set it to the key."
            )
        if not (self._key.isascii() and self._key.isprintable()):
            raise ModelUnavailableError(f"The model's key holds characters that no key has. {_KEY_REMEDY}")
        with needs_extra("llm", "Calling a model"):
            import openai
        with self._lock:
            if self._client is None:
                http = openai.DefaultHttpxClient(
                    follow_redirects=False,
                    mounts=dict.fromkeys(_NEVER_BY_PROXY),
                    event_hooks={"request": [self._sign]},
                )
                self._client = openai.OpenAI(
                    base_url=self.url,
                    api_key="-",
                    timeout=self._settings.timeout,
                    max_retries=0,
                    http_client=http,
                )
            return self._client

    def _sign(self, request: Any) -> None:
        """Send our key alone: the client adds headers from OPENAI_* variables, meant for another server."""
        for name in set(request.headers) - _HEADERS:
            del request.headers[name]
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"

    def _wait_for_turn(self) -> None:
        rate = self._settings.requests_per_minute
        while self._given_up is None:
            with self._lock:
                now = time.monotonic()
                if (wait := self._next_start - now) <= 0:
                    self._next_start = now + (60 / rate if rate else 0)
                    return
            time.sleep(min(wait, 1.0))
        raise ModelUnavailableError(self._given_up)

    def _pause_or_raise(self, error: "openai.APIError", attempt: int) -> None:
        import openai

        status, asked = None, None
        if isinstance(error, openai.APIStatusError):
            status, asked = error.status_code, _retry_after(error.response.headers)
            cause = f"{self.url} answered {status}: {' '.join(redact(error.response.text).split())[:300]}"
            remedy = (
                "Lower llm.requests-per-minute or llm.concurrency." if status == 429 else "Try again later."
            )
        elif isinstance(error, openai.APITimeoutError):
            cause, remedy = f"{self.url} timed out after {self._settings.timeout:g} s", "Raise llm.timeout."
        else:
            cause = f"Cannot reach {self.url}: {error.__cause__ or error}"
            remedy = "Check llm.base-url, and that the server is running."

        if status in _REFUSALS:
            self._given_up = f"{cause}. {_REFUSALS[status]}"
        elif status and status < 400:
            self._given_up = f"{self.url} redirects elsewhere. Set llm.base-url to the final address."
        elif error.code == "insufficient_quota" or (asked or 0) > _LONGEST_PAUSE:
            self._given_up = f"{cause}. Check the account's quota, or try again later."
        elif status and status < 500 and status not in (408, 409, 429):
            raise ModelError(
                f"{cause}. Check that the model takes structured output, and input of this size."
            )
        elif attempt < (_RETRIES_WHEN_LIMITED if status == 429 else _RETRIES):
            self._pause(asked or FIRST_PAUSE * 2**attempt, everyone=status == 429 or bool(asked))
        else:
            message = f"{cause} ({attempt + 1} attempts). {remedy}"
            with self._lock:
                self._failures += 1
                if self._failures >= _FAILURES_IN_A_ROW:
                    self._given_up = f"{self._failures} calls in a row failed. {message}"
            raise ModelError(message)

    def _pause(self, seconds: float, *, everyone: bool) -> None:
        if everyone:
            with self._lock:
                self._next_start = max(self._next_start, time.monotonic() + seconds)
        else:
            time.sleep(seconds)


def _checked_url(url: str | None) -> str:
    if not url:
        raise ModelUnavailableError(
            "The model has no address. Set llm.base-url in the manifest, or ORCHA_LLM_BASE_URL."
        )
    with suppress(ValueError):
        parts = urlsplit(url)
        plain = url.isprintable() and not (parts.username or parts.password or parts.query or " " in url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and plain:
            return url.rstrip("/")
    raise ModelUnavailableError(
        "llm.base-url (or ORCHA_LLM_BASE_URL) must be an address such as http://127.0.0.1:8080/v1, "
        f"with no password or query. A key goes in {KEY_VARIABLE}."
    )


def _retry_after(headers: Mapping[str, str]) -> float | None:
    """Retry-After holds seconds or a date."""
    value = headers.get("retry-after", "").strip()
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value):
        return float(value)
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    return None
