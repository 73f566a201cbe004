"""Keeps a fixed number of jobs in flight, and times them out."""

import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import AbstractContextManager, suppress
from typing import Any, Generic, TypeVar

from msgspec import Struct

from pytest_orcha_golden.errors import PipelineError, Stage, as_pipeline_error
from pytest_orcha_golden.pipeline.protocols import Job

Result = TypeVar("Result")

_POLL_SECONDS = 0.05


class Interrupted(PipelineError):
    def __init__(self) -> None:
        super().__init__("The run was stopped before this document was done.")


class Finished(Struct, Generic[Result], frozen=True):
    """A job's result or its error, and the time it took in its slot."""

    result: Result | None
    error: PipelineError | None
    seconds: float


class _Slot:
    """A job in flight, and when its timeout began."""

    def __init__(self) -> None:
        self.job: Job[Any] | None = None
        self.clock = time.monotonic()


class Scheduler:
    """Its threads are daemons, as a thread pool would make Ctrl-C wait for the slowest job.

    Beside `poll` and `cancel`, a job may have `wait(seconds)`, which returns early when it is done,
    `status()`, which says what it is and how far it got, and `since()`, a later start for its timeout.
    """

    def __init__(
        self,
        concurrency: int,
        timeout: float,
        *,
        queues_jobs: bool = False,
        gate: AbstractContextManager[object] | None = None,
    ) -> None:
        self.concurrency = concurrency
        # Other processes of the run pass the same gate, so the limit holds for all of them.
        self._gate = gate or threading.Semaphore(concurrency)
        self._timeout = timeout
        self._queues_jobs = queues_jobs
        self._lock = threading.Condition()
        self._waiting: deque[tuple[Callable[[], Job[Any]], Future[Finished[Any]]]] = deque()
        self._in_flight: list[_Slot] = []
        self._threads = 0
        self._unfinished = 0
        self._closed = False
        self.abandoned = False

    @property
    def in_flight(self) -> int:
        return len(self._in_flight)

    def run(self, start: Callable[[], Job[Result]], *, urgent: bool = False) -> Future[Finished[Result]]:
        """Call `start` when a slot is free, and follow its job to the end. The future never raises."""
        future: Future[Finished[Result]] = Future()
        with self._lock:
            if self._closed:
                future.set_result(Finished(None, Interrupted(), 0.0))
                return future
            (self._waiting.appendleft if urgent else self._waiting.append)((start, future))
            self._unfinished += 1
            if self._threads < min(self.concurrency, self._unfinished):
                self._threads += 1
                threading.Thread(target=self._serve, name="orcha-golden-slot", daemon=True).start()
            self._lock.notify()
        return future

    def close(self) -> None:
        """Drop what waits and cancel what runs, without waiting for either."""
        with self._lock:
            self._closed = True
            waiting, self._waiting = self._waiting, deque()
            jobs = [slot.job for slot in self._in_flight if slot.job]
            self._lock.notify_all()
        for job in jobs:
            self._cancel(job)
        for _, future in waiting:
            if future.set_running_or_notify_cancel():
                future.set_result(Finished(None, Interrupted(), 0.0))

    def _serve(self) -> None:
        while True:
            with self._lock:
                self._lock.wait_for(lambda: self._waiting or self._closed)
                if self._closed:
                    return
                start, future = self._waiting.popleft()
            finished = self._attempt(start) if future.set_running_or_notify_cancel() else None
            with self._lock:
                self._unfinished -= 1
            if finished:
                future.set_result(finished)

    def _attempt(self, start: Callable[[], Job[Result]]) -> Finished[Result]:
        slot, stage, began = _Slot(), Stage.SUBMIT, time.monotonic()
        try:
            with self._gate:
                began = time.monotonic()
                with self._lock:
                    if self._closed:
                        raise Interrupted
                    self._in_flight.append(slot)
                try:
                    slot.job = job = start()
                    stage, slot.clock = Stage.PIPELINE, time.monotonic()
                    result = self._follow(job, slot)
                except BaseException as error:
                    self._leave(slot, finished=getattr(error, "stage", stage) is Stage.PIPELINE)
                    raise
                self._leave(slot, finished=True)
        except BaseException as error:
            return Finished(None, as_pipeline_error(error, stage), time.monotonic() - began)
        return Finished(result, None, time.monotonic() - began)

    def _follow(self, job: Job[Result], slot: _Slot) -> Result:
        wait, since = getattr(job, "wait", time.sleep), getattr(job, "since", lambda: 0.0)
        while (result := job.poll()) is None:
            left = max(slot.clock, since()) + self._timeout - time.monotonic()
            if self._closed:
                self._cancel(job)
                raise Interrupted
            if left <= 0:
                status = f": {job.status()}" if hasattr(job, "status") else ""
                self._cancel(job)
                raise PipelineError(
                    f"No result after {self._timeout:g} s{status}. If it just needs longer, "
                    "raise the pipeline's `timeout` or pass --golden-timeout.",
                    Stage.TIMEOUT,
                )
            wait(min(left, _POLL_SECONDS))
        return result

    def _leave(self, slot: _Slot, *, finished: bool) -> None:
        with self._lock:
            position = self._in_flight.index(slot)
            del self._in_flight[position]
            if finished and self._queues_jobs:
                now = time.monotonic()
                for later in self._in_flight[position:]:
                    later.clock = now

    def _cancel(self, job: Job[Any]) -> None:
        self.abandoned = True
        with suppress(Exception):
            job.cancel()
