"""Slow calls side by side, in such a way that Ctrl-C waits for none of them."""

import queue
import threading
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# An endless wait would sleep through a signal that another thread happened to receive.
_SIGNAL_CHECK_SECONDS = 0.1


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


def result_of(future: Future[Result]) -> Result:
    while not future.done():
        with suppress(TimeoutError):
            future.exception(_SIGNAL_CHECK_SECONDS)
    return future.result()


def as_they_finish(futures: Collection[Future[Result]]) -> Iterator[Future[Result]]:
    finished: queue.SimpleQueue[Future[Result]] = queue.SimpleQueue()
    for future in futures:
        future.add_done_callback(finished.put)
    left = len(futures)
    while left:
        try:
            future = finished.get(timeout=_SIGNAL_CHECK_SECONDS)
        except queue.Empty:
            continue
        left -= 1
        yield future


def map_in_threads(call: Callable[[Item], Result], items: Sequence[Item], threads: int) -> list[Result]:
    """Results in order. An error drops the calls not yet begun."""
    if min(threads, len(items)) <= 1:
        return [call(item) for item in items]
    waiting, results, pool = deque(enumerate(items)), dict[int, Result](), Threads()

    def work() -> None:
        while True:
            try:
                index, item = waiting.popleft()
            except IndexError:
                return
            results[index] = call(item)

    try:
        for worker in as_they_finish([pool.start(work) for _ in range(min(threads, len(items)))]):
            worker.result()
    finally:
        waiting.clear()
        pool.close()
    return [results[index] for index in range(len(items))]
