"""The capability to work on documents that a pipeline has already ingested.

Every method may be called from several threads at once, and raises `PipelineError` when it fails.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from pathlib import PurePosixPath
from typing import Protocol, runtime_checkable

from msgspec import Struct

from pytest_orcha_golden.diff import Json
from pytest_orcha_golden.pipeline.protocols import Job, Output
from pytest_orcha_golden.suite.master_data import MasterData
from pytest_orcha_golden.suite.model import Tenant


class StoredDocument(Struct, frozen=True, kw_only=True):
    id: str
    tenant_id: str
    file_path: str
    filename: str | None = None
    """The name under which the file was uploaded."""
    type: str | None = None

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.file_path).suffix


class Ingestion(Struct, frozen=True, kw_only=True):
    """A completed ingestion."""

    id: str
    data: Json
    created_at: datetime
    commit_sha: str | None = None
    ours: bool = False
    """Whether `requeue` made it, on any machine, or followed it, from this suite's folder."""
    uploaded_by: str | None = None
    doc_source_id: str | None = None


class Selection(Struct, frozen=True, kw_only=True):
    """Documents that meet every condition given. All text is taken literally.

    `commit`, `since` and `supplier` are asked of the document's latest completed ingestion that is not
    `ours`. Without `ids`, a document that has none is left out.
    """

    ids: tuple[str, ...] = ()
    """UUIDs. One that is unknown, or is no UUID, selects nothing."""
    commit: str | None = None
    """The start of a commit's hash, in any letter case."""
    type: str | None = None
    since: datetime | None = None
    supplier: str | None = None
    """Part of the issuer's name, in any letter case."""
    limit: int | None = None


class StoredInvoice(Struct, frozen=True, kw_only=True):
    """An invoice, with the structured data of its latest completed ingestion."""

    document_id: str
    tenant_id: str
    number: str
    data: Json


@runtime_checkable
class History(Protocol):
    def require_writable(self) -> None:
        """Raise `PipelineUnavailableError`, with the reason, if this pipeline is read-only."""

    def tenants(self) -> list[Tenant]:
        """The tenants by name, with ids and without master data. No throwaway tenant is among them."""

    def master_data(self, tenant_id: str) -> MasterData:
        """What the tenant has in use. Accounts and cost centres are sorted by number."""

    def select_documents(self, selection: Selection) -> list[StoredDocument]:
        """The most recently ingested first."""

    def ingestions(self, document_id: str) -> list[Ingestion]:
        """The document's completed ingestions, newest first."""

    def download(self, document: StoredDocument) -> bytes: ...

    def requeue(self, document_id: str) -> Job[Output]:
        """Ingest the document again, or follow the ingestion that it has in progress. Deletes nothing."""

    def find_invoices(self, numbers: Sequence[str]) -> list[StoredInvoice]:
        """Every invoice with one of these numbers, letter case and spaces at the ends aside."""

    def copy_document(self, source: "History", document_id: str) -> StoredDocument:
        """Bring a document here with its file and completed ingestions, and its tenant if that is missing.

        The source is only read. A document that is already here is returned as it is.
        """

    def fetching(self, document_id: str) -> AbstractContextManager[None]:
        """If the document arrives during the block, it counts as a copy, like those of `copy_document`."""
