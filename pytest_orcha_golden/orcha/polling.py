"""Following all jobs in flight with one query a round."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from typing import ClassVar, Generic, TypeVar

from pytest_orcha_golden.errors import PipelineError, PipelineUnavailableError
from pytest_orcha_golden.orcha.database import Database, Row, StatementError
from pytest_orcha_golden.pipeline.protocols import Edge, Output
from pytest_orcha_golden.threads import Result

_ROUND_SECONDS = 0.1
_COMPLETED, _FAILED = "completed", "failed"


class Closed(PipelineUnavailableError):
    def __init__(self) -> None:
        super().__init__("The pipeline has been closed, as its run is over.")


class PolledJob(Generic[Result]):
    """Work that is done once each of its rows has the status "completed"."""

    statement: ClassVar[str]
    noun: ClassVar[str]

    def __init__(self, ids: Sequence[str]) -> None:
        self.ids = ids
        self.done = threading.Event()
        self._statuses = dict.fromkeys(ids, "queued")
        self._result: Result | None = None
        self._error: Exception | None = None

    def poll(self) -> Result | None:
        if self._error:
            raise self._error
        return self._result

    def wait(self, seconds: float) -> None:
        self.done.wait(seconds)

    def status(self) -> str:
        return ", ".join(f"{self.noun} {row_id} is {status}" for row_id, status in self._statuses.items())

    def cancel(self) -> None:
        """Orcha cannot be told to stop, so this only ends the polling."""
        self.fail(PipelineError(f"Given up while {self.status()}."))

    def fail(self, error: Exception) -> None:
        if not self.done.is_set():
            self._error = error
            self.done.set()

    def update(self, rows: dict[str, Row], database: Database) -> None:
        for row_id in self.ids:
            if row_id not in rows:
                raise PipelineError(
                    f"The {self.noun} {row_id} is gone: its row was deleted before it was done."
                )
            self._statuses[row_id] = rows[row_id]["status"]
            if self._statuses[row_id] == _FAILED:
                raise PipelineError(f"The {self.noun} {row_id} failed: {self._failure(database)}")
        if all(status == _COMPLETED for status in self._statuses.values()):
            self._result = self._finish(rows, database)
            self.done.set()

    def _failure(self, database: Database) -> str:
        return "see Orcha's log."

    def _finish(self, rows: dict[str, Row], database: Database) -> Result:
        raise NotImplementedError


class IngestionJob(PolledJob[Output]):
    statement = "poll_ingestions"
    noun = "ingestion"

    def __init__(self, ingestion_id: str, document_id: str) -> None:
        super().__init__([ingestion_id])
        self._document_id = document_id

    def _failure(self, database: Database) -> str:
        try:
            rows = database.run("ingestion_error", ingestion_id=self.ids[0])
        except StatementError as error:
            return f"its error could not be read. {error}"
        return str(rows[0]["error"]) if rows and rows[0]["error"] else super()._failure(database)

    def _finish(self, rows: dict[str, Row], database: Database) -> Output:
        row = rows[self.ids[0]]
        if row["structured_data"] is None:
            raise PipelineError(
                f"The ingestion {row['id']} completed without structured data: see Orcha's log."
            )
        return Output(row["structured_data"], row["commit_sha"], self._document_id)


class MatchingJob(PolledJob[list[Edge]]):
    statement = "poll_matching"
    noun = "matching of document"

    def _finish(self, rows: dict[str, Row], database: Database) -> list[Edge]:
        best: dict[tuple[str, str], float] = {}
        for row in database.run("read_edges", document_ids=list(self.ids)):
            a, b = sorted((row["a"], row["b"]))
            best[a, b] = max(float(row["score"] or 0), best.get((a, b), 0.0))
        return [Edge(a, b, score) for (a, b), score in sorted(best.items())]


Followed = TypeVar("Followed", IngestionJob, MatchingJob)


class Poller:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = threading.Lock()
        self._jobs: list[IngestionJob | MatchingJob] = []
        self._closed = threading.Event()
        threading.Thread(target=self._serve, name="orcha-golden-poller", daemon=True).start()

    def follow(self, job: Followed) -> Followed:
        with self._lock:
            if self._closed.is_set():
                raise Closed
            self._jobs.append(job)
        return job

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            for job in self._jobs:
                job.fail(Closed())

    def _serve(self) -> None:
        while not self._closed.wait(_ROUND_SECONDS):
            by_statement = defaultdict(list)
            with self._lock:
                self._jobs = [job for job in self._jobs if not job.done.is_set()]
                for job in self._jobs:
                    by_statement[job.statement].append(job)
            for statement, jobs in by_statement.items():
                self._round(statement, jobs)

    def _round(self, statement: str, jobs: list[IngestionJob | MatchingJob]) -> None:
        try:
            found = self._database.run(statement, ids=[row_id for job in jobs for row_id in job.ids])
        except Exception as error:
            for job in jobs:
                job.fail(PipelineUnavailableError(f"{error} When last seen, {job.status()}."))
            return
        rows = {row["id"]: row for row in found}
        for job in jobs:
            try:
                job.update(rows, self._database)
            except Exception as error:
                job.fail(error)
