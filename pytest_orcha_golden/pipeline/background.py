"""Blocking or async work as a job."""

import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import TYPE_CHECKING

from pytest_orcha_golden.errors import PipelineError
from pytest_orcha_golden.pipeline.protocols import Output

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop


class FutureJob:
    def __init__(
        self, future: Future[Output], status: Callable[[], str], cancel: Callable[[], object]
    ) -> None:
        self.future = future
        self._cancel = cancel
        self.status = status
        self.since: Callable[[], float] = lambda: 0.0

    def poll(self) -> Output | None:
        return self.future.result() if self.future.done() else None

    def wait(self, seconds: float) -> None:
        with suppress(Exception):
            self.future.exception(seconds)

    def cancel(self) -> None:
        self._cancel()


class EventLoop:
    """One loop for all calls, as async clients are bound to the loop that first used them."""

    def __init__(self) -> None:
        self._loop: AbstractEventLoop | None = None
        self._lock = threading.Lock()
        self._last_start = 0.0

    def start(self, work: Callable[[], Awaitable[Output]], status: str) -> FutureJob:
        """A call that blocks the loop holds up the others, so each one's clock starts with its own turn."""
        import asyncio

        result: Future[Output] = Future()
        started: list[float] = []

        async def run() -> None:
            self._last_start = time.monotonic()
            started.append(self._last_start)
            try:
                result.set_result(await work())
            except Exception as error:
                result.set_exception(error)
            except asyncio.CancelledError:
                result.set_exception(PipelineError("The function was cancelled."))

        with self._lock:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                threading.Thread(
                    target=self._serve, args=(self._loop,), name="orcha-golden-loop", daemon=True
                ).start()
        job = FutureJob(result, lambda: status, asyncio.run_coroutine_threadsafe(run(), self._loop).cancel)
        job.since = lambda: started[0] if started else self._last_start
        return job

    def close(self) -> None:
        if self._loop:
            self._loop.call_soon_threadsafe(self._loop.stop)

    @staticmethod
    def _serve(loop: "AbstractEventLoop") -> None:
        import asyncio

        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.get_loop().run_forever()
