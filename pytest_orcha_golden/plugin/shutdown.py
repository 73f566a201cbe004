"""Ending a run, however it ends, with nothing left in flight or behind."""

import os
import signal
import sys
import threading
import time
from collections.abc import Generator, Mapping
from typing import Any

import pytest

from pytest_orcha_golden.plugin.recorder import Recorder
from pytest_orcha_golden.plugin.suite import Suite
from pytest_orcha_golden.plugin.worker import Link
from pytest_orcha_golden.runs.record import Failure

_GRACE_SECONDS = 0.5


class Shutdown:
    def __init__(self, suites: Mapping[str, Suite], link: Link | None, recorder: Recorder | None) -> None:
        self._suites = suites
        self._link = link
        self._recorder = recorder
        self._previous_handler: Any = None

    def arm(self) -> None:
        """Have SIGTERM, which is how CI cancels a job, clean up as Ctrl-C does."""
        in_main_thread = threading.current_thread() is threading.main_thread()
        if in_main_thread and signal.getsignal(signal.SIGTERM) is signal.SIG_DFL:
            self._previous_handler = signal.signal(signal.SIGTERM, signal.default_int_handler)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None]:
        if self._link:
            self._link.finishing = True
        for suite in self._suites.values():
            suite.dispatcher.stop()
        try:
            # Fixtures are torn down and workers end in here, and they may still need the pipeline.
            return (yield)
        finally:
            for suite in self._suites.values():
                self._close(suite)
            if self._previous_handler is not None:
                signal.signal(signal.SIGTERM, self._previous_handler)
            if self._recorder:
                self._recorder.finish(session)
            if any(suite.dispatcher.abandoned_work for suite in self._suites.values()):
                _leave_stuck_threads_behind(int(session.exitstatus))

    def _close(self, suite: Suite) -> None:
        try:
            suite.dispatcher.close()
        except Exception as error:
            # A worker's leftovers are the controller's to remove, and to report.
            if self._recorder:
                self._recorder.problems.append(f"Clean-up failed: {Failure.of(error).message}")


def _leave_stuck_threads_behind(status: int) -> None:
    """Python waits at exit for a thread pool that an abandoned call may have started, perhaps for ever."""
    if not _pool_threads():
        return
    exiting = threading.Event()

    def end_process() -> None:
        exiting.wait()
        time.sleep(_GRACE_SECONDS)
        if _pool_threads():
            sys.stdout.flush()
            os._exit(status)

    threading.Thread(target=end_process, name="orcha-golden-exit", daemon=True).start()
    threading._register_atexit(exiting.set)  # type: ignore[attr-defined]


def _pool_threads() -> bool:
    return any(thread.name.startswith(("ThreadPoolExecutor", "asyncio")) for thread in threading.enumerate())
