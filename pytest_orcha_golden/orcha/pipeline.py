"""Submitting documents to throwaway tenants, and matching them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from pytest_orcha_golden.errors import PipelineError, Stage
from pytest_orcha_golden.files import read_bytes
from pytest_orcha_golden.orcha.aws import FOLDER
from pytest_orcha_golden.orcha.backend import Backend
from pytest_orcha_golden.orcha.database import Transaction
from pytest_orcha_golden.orcha.datasets import Datasets, insert_tenant
from pytest_orcha_golden.orcha.history import OrchaHistory, insert_document
from pytest_orcha_golden.orcha.ids import canonical, is_ours, new_id
from pytest_orcha_golden.orcha.journal import Entry
from pytest_orcha_golden.orcha.polling import IngestionJob, MatchingJob
from pytest_orcha_golden.pipeline.history import StoredDocument
from pytest_orcha_golden.pipeline.protocols import Document
from pytest_orcha_golden.suite.master_data import MasterData
from pytest_orcha_golden.suite.model import Tenant

_LONGEST_PURPOSE = 60


class OrchaPipeline(OrchaHistory):
    queues_jobs = True

    def __init__(self, backend: Backend) -> None:
        super().__init__(backend)
        self._made: dict[str, Entry] = {}
        self._documents_in: defaultdict[str, list[Entry]] = defaultdict(list)

    def create_tenant(self, details: Tenant, purpose: str) -> Tenant:
        tenant_id = new_id()
        entry = Entry("tenant", tenant_id, tenant_id, organization_id=new_id())
        label = re.sub(r"[^\w.-]+", "-", purpose)[:_LONGEST_PURPOSE]
        unique_name = f"correctness-test-{label}-{self.backend.context.run_id}-{tenant_id[:8]}"
        with self.backend.writing() as journal, self.backend.creating(entry, journal):
            self.backend.database.transact(
                lambda transaction: insert_tenant(transaction, entry, details, unique_name)
            )
        self._made[entry.id] = entry
        return replace(details, id=tenant_id)

    def seed(self, tenant: Tenant, master_data: MasterData) -> None:
        """A tenant that this run did not create keeps the master data that it has."""
        tenant_id = _id_of(tenant)

        def replace_datasets(transaction: Transaction) -> None:
            transaction.run("delete_master_data", tenant_ids=[tenant_id])
            Datasets.of(master_data).insert(transaction, tenant_id)

        with self.backend.writing():
            if self._made_by_this_run(tenant_id):
                self.backend.database.transact(replace_datasets)

    def drop_tenant(self, tenant: Tenant) -> None:
        """A tenant that this run did not create stays. What was submitted to it goes when the run ends."""
        with self.backend.writing() as journal:
            if entry := self._made_by_this_run(_id_of(tenant)):
                self.backend.remove([entry, *self._documents_in.pop(entry.id, ())], journal)

    def keep_tenant(self, tenant: Tenant) -> None:
        with self.backend.writing() as journal:
            journal.keep(_id_of(tenant))

    def submit(self, document: Document, tenant: Tenant) -> IngestionJob:
        stored = stored_as(new_id(), _id_of(tenant), document.path)
        entry = Entry("document", stored.id, stored.tenant_id, key=stored.file_path)
        with self.backend.writing() as journal:
            content = read_bytes(document.path)
            with self.backend.creating(entry, journal):
                job = start_ingestion(self.backend, stored, content, new_id())
        self._made[entry.id] = entry
        self._documents_in[stored.tenant_id].append(entry)
        return job

    def match(self, document_ids: Sequence[str], tenant: Tenant) -> MatchingJob:
        ids = list(dict.fromkeys(document_ids))
        with self.backend.writing():
            if foreign := [document_id for document_id in ids if not self._made_by_this_run(document_id)]:
                raise PipelineError(
                    f"Document {foreign[0]} was not submitted by this run, and matching would change it. "
                    "Pass the `document_id` of this run's outputs.",
                    Stage.SUBMIT,
                )
            # Orcha may have matched each document as it came in, when the later ones were not there yet.
            self.backend.database.run("reset_matching", document_ids=ids)
            for document_id in ids:
                self.backend.aws.send(self.backend.settings.matching_queue, document_id)
        return self.backend.poller.follow(MatchingJob(ids))

    def close(self) -> None:
        self.backend.close()

    def _made_by_this_run(self, row_id: str) -> Entry | None:
        if row_id not in self._made and is_ours(row_id):
            contents = self.backend.files.read()  # another process of the run may have made it
            self._made.update({entry.id: entry for entry in contents.left + contents.kept})
        return self._made.get(row_id)


def stored_as(document_id: str, tenant_id: str, path: Path) -> StoredDocument:
    suffix = re.sub(r"[^.a-z0-9]", "", path.suffix.lower())
    filename = path.name.encode(errors="replace").decode()
    return StoredDocument(
        id=document_id, tenant_id=tenant_id, file_path=f"{FOLDER}{document_id}{suffix}", filename=filename
    )


def start_ingestion(
    backend: Backend,
    document: StoredDocument,
    content: bytes,
    ingestion_id: str,
    uploaded_by: str | None = None,
) -> IngestionJob:
    def insert(transaction: Transaction) -> None:
        insert_document(transaction, document)
        transaction.run(
            "insert_ingestion",
            ingestion_id=ingestion_id,
            document_id=document.id,
            uploaded_by=uploaded_by,
            doc_source_id=None,
        )

    # In this order, so that Orcha finds the rows and the file when the message reaches it.
    backend.aws.upload(document.file_path, content)
    backend.database.transact(insert)
    backend.aws.send(backend.settings.ingestion_queue, ingestion_id)
    return backend.poller.follow(IngestionJob(ingestion_id, document.id))


def _id_of(tenant: Tenant) -> str:
    if tenant_id := canonical(str(tenant.id)):
        return tenant_id
    raise PipelineError(
        f"Tenant {tenant.name!r} has the id {tenant.id!r}, and Orcha needs a UUID. "
        "Use one from `create_tenant`, or give it the id of a tenant that exists.",
        Stage.SETUP,
    )
