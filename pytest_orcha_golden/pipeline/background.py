"""Blocking work as a job."""

import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar

from pytest_orcha_golden.pipeline.protocols import Output

Result = TypeVar("Result")


class Threads:
    """Daemon threads that are used again, so that one call at a time always means one and the same thread.

    Code that is not thread-safe, such as a SQLite connection, then keeps working.
    """

    def __init__(self) -> None:
        self._idle: list[queue.SimpleQueue[Any]] = []

    def start(self, work: Callable[[], Result]) -> Future[Result]:
        future: Future[Result] = Future()
        try:
            inbox = self._idle.pop()
        except IndexError:
            inbox = queue.SimpleQueue()
            threading.Thread(target=self._serve, args=(inbox,), name="orcha-golden-job", daemon=True).start()
        future.set_running_or_notify_cancel()
        inbox.put((work, future))
        return future

    def close(self) -> None:
        while self._idle:
            self._idle.pop().put(None)

    def _serve(self, inbox: queue.SimpleQueue[Any]) -> None:
        for work, future in iter(inbox.get, None):
            try:
                result, settle = work(), future.set_result
            except BaseException as error:
                result, settle = error, future.set_exception
            self._idle.append(inbox)
            settle(result)


class FutureJob:
    def __init__(
        self, future: Future[Output], status: Callable[[], str], cancel: Callable[[], object]
    ) -> None:
        self._future = future
        self._cancel = cancel
        self.status = status

    def poll(self) -> Output | None:
        return self._future.result() if self._future.done() else None

    def wait(self, seconds: float) -> None:
        with suppress(Exception):
            self._future.exception(seconds)

    def cancel(self) -> None:
        self._cancel()
