"""Takes a case or a match group through a pipeline: tenant, documents, matching, clean-up."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from pytest_orcha_golden.diff import to_json
from pytest_orcha_golden.errors import (
    InputError,
    PipelineError,
    PipelineUnavailableError,
    Stage,
    as_pipeline_error,
)
from pytest_orcha_golden.pipeline.kinds import concurrency_of
from pytest_orcha_golden.pipeline.protocols import Document, Edge, Job, Matching, Output, Pipeline, Tenancy
from pytest_orcha_golden.runs.record import Failure
from pytest_orcha_golden.runs.scheduler import Finished, Scheduler
from pytest_orcha_golden.suite.model import Case, MatchGroup, Tenant
from pytest_orcha_golden.suite.spec import PipelineSettings


class Outcome(Struct, frozen=True):
    """One attempt's output or failure. A group's output is `{"edges": [{"a", "b", "score"}]}`, by case id."""

    output: Output | None = None
    failure: Failure | None = None
    seconds: float = 0.0


class Lease:
    """A tenant for one attempt, created when it is first needed. One that has an id is used as it is."""

    def __init__(self, details: Tenant, purpose: str, tenancy: Tenancy | None) -> None:
        self._tenancy = tenancy if details.id is None else None
        self._details = details
        self._purpose = purpose
        self._lock = threading.Lock()
        self._created: Tenant | None = None
        self._error: PipelineError | None = None
        self._seeded = False

    def tenant(self, *, seeded: bool = True) -> Tenant:
        if self._tenancy is None:
            return self._details
        with self._lock:
            if self._error:
                raise self._error
            try:
                self._created = self._created or self._tenancy.create_tenant(self._details, self._purpose)
                if seeded and not self._seeded:
                    self._tenancy.seed(self._created, self._details.master_data)
                    self._seeded = True
            except Exception as error:
                self._error = as_pipeline_error(error, Stage.SETUP)
                raise self._error from error.__cause__
            return self._created

    def release(self, keep: bool) -> str | None:
        """Drop the tenant, or keep it and give its id."""
        if self._tenancy is None:
            return None
        with self._lock:
            tenant, self._created = self._created, None
            self._error = PipelineError("The tenant is gone: its test has ended.", Stage.SETUP)
        if tenant is None:
            return None
        (self._tenancy.keep_tenant if keep else self._tenancy.drop_tenant)(tenant)
        return tenant.id if keep else None


class Runner:
    def __init__(
        self,
        pipeline: Pipeline,
        settings: PipelineSettings,
        gate: Callable[[int], AbstractContextManager[object]],
    ) -> None:
        concurrency = concurrency_of(pipeline, settings)
        self.pipeline = pipeline
        self.tenancy = pipeline if isinstance(pipeline, Tenancy) else None
        self.scheduler = Scheduler(
            concurrency,
            settings.timeout,
            queues_jobs=getattr(pipeline, "queues_jobs", False),
            gate=gate(concurrency),
        )
        self._down: PipelineUnavailableError | None = None

    def lease(self, details: Tenant, purpose: str) -> Lease:
        return Lease(details, purpose, self.tenancy)

    def start(
        self, subject: Case | MatchGroup | Document, lease: Lease, *, urgent: bool = False
    ) -> Future[Outcome]:
        outcome: Future[Outcome] = Future()
        if isinstance(subject, MatchGroup):
            self._start_group(subject, lease, outcome, urgent)
        else:
            document = Document(subject.pdf, subject) if isinstance(subject, Case) else subject
            ingestion = self.scheduler.run(partial(self._submit, document, lease), urgent=urgent)
            ingestion.add_done_callback(lambda done: outcome.set_result(_outcome(done.result())))
        return outcome

    def _submit(self, document: Document, lease: Lease) -> Job[Output]:
        # Once the pipeline is known to be down, no further document waits to find that out.
        if self._down:
            raise PipelineUnavailableError(str(self._down), self._down.stage)
        try:
            return self.pipeline.submit(document, lease.tenant())
        except PipelineUnavailableError as error:
            self._down = error
            raise

    def _start_group(self, group: MatchGroup, lease: Lease, outcome: Future[Outcome], urgent: bool) -> None:
        if not isinstance(matcher := self.pipeline, Matching):
            lacking = InputError(
                "This pipeline lacks the matching capability, which a match group needs. "
                "Use an Orcha pipeline, or leave the groups out: -m 'not match_group'"
            )
            outcome.set_result(Outcome(None, Failure.of(lacking)))
            return
        ingestions = [self.start(case, lease, urgent=urgent) for case in group.cases]
        pending, lock = set(ingestions), threading.Lock()

        def match_after_the_last(done: Future[Outcome]) -> None:
            with lock:
                pending.discard(done)
                if pending:
                    return
            results = {case.id: future.result() for case, future in zip(group.cases, ingestions, strict=True)}
            if failed := _first_failure(results):
                outcome.set_result(failed)
                return
            outputs = {case_id: result.output for case_id, result in results.items() if result.output}
            ids = {output.document_id or case_id: case_id for case_id, output in outputs.items()}
            spent, commit = max(r.seconds for r in results.values()), outputs[group.cases[0].id].commit_sha
            matching = self.scheduler.run(lambda: matcher.match(list(ids), lease.tenant()), urgent=True)
            matching.add_done_callback(
                lambda done: outcome.set_result(_edges(done.result(), ids, spent, commit))
            )

        for ingestion in ingestions:
            ingestion.add_done_callback(match_after_the_last)


def _outcome(finished: Finished[Any]) -> Outcome:
    if finished.error:
        return Outcome(None, Failure.of(finished.error), finished.seconds)
    try:
        return Outcome(checked_output(finished.result), None, finished.seconds)
    except Exception as error:
        return Outcome(None, Failure.of(error, Stage.PIPELINE), finished.seconds)


def checked_output(result: object) -> Output:
    output = result if isinstance(result, Output) else Output(result)
    data = to_json(output.data)
    if not isinstance(data, dict | list):
        what = "nothing" if data is None else f"a {type(output.data).__name__}"
        raise PipelineError(f"The pipeline gave {what}. Have it return the structured data: a map or a list.")
    return replace(output, data=data, commit_sha=str(output.commit_sha) if output.commit_sha else None)


def _first_failure(results: dict[str, Outcome]) -> Outcome | None:
    for case_id, result in results.items():
        if result.failure and result.failure.whole_pipeline:
            return result
        if result.failure:
            return replace(
                result, failure=replace(result.failure, message=f"{case_id}: {result.failure.message}")
            )
    return None


def _edges(finished: Finished[list[Edge]], ids: dict[str, str], spent: float, commit: str | None) -> Outcome:
    seconds = spent + finished.seconds
    if finished.error:
        return Outcome(None, Failure.of(finished.error), seconds)
    try:
        scores: dict[tuple[str, ...], float] = {}
        for edge in finished.result or ():
            ends = tuple(sorted(ids.get(end, end) for end in (edge.a, edge.b)))
            scores[ends] = max(float(edge.score), scores.get(ends, float("-inf")))
    except Exception as error:
        return Outcome(None, Failure.of(error, Stage.PIPELINE), seconds)
    edges = [{"a": a, "b": b, "score": score} for (a, b), score in sorted(scores.items())]
    return Outcome(Output({"edges": edges}, commit), None, seconds)
