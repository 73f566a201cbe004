"""A past for the sandbox: the manifest's documents, ingested as if by Orcha's users."""

import hashlib
import uuid
from contextlib import closing
from functools import partial

from msgspec.structs import replace

from pytest_orcha_golden.errors import PipelineUnavailableError
from pytest_orcha_golden.files import read_bytes
from pytest_orcha_golden.orcha.database import Transaction
from pytest_orcha_golden.orcha.datasets import Datasets, insert_tenant
from pytest_orcha_golden.orcha.journal import Entry
from pytest_orcha_golden.orcha.pipeline import start_ingestion, stored_as
from pytest_orcha_golden.pipeline.protocols import PipelineContext
from pytest_orcha_golden.sandbox.behaviour import Behaviour
from pytest_orcha_golden.sandbox.database import behave
from pytest_orcha_golden.sandbox.pipeline import SandboxPipeline
from pytest_orcha_golden.sandbox.services import Address
from pytest_orcha_golden.suite.model import Tenant

COMMIT = hashlib.sha1(b"the sandbox's history", usedforsecurity=False).hexdigest()


def ingest_history(address: Address, context: PipelineContext, timeout: float) -> None:
    """Each file once for each tenant that receives it. One that cannot be read stays a failed ingestion."""
    behave(address, Behaviour(commit_sha=COMMIT))
    manifest = context.manifest
    # Nothing here is journalled, so closing this pipeline removes none of it.
    with closing(SandboxPipeline(address, replace(context, read_only=False), None)) as pipeline:
        backend = pipeline.backend
        tenants = dict.fromkeys([manifest.tenant, *(case.tenant for case in manifest.cases.values())])
        tenant_ids = {tenant: _stable_id("tenant", index) for index, tenant in enumerate(tenants)}
        for tenant, tenant_id in tenant_ids.items():
            backend.database.transact(partial(_insert_tenant, tenant, tenant_id))
        jobs = []
        for tenant_id, path in dict.fromkeys(
            (tenant_ids[case.tenant], case.pdf) for case in manifest.cases.values()
        ):
            document = stored_as(_stable_id(tenant_id, manifest.relative(path)), tenant_id, path)
            ingestion_id = _stable_id("ingestion", document.id)
            jobs.append(
                start_ingestion(backend, document, read_bytes(path), ingestion_id, _stable_id("user"))
            )
        for job in jobs:
            if not job.done.wait(timeout):
                raise PipelineUnavailableError(
                    f"The sandbox's history is not ready after {timeout:g} s: {job.status()}. "
                    "Raise the pipeline's `timeout`."
                )


def _insert_tenant(tenant: Tenant, tenant_id: str, transaction: Transaction) -> None:
    entry = Entry("tenant", tenant_id, organization_id=_stable_id("organization", tenant_id))
    insert_tenant(transaction, entry, tenant, f"sandbox-{tenant_id}")
    Datasets.of(tenant.master_data).insert(transaction, tenant_id)


def _stable_id(*parts: object) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_URL, ascii(parts)))
