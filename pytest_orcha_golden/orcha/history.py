"""The documents that Orcha already has: finding, requeueing and copying them."""

import threading
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from msgspec.structs import replace

from pytest_orcha_golden.errors import PipelineError, Stage
from pytest_orcha_golden.orcha.aws import FOLDER, Refused
from pytest_orcha_golden.orcha.backend import Backend
from pytest_orcha_golden.orcha.copies import stamps
from pytest_orcha_golden.orcha.database import Row, Transaction, as_json
from pytest_orcha_golden.orcha.datasets import Datasets, insert_tenant
from pytest_orcha_golden.orcha.ids import MARK, canonical, is_ours, new_id
from pytest_orcha_golden.orcha.journal import Entry, Journal
from pytest_orcha_golden.orcha.polling import IngestionJob
from pytest_orcha_golden.pipeline.history import History, Ingestion, Selection, StoredDocument, StoredInvoice
from pytest_orcha_golden.suite.master_data import MasterData
from pytest_orcha_golden.suite.model import Tenant


class OrchaHistory:
    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self._copying_tenant = threading.Lock()

    def require_writable(self) -> None:
        self.backend.require_writable()

    def tenants(self) -> list[Tenant]:
        details = ("id", "name", "country", "vat_id", "tax_id", "address")
        rows = self.backend.database.run("list_tenants")
        return [Tenant(**{key: row[key] for key in details}) for row in rows if not is_ours(row["id"])]

    def master_data(self, tenant_id: str) -> MasterData:
        return self.datasets(tenant_id).master_data()

    def datasets(self, tenant_id: str) -> Datasets:
        return self.backend.database.transact(lambda transaction: Datasets.read(transaction, tenant_id))

    def select_documents(self, selection: Selection) -> list[StoredDocument]:
        rows = self.backend.database.run(
            "select_documents",
            document_ids=list(filter(None, map(canonical, selection.ids))) if selection.ids else None,
            commit=selection.commit,
            type=selection.type,
            since=selection.since,
            limit=None if selection.supplier else selection.limit,
            mark=MARK,
            awaited_ids=self.backend.awaited.ids(),
        )
        # Not in SQL, where the database's locale decides whether Ü is ü.
        supplier = _folded(selection.supplier)
        return [
            StoredDocument(
                id=row["id"],
                tenant_id=row["tenant_id"],
                file_path=row["file_path"],
                filename=row["file_original_name"],
                type=row["type"],
            )
            for row in rows
            if supplier in _folded(row["supplier"])
        ][: selection.limit]

    def ingestions(self, document_id: str) -> list[Ingestion]:
        return [
            Ingestion(
                id=row["id"],
                data=row["structured_data"],
                created_at=row["created_at"],
                commit_sha=row["commit_sha"],
                ours=is_ours(row["id"]) or row["id"] in self.backend.awaited,
                uploaded_by=row["uploaded_by"],
                doc_source_id=row["doc_source_id"],
            )
            for row in self.backend.database.run("completed_ingestions", document_id=document_id)
        ]

    def download(self, document: StoredDocument) -> bytes:
        return self.backend.aws.download(document.file_path)

    def find_invoices(self, numbers: Sequence[str]) -> list[StoredInvoice]:
        spellings = {spelling for number in numbers for spelling in (number, number.lower(), number.upper())}
        return [
            StoredInvoice(
                document_id=row["document_id"],
                tenant_id=row["tenant_id"],
                number=row["number"],
                data=row["structured_data"],
            )
            for row in self.backend.database.run("find_invoices", numbers=sorted(spellings))
            if not is_ours(row["document_id"])
        ]

    def requeue(self, document_id: str) -> IngestionJob:
        entry = Entry("ingestion", new_id())

        def start(transaction: Transaction) -> str:
            if not transaction.run("lock_document", document_id=document_id):
                raise self._no_document(document_id)
            earlier = transaction.run("ingestion_origins", document_id=document_id)
            for row in earlier:
                if row["status"] == "in-progress":
                    return str(row["id"])
            uploaded_by = _latest(earlier, "uploaded_by")
            transaction.run(
                "insert_ingestion",
                ingestion_id=entry.id,
                document_id=document_id,
                uploaded_by=uploaded_by,
                doc_source_id=None if uploaded_by else _latest(earlier, "doc_source_id"),
            )
            return entry.id

        with self.backend.writing() as journal:
            # Left without its message, the row would stay in progress and block every later requeue.
            journal.record(entry)
            ingestion_id = self.backend.database.transact(start)
            if ingestion_id == entry.id:
                self.backend.aws.send(self.backend.settings.ingestion_queue, ingestion_id)
            else:
                self.backend.awaited.add(ingestion_id)
            journal.settle([entry])
        return self.backend.poller.follow(IngestionJob(ingestion_id, document_id))

    def copy_document(self, source: History, document_id: str) -> StoredDocument:
        self.require_writable()
        wanted = Selection(ids=(document_id,))
        if here := self.select_documents(wanted):
            return here[0]
        if not (found := source.select_documents(wanted)):
            raise PipelineError(f"The source has no document {document_id}. Check the id.", Stage.SETUP)
        document = found[0]
        ingestions = source.ingestions(document.id)

        def insert(entry: Entry, journal: Journal, transaction: Transaction) -> None:
            insert_document(transaction, document)
            for ingestion in ingestions:
                transaction.run(
                    "copy_ingestion",
                    ingestion_id=ingestion.id,
                    document_id=document.id,
                    data=as_json(ingestion.data),
                    commit=ingestion.commit_sha,
                    created_at=ingestion.created_at,
                    uploaded_by=ingestion.uploaded_by,
                    doc_source_id=ingestion.doc_source_id,
                )
            journal.record(replace(entry, stamp=stamps([entry.id], transaction).get(entry.id)))

        content = source.download(document)
        with self.backend.writing() as journal:
            self._copy_tenant(source, document.tenant_id, journal)
            # A file that is already here is someone else's: it is neither replaced nor removed later.
            key = None if self.backend.aws.exists(document.file_path) else document.file_path
            entry = Entry("document", document.id, document.tenant_id, key=key, fetched=True)
            with self.backend.creating(entry, journal):
                if key:
                    self.backend.aws.upload(key, content)
                self.backend.database.transact(partial(insert, entry, journal))
        return document

    @contextmanager
    def fetching(self, document_id: str) -> Iterator[None]:
        self.require_writable()
        wanted, prefix = Selection(ids=(document_id,)), f"{FOLDER}{document_id}"
        was_here = bool(self.select_documents(wanted))
        try:
            had_file = self.backend.aws.any_file(prefix)
        except Refused:
            had_file = True  # for all we can tell
        try:
            yield
        finally:
            # A command that fails half-way may have brought the document all the same.
            for document in () if was_here else self.select_documents(wanted):
                is_new_file = not had_file and document.file_path.startswith(prefix)
                key = document.file_path if is_new_file else None
                stamp = self.backend.database.transact(partial(stamps, [document.id])).get(document.id)
                with self.backend.writing() as journal:
                    journal.record(
                        Entry("document", document.id, document.tenant_id, key=key, fetched=True, stamp=stamp)
                    )

    def _copy_tenant(self, source: History, tenant_id: str, journal: Journal) -> None:
        with self._copying_tenant:
            if any(tenant.id == tenant_id for tenant in self.tenants()):
                return
            details = next((tenant for tenant in source.tenants() if tenant.id == tenant_id), None)
            if details is None:
                raise PipelineError(
                    f"The source lists no tenant {tenant_id}. Pick another document.", Stage.SETUP
                )
            # Orcha's own form keeps the order and the keys that MasterData has no place for.
            datasets = (
                source.datasets(tenant_id)
                if isinstance(source, OrchaHistory)
                else Datasets.of(source.master_data(tenant_id))
            )
            entry = Entry("tenant", tenant_id, tenant_id, organization_id=new_id(), fetched=True)

            def insert(transaction: Transaction) -> None:
                insert_tenant(transaction, entry, details, f"fetched-{tenant_id}")
                datasets.insert(transaction, tenant_id)

            with self.backend.creating(entry, journal):
                self.backend.database.transact(insert)

    def _no_document(self, document_id: str) -> PipelineError:
        name = self.backend.context.name
        return PipelineError(
            f"Pipeline {name!r} has no document {document_id}. Fetch it first.", Stage.SUBMIT
        )


def insert_document(transaction: Transaction, document: StoredDocument) -> None:
    transaction.run(
        "insert_document",
        document_id=document.id,
        tenant_id=document.tenant_id,
        type=document.type,
        file_path=document.file_path,
        file_original_name=document.filename,
    )


def _latest(rows: Sequence[Row], column: str) -> object:
    return next((row[column] for row in rows if row[column] is not None), None)


def _folded(text: str | None) -> str:
    return " ".join(unicodedata.normalize("NFKC", text or "").casefold().split())
