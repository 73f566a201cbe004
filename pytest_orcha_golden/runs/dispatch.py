"""One manifest's pipeline for the length of a run, and the work that is submitted ahead of its tests."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager, suppress
from typing import Protocol

from pytest_orcha_golden.diff import Json
from pytest_orcha_golden.errors import OrchaGoldenError, PipelineUnavailableError
from pytest_orcha_golden.pipeline.kinds import close_pipeline
from pytest_orcha_golden.pipeline.protocols import Pipeline, Shareable
from pytest_orcha_golden.runs.runner import Lease, Outcome, Runner
from pytest_orcha_golden.runs.scheduler import Interrupted
from pytest_orcha_golden.suite.model import Manifest, Tenant
from pytest_orcha_golden.suite.spec import PipelineSettings
from pytest_orcha_golden.threads import result_of

Order = tuple[str, str]
"""A key that is unique to one attempt of one test, and the id of its case or group."""


class Tickets(Protocol):
    """How a test gets at the work done ahead for it, in this process or in another."""

    def claim(self, key: str) -> bool: ...
    def tenant(self, key: str) -> Tenant: ...
    def outcome(self, key: str) -> Outcome: ...
    def release(self, key: str, keep: bool) -> str | None: ...


class Dispatcher:
    """Opens the pipeline on first use, and only once: an error is given again to all who ask."""

    def __init__(
        self,
        manifest: Manifest,
        run_id: str,
        settings: Callable[[], PipelineSettings],
        open_pipeline: Callable[[], Pipeline],
        gate: Callable[[int], AbstractContextManager[object]] | None = None,
    ) -> None:
        self._manifest = manifest
        self._run_id = run_id
        self._settings = settings
        self._open = open_pipeline
        self._make_gate = gate or self.gate
        self._gate: threading.Semaphore | None = None
        self._opening = threading.RLock()
        self._lock = threading.RLock()
        self._pipeline: Pipeline | OrchaGoldenError | None = None
        self._runners: dict[int, Runner] = {}
        self._tickets: dict[str, tuple[Lease, Future[Outcome]]] = {}
        self._unclaimed: set[str] = set()
        self.stopped = False

    @property
    def in_flight(self) -> int:
        return sum(runner.scheduler.in_flight for runner in list(self._runners.values()))

    @property
    def concurrency(self) -> int | None:
        return max((runner.scheduler.concurrency for runner in self._runners.values()), default=None)

    @property
    def abandoned_work(self) -> bool:
        return any(runner.scheduler.abandoned for runner in self._runners.values())

    def pipeline(self) -> Pipeline:
        with self._opening:
            if self.stopped:
                raise Interrupted
            if self._pipeline is None:
                try:
                    self._pipeline = self._open()
                except OrchaGoldenError as error:
                    self._pipeline = error
            if isinstance(self._pipeline, OrchaGoldenError):
                raise PipelineUnavailableError(str(self._pipeline))
            return self._pipeline

    def share(self) -> tuple[str, Json]:
        """What another process needs to open the same pipeline: the run's id, and the pipeline's own details."""
        pipeline = self.pipeline()
        return self._run_id, pipeline.share() if isinstance(pipeline, Shareable) else None

    def gate(self, limit: int) -> threading.Semaphore:
        """What every document of the run passes, in whichever process."""
        with self._lock:
            self._gate = self._gate or threading.Semaphore(limit)
            return self._gate

    def runner(self, pipeline: Pipeline) -> Runner:
        with self._lock:
            if self.stopped:
                raise Interrupted
            if id(pipeline) not in self._runners:
                self._runners[id(pipeline)] = Runner(pipeline, self._settings(), self._make_gate)
            return self._runners[id(pipeline)]

    def start(self, orders: Sequence[Order], pipeline: Pipeline) -> None:
        runner = self.runner(pipeline)
        for key, subject_id in orders:
            subject = self._manifest.subject(subject_id)
            assert subject is not None
            lease = runner.lease(subject.tenant, subject.id)
            self._tickets[key] = (lease, runner.start(subject, lease))
            self._unclaimed.add(key)

    def claim(self, key: str) -> bool:
        """True once: a test that runs again does its work again."""
        with self._lock:
            claimed = key in self._unclaimed
            self._unclaimed.discard(key)
            return claimed

    def tenant(self, key: str) -> Tenant:
        return self._tickets[key][0].tenant()

    def outcome(self, key: str) -> Outcome:
        return result_of(self._tickets[key][1])

    def release(self, key: str, keep: bool) -> str | None:
        ticket = self._tickets.pop(key, None)
        return ticket[0].release(keep) if ticket else None

    def stop(self) -> None:
        """Submit nothing more, and give up what is in flight."""
        with self._lock:
            self.stopped = True
        for runner in self._runners.values():
            runner.scheduler.close()

    def close(self) -> None:
        self.stop()
        # A pipeline with `close` removes what is left in bulk, which is far quicker than one by one.
        if not all(
            r.pipeline is self._pipeline and hasattr(r.pipeline, "close") for r in self._runners.values()
        ):
            for key in list(self._tickets):
                with suppress(Exception):
                    self.release(key, keep=False)
        close_pipeline(self._pipeline)
