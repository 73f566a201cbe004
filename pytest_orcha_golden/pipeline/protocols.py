"""What a pipeline offers. Only `Pipeline` is required; the rest are optional capabilities.

Every method may be called from several threads at once.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol, TypeVar, runtime_checkable

from msgspec import Struct

from pytest_orcha_golden.diff import Json
from pytest_orcha_golden.suite.master_data import MasterData
from pytest_orcha_golden.suite.model import Case, Manifest, Tenant

Result_co = TypeVar("Result_co", covariant=True)


class Document(Struct, frozen=True):
    path: Path
    case: Case | None = None


class Output(Struct, frozen=True):
    data: Json
    commit_sha: str | None = None
    document_id: str | None = None


class Edge(Struct, frozen=True):
    """A match between two documents, by their ids. It has no direction."""

    a: str
    b: str
    score: float


class Job(Protocol[Result_co]):
    def poll(self) -> Result_co | None:
        """The result, or None while it is pending. Never blocks; raises if the work failed."""

    def cancel(self) -> None:
        """Give the work up, as far as that is possible. Returns quickly."""


class Pipeline(Protocol):
    """Optional attributes: `default_concurrency` (else 8), and `queues_jobs` (else False).

    With `queues_jobs`, jobs wait behind each other on a server, so a job's timeout starts again
    whenever an earlier one finishes. An optional `close()` removes what is left at the end of a run.
    """

    def submit(self, document: Document, tenant: Tenant) -> Job[Output]: ...


@runtime_checkable
class Tenancy(Protocol):
    def create_tenant(self, details: Tenant, purpose: str) -> Tenant:
        """A throwaway tenant with these details and an id. `purpose` is the case's or group's id."""

    def seed(self, tenant: Tenant, master_data: MasterData) -> None:
        """Make this the tenant's master data, in place of any seeded before."""

    def drop_tenant(self, tenant: Tenant) -> None: ...

    def keep_tenant(self, tenant: Tenant) -> None:
        """Leave the tenant in place when the run ends."""


@runtime_checkable
class Matching(Protocol):
    def match(self, document_ids: Sequence[str], tenant: Tenant) -> Job[list[Edge]]:
        """A job that has its edges only once matching has finished for every document."""


@runtime_checkable
class Shareable(Protocol):
    def share(self) -> Json:
        """What another process of this run needs, as `PipelineContext.shared`, to use the same services."""


class PipelineContext(Struct, frozen=True, kw_only=True):
    """What a kind's `open_pipeline(settings, context)` is given beside its settings."""

    name: str
    manifest: Manifest
    run_id: str
    shared: Json = None
    read_only: bool = False
    """The caller will only read, and the pipeline must refuse anything else."""
    needs_history: bool = False
    """The caller works on existing documents, so a pipeline that starts empty should fill itself."""
