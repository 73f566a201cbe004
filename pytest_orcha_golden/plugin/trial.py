"""One test's dealings with the pipeline, whether its document was submitted ahead or is submitted now."""

import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest
from msgspec.structs import replace

from pytest_orcha_golden.diff import Json
from pytest_orcha_golden.errors import InputError, Stage
from pytest_orcha_golden.pipeline.protocols import Document, Pipeline
from pytest_orcha_golden.plugin.overrides import overridden_fixtures
from pytest_orcha_golden.plugin.suite import Suite
from pytest_orcha_golden.runs.dispatch import Order
from pytest_orcha_golden.runs.record import Failure
from pytest_orcha_golden.runs.runner import Lease, Outcome, Runner, checked_output
from pytest_orcha_golden.suite.master_data import MasterData
from pytest_orcha_golden.suite.model import Case, MatchGroup, Tenant
from pytest_orcha_golden.threads import result_of

TRIAL = pytest.StashKey["Trial"]()
AHEAD = pytest.StashKey[tuple[list[str], list[Order]]]()
"""The item's keys, and its batch: the orders that are submitted together when the first of their tests starts."""


class Trial:
    def __init__(self, item: pytest.Function, suite: Suite, subject: Case | MatchGroup | None) -> None:
        self.suite = suite
        self.overridden = overridden_fixtures(item)
        self._item = item
        self._marked = subject
        self._leases: list[Lease] = []
        self._created: dict[Tenant, Tenant] = {}
        self._seeded: dict[str | None, MasterData] = {}
        self._ingested: list[Outcome] = []
        self._repeating = False

    @classmethod
    def of(cls, item: pytest.Function, suite: Suite, subject: Case | MatchGroup | None) -> "Trial":
        if TRIAL not in item.stash:
            trial = item.stash[TRIAL] = cls(item, suite, subject)
            item.addfinalizer(trial._finish)
        return item.stash[TRIAL]

    def fixture(self, name: str) -> Any:
        return self._item._request.getfixturevalue(name)

    def marked_subject(self, parameter: Case | str | None) -> Case | MatchGroup:
        if parameter is not None:
            return self.suite.manifest.case(parameter) if isinstance(parameter, str) else parameter
        if self._marked is None:
            raise InputError('This test names no case. Mark it: @pytest.mark.orcha_case("ID")')
        return self._marked

    def subject(self) -> Case | MatchGroup | None:
        if "orcha_case" not in self.overridden or isinstance(self._marked, MatchGroup):
            return self._marked
        case: Case = self.fixture("orcha_case")
        return case

    def tenant(self) -> Tenant:
        if self._keys:
            tenant = self.suite.tickets.tenant(self._keys[0])
            self._seeded[tenant.id] = tenant.master_data
            return tenant
        subject = self.subject()
        return self._create(subject.tenant if subject else self.suite.manifest.tenant)

    def seed(self, tenant: Tenant, master_data: MasterData) -> Tenant:
        # An override that changed the details of our tenant needs one that was created with them.
        details = replace(tenant, id=None, master_data=MasterData())
        if tenant.id and tenant.id in {created.id for created in self._created.values()}:
            tenant = self._created.get(details) or self._create(replace(tenant, id=None))
        # A tenant of the user's own that brings no master data is left as it is.
        if self._seeded.get(tenant.id, MasterData()) != master_data and self._runner.tenancy:
            self._runner.tenancy.seed(tenant, master_data)
            self._seeded[tenant.id] = master_data
        return replace(tenant, master_data=master_data)

    def ingester(self, tenant: Tenant, master_data: MasterData) -> Callable[..., Json]:
        seeded = self.seed(tenant, master_data)

        def ingest(document: str | Path | Case | None = None) -> Json:
            __tracebackhide__ = True
            if document is None and self._keys and not self._ingested:
                outcome = self.suite.tickets.outcome(self._keys[0])
            else:
                fresh = self._repeating and document is None
                outcome = self._run(self._document(document), self._another(seeded) if fresh else seeded)
            self._ingested.append(outcome)
            if outcome.failure:
                raise outcome.failure.as_exception()
            return outcome.output and outcome.output.data

        return ingest

    def attempts(self, count: int) -> list[Outcome]:
        """For a manifest's item. Work done ahead needs no fixture, as it is done only where none is overridden."""
        if self._keys:
            return [self.suite.tickets.outcome(key) for key in self._keys]
        subject = self.subject()
        if isinstance(subject, MatchGroup):
            tenant = self.seed(self.fixture("orcha_tenant"), self.fixture("orcha_master_data"))
            return [
                self._run(subject, self._another(tenant) if attempt else tenant) for attempt in range(count)
            ]
        ingest = self.fixture("orcha_ingest")
        return [self._attempt(ingest, attempt) for attempt in range(count)]

    def keep(self) -> list[str]:
        """Leave this test's tenants in place, and give their ids."""
        return [tenant_id for tenant_id in self._release(keep=True) if tenant_id]

    @cached_property
    def _keys(self) -> list[str]:
        keys, batch = self._item.stash.get(AHEAD, ([], []))
        if batch:
            self.suite.dispatcher.start(batch, self._pipeline())
            batch.clear()
        return [key for key in keys if self.suite.tickets.claim(key)]

    @cached_property
    def _runner(self) -> Runner:
        return self.suite.dispatcher.runner(self._pipeline())

    def _pipeline(self) -> Pipeline:
        if "orcha_pipeline" in self.overridden:
            pipeline: Pipeline = self.fixture("orcha_pipeline")
            return pipeline
        return self.suite.dispatcher.pipeline()

    def _attempt(self, ingest: Callable[[], object], attempt: int) -> Outcome:
        self._repeating, began, before = attempt > 0, time.monotonic(), len(self._ingested)
        try:
            output = checked_output(ingest())
        except Exception as error:
            return Outcome(None, Failure.of(error, Stage.PIPELINE), time.monotonic() - began)
        if len(self._ingested) > before and (last := self._ingested[-1].output):
            output = replace(last, data=output.data)
        return Outcome(output, None, time.monotonic() - began)

    def _document(self, given: str | Path | Case | None) -> Case | MatchGroup | Document:
        if isinstance(given, Path):
            if not given.is_file():
                raise InputError(f"There is no file {given}. Give a document's path, or a case's id as text.")
            return Document(given.absolute())
        return (
            self.marked_subject(given) if given is not None else self.subject() or self.marked_subject(None)
        )

    def _another(self, tenant: Tenant) -> Tenant:
        """Each attempt has a tenant of its own, lest the second be flagged as a duplicate of the first."""
        return tenant if "orcha_tenant" in self.overridden else replace(tenant, id=None)

    def _run(self, subject: Case | MatchGroup | Document, tenant: Tenant) -> Outcome:
        return result_of(self._runner.start(subject, self._lease(tenant), urgent=True))

    def _create(self, details: Tenant) -> Tenant:
        tenant = self._lease(details).tenant(seeded=False)
        self._created[replace(tenant, id=None, master_data=MasterData())] = tenant
        return tenant

    def _lease(self, details: Tenant) -> Lease:
        self._leases.append(self._runner.lease(details, self._marked.id if self._marked else self._item.name))
        return self._leases[-1]

    def _release(self, *, keep: bool) -> list[str | None]:
        keys = self.__dict__.get("_keys", ())
        return [
            *(self.suite.tickets.release(key, keep) for key in keys),
            *(lease.release(keep) for lease in self._leases),
        ]

    def _finish(self) -> None:
        del self._item.stash[TRIAL]
        if self.suite.dispatcher.stopped:
            return
        try:
            self._release(keep=False)
        except Exception as error:
            # The verdict stands, and the pipeline tries again when the run ends.
            message = f"A tenant was not removed after its test: {Failure.of(error).message}"
            self._item.warn(pytest.PytestWarning(message))
