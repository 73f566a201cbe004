"""One process's hold on an Orcha: its services, what it has created there, and the end of the run."""

import shlex
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from pytest_orcha_golden.errors import OrchaGoldenError, PipelineError, PipelineUnavailableError, Stage
from pytest_orcha_golden.orcha.access import connection_parameters, why_read_only
from pytest_orcha_golden.orcha.awaited import Awaited
from pytest_orcha_golden.orcha.aws import Aws
from pytest_orcha_golden.orcha.database import Database, StatementError, Transaction
from pytest_orcha_golden.orcha.journal import Entry, Journal, RunFiles, Target
from pytest_orcha_golden.orcha.polling import Closed, Poller
from pytest_orcha_golden.orcha.statements import Statement, load_statements
from pytest_orcha_golden.orcha.waiting import Patience, in_background
from pytest_orcha_golden.pipeline.protocols import PipelineContext
from pytest_orcha_golden.suite.model import Manifest
from pytest_orcha_golden.suite.spec import OrchaSettings

OUTAGE_SECONDS = 30.0
_OPENING_SECONDS = 8.0
_CLOSING_SECONDS = 5.0
_WRITERS_GRACE_SECONDS = 0.5
_CLOSING_OUTAGE_SECONDS = 0.2
_CONNECTIONS = 4
_WRITERS = 8


def statements_of(settings: OrchaSettings, manifest: Manifest) -> dict[str, Statement]:
    return load_statements(replacements=manifest.root / settings.sql if settings.sql else None)


def queues_needed(settings: OrchaSettings, manifest: Manifest) -> list[str]:
    return [settings.ingestion_queue, *([settings.matching_queue] if manifest.match_groups else [])]


def start_checks(checks: dict[str, Callable[[], str]]) -> dict[str, Callable[[], str]]:
    """Run the checks side by side. Each function returned gives one's answer, or raises within seconds."""
    deadline = time.monotonic() + _OPENING_SECONDS

    def answer(subject: str, future: Future[str]) -> str:
        if not wait([future], max(0, deadline - time.monotonic())).done:
            raise PipelineUnavailableError(
                f"The {subject} gave no answer in {_OPENING_SECONDS:g} s. Check its address and the network."
            )
        return future.result()

    return {subject: partial(answer, subject, in_background(check)) for subject, check in checks.items()}


class Backend:
    def __init__(
        self,
        settings: OrchaSettings,
        context: PipelineContext,
        *,
        state_folder: Path | None = None,
        outage_seconds: float = OUTAGE_SECONDS,
        why_down: Callable[[], str] | None = None,
    ) -> None:
        self.settings = settings
        self.context = context
        self.files = RunFiles(state_folder or context.manifest.state_folder, context.run_id)
        self.awaited = Awaited(self.files.state_folder)
        if not context.read_only and (reason := why_read_only(settings)):
            raise PipelineUnavailableError(f"Pipeline {context.name!r} is read-only: {reason}")
        parameters, statements = (
            connection_parameters(settings.database),
            statements_of(settings, context.manifest),
        )
        self._patience = database_patience, aws_patience = Patience(0, why_down), Patience(0, why_down)
        self._aws = Aws(settings, aws_patience)
        # Polling and the final removal have their own connection, which no crowd of submits can take.
        self._database, self._reserved = (
            Database(
                parameters, statements, database_patience, connections=count, read_only=context.read_only
            )
            for count in (_CONNECTIONS, 1)
        )
        try:
            self.target = self._check()
            self._journal = None if context.read_only else Journal(self.files, context.name, self.target)
        except BaseException:
            self._disconnect()
            raise
        self._wait_out(outage_seconds)
        self.poller = Poller(self._reserved)
        self._turns = threading.Semaphore(_WRITERS)
        self._state = threading.Condition()
        self._writers = 0
        self._closed = False

    @property
    def database(self) -> Database:
        self._require_open()
        return self._database

    @property
    def aws(self) -> Aws:
        self._require_open()
        return self._aws

    def require_writable(self) -> Journal:
        if self._journal is None:
            reason = why_read_only(self.settings) or "it was opened for reading."
            raise PipelineUnavailableError(f"Pipeline {self.context.name!r} is read-only: {reason}")
        return self._journal

    @contextmanager
    def writing(self) -> Iterator[Journal]:
        """Every change happens in such a block. `close` lets no new one start, and waits for the rest."""
        journal = self.require_writable()
        with self._turns:
            with self._state:
                self._require_open()
                self._writers += 1
            try:
                yield journal
            finally:
                with self._state:
                    self._writers -= 1
                    self._state.notify_all()

    @contextmanager
    def creating(self, entry: Entry, journal: Journal) -> Iterator[None]:
        """Record the entry before the block makes it, and take that back if the database refuses its rows.

        A copy has its source's id, and a claim that stayed could later remove a user's row of that id.
        """
        journal.record(entry)
        try:
            yield
        except StatementError as error:
            # If the rows were in the way, the file is now theirs.
            if entry.key and not (entry.fetched and error.is_duplicate):
                self._aws.delete([entry.key])
            journal.settle([entry])
            raise

    def remove(self, entries: Sequence[Entry], journal: Journal) -> None:
        self._erase(entries, self._database)
        journal.settle(entries)

    def close(self) -> None:
        with self._state:
            if self._closed:
                return
            self._closed = True
        self.poller.close()
        self._wait_out(_CLOSING_OUTAGE_SECONDS)
        if self._journal is None:
            self._disconnect()
            return
        swept: Future[None] = Future()
        finished = in_background(partial(self._wind_up, self._journal, swept))
        try:
            if not wait([swept, finished], _CLOSING_SECONDS, FIRST_COMPLETED).done:
                raise PipelineError(f"There was no answer in {_CLOSING_SECONDS:g} s.")
            if finished.done():
                finished.result()
        except OrchaGoldenError as error:
            raise PipelineError(
                f"Test data may be left in pipeline {self.context.name!r}. {error} "
                f"Then run: {shlex.join(['orcha-golden', 'clean', '--pipeline', self.context.name])}",
                Stage.SETUP,
            ) from error

    def _wind_up(self, journal: Journal, swept: Future[None]) -> None:
        try:
            if not self._writers_left(_WRITERS_GRACE_SECONDS):
                # A slow write may still land, so nothing is settled: it is removed below, or else by `clean`.
                self._erase(journal.left(), self._reserved)
                swept.set_result(None)
                self._writers_left(None)
            left = journal.left()
            self._erase(left, self._reserved)
            journal.settle(left)
        finally:
            self._writers_left(_WRITERS_GRACE_SECONDS)
            self._disconnect()
            journal.close()

    def _writers_left(self, seconds: float | None) -> bool:
        with self._state:
            return self._state.wait_for(lambda: not self._writers, seconds)

    def _erase(self, entries: Sequence[Entry], database: Database) -> None:
        tenants = {entry.id: entry.organization_id for entry in entries if entry.kind == "tenant"}
        unsent = [entry.id for entry in entries if entry.kind == "ingestion"]
        # Deleting a tenant cascades to its documents.
        documents = [
            entry.id for entry in entries if entry.kind == "document" and entry.tenant_id not in tenants
        ]

        def delete(transaction: Transaction) -> None:
            if unsent:
                transaction.run("delete_unsent_ingestions", ids=unsent)
            if documents:
                transaction.run("delete_documents", document_ids=documents)
            if tenants:
                transaction.run("delete_master_data", tenant_ids=list(tenants))
                transaction.run(
                    "delete_tenants", tenant_ids=list(tenants), organization_ids=list(tenants.values())
                )

        if entries:
            database.transact(delete)
            self._aws.delete([entry.key for entry in entries if entry.key])

    def _check(self) -> Target:
        checks = {"database": self._database.address, "bucket": self._aws.check_bucket}
        for queue in () if self.context.read_only else queues_needed(self.settings, self.context.manifest):
            checks[f"queue {queue}"] = partial(self._aws.queue_url, queue)
        try:
            address, *_ = [answer() for answer in start_checks(checks).values()]
        except PipelineError as error:
            raise PipelineUnavailableError(
                f"Pipeline {self.context.name!r} is not available. {error}"
            ) from error
        return Target(address, self.settings.bucket)

    def _wait_out(self, seconds: float) -> None:
        for patience in self._patience:
            patience.seconds = seconds

    def _require_open(self) -> None:
        if self._closed:
            raise Closed

    def _disconnect(self) -> None:
        self._database.close()
        self._reserved.close()
        self._aws.close()
