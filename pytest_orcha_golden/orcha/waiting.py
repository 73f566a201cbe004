"""Riding out an outage, and waiting for work that may never end."""

import time
from collections.abc import Callable

from pytest_orcha_golden.errors import PipelineUnavailableError
from pytest_orcha_golden.threads import Result, Threads

in_background = Threads().start

_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 0.25


class Outage(PipelineUnavailableError):
    """A service gave no answer, and may give one soon."""


class Patience:
    """One clock for all callers, so that a service that stays down fails later calls at once.

    `why_down` is for a caller that runs the service, and so knows more than the client's error says.
    """

    def __init__(self, seconds: float = 0.0, why_down: Callable[[], str] | None = None) -> None:
        self.seconds = seconds
        self._why_down = why_down
        self._down_since: float | None = None

    def retry(self, work: Callable[[], Result]) -> Result:
        pause = 0.0
        while True:
            try:
                result = work()
            except Outage as outage:
                since = self._down_since = self._down_since or time.monotonic()
                # The first failure may only be a connection that went stale, so it is always retried.
                if not self.seconds or (pause and time.monotonic() - since > self.seconds):
                    if self._why_down:
                        raise Outage(self._why_down()) from outage
                    raise
                time.sleep(pause)
                pause = min(2 * pause or _FIRST_PAUSE, _LONGEST_PAUSE)
            else:
                self._down_since = None
                return result
