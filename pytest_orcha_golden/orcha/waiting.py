"""Riding out an outage, and waiting for work that may never end."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from pytest_orcha_golden.errors import PipelineUnavailableError

Result = TypeVar("Result")

_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 0.25


class Outage(PipelineUnavailableError):
    """A service gave no answer, and may give one soon."""


class Patience:
    """One clock for all callers, so that a service that stays down fails later calls at once."""

    def __init__(self, seconds: float = 0.0) -> None:
        self.seconds = seconds
        self._down_since: float | None = None

    def retry(self, work: Callable[[], Result]) -> Result:
        pause = 0.0
        while True:
            try:
                result = work()
            except Outage:
                since = self._down_since = self._down_since or time.monotonic()
                # The first failure may only be a connection that went stale, so it is always retried.
                if not self.seconds or (pause and time.monotonic() - since > self.seconds):
                    raise
                time.sleep(pause)
                pause = min(2 * pause or _FIRST_PAUSE, _LONGEST_PAUSE)
            else:
                self._down_since = None
                return result


def in_background(work: Callable[[], Result]) -> Future[Result]:
    """On a daemon thread, as an executor's would hold up the end of the process."""
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, name="orcha-golden-adapter", daemon=True).start()
    return future
