"""Progress while a run waits: one live line on a terminal, and a plain line now and then in a log."""

import os
import threading
import time
from collections.abc import Callable, Generator

import pytest

_LIVE_SECONDS = 0.2
_LOG_SECONDS = 15.0
# Make room below the cursor, draw there, and return, so that pytest's own line goes on undisturbed.
_DRAW_BELOW = "\x1bD\x1bM\x1b7\x1bD\r\x1b[2K{}\x1b8"
_ERASE_BELOW = "\x1b[J"


class Progress:
    def __init__(self, tests: set[str], in_flight: Callable[[], int]) -> None:
        self._waiting = set(tests)
        self._total = len(tests)
        self._in_flight = in_flight
        self._began = time.monotonic()
        # pytest redirects standard output while a test runs, so keep hold of the real one.
        self._output = os.dup(1)
        self._live = os.isatty(1) and not os.environ.get("CI") and os.environ.get("TERM") != "dumb"
        self._drawn = False
        self._writing = threading.RLock()
        self._stopped = threading.Event()
        threading.Thread(target=self._tick, name="orcha-golden-progress", daemon=True).start()

    def stop(self) -> None:
        with self._writing:
            if not self._stopped.is_set():
                self._stopped.set()
                self._erase()
                os.close(self._output)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_logstart(self) -> Generator[None]:
        with self._writing:
            self._erase()
            return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> Generator[None]:
        with self._writing:
            self._erase()
            if report.when != "setup":
                self._waiting.discard(report.nodeid)
            return (yield)

    def pytest_enter_pdb(self) -> None:
        self.stop()

    def _tick(self) -> None:
        while not self._stopped.wait(_LIVE_SECONDS if self._live else _LOG_SECONDS):
            with self._writing:
                if self._stopped.is_set() or not self._waiting:
                    return
                minutes, seconds = divmod(int(time.monotonic() - self._began), 60)
                done = self._total - len(self._waiting)
                line = f"{done}/{self._total} done, {self._in_flight()} in flight, {minutes}:{seconds:02} elapsed"
                self._write(_DRAW_BELOW.format(line) if self._live else f"\norcha-golden: {line}\n")
                self._drawn = self._live

    def _erase(self) -> None:
        if self._drawn:
            self._drawn = False
            self._write(_ERASE_BELOW)

    def _write(self, text: str) -> None:
        try:
            os.write(self._output, text.encode())
        except OSError:
            self._waiting.clear()
