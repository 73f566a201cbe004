"""Real services for tests: PostgreSQL, S3, SQS and the sandbox's worker, used as a pipeline of kind orcha.

@pytest.fixture(scope="module")
def stack():
    with running_stack() as stack:      # `running_stacks(2)` starts independent ones side by side
        yield stack

manifest = {"pipelines": {"dev": stack.settings}, ...}
"""

import json
import time
import uuid
from contextlib import ExitStack, contextmanager
from datetime import datetime
from functools import cache
from pathlib import Path

import msgspec
import psycopg
from psycopg.rows import dict_row

from pytest_orcha_golden.orcha.aws import Aws
from pytest_orcha_golden.orcha.datasets import Datasets
from pytest_orcha_golden.orcha.waiting import Patience
from pytest_orcha_golden.pipeline.kinds import new_run_id, opened
from pytest_orcha_golden.pipeline.protocols import Document, PipelineContext
from pytest_orcha_golden.sandbox.behaviour import Behaviour
from pytest_orcha_golden.sandbox.database import behave, open_database
from pytest_orcha_golden.sandbox.services import Address, Services
from pytest_orcha_golden.suite.manifest import load_manifest
from pytest_orcha_golden.suite.master_data import MasterData

TABLES = (
    "organization",
    "tenant",
    "gl_accounts_dataset",
    "cost_center_dataset",
    "business_partner_dataset",
    "document",
    "ingestion",
    "ap_document_match",
)


class Stack:
    def __init__(self, address: Address):
        self.address = address
        orcha = address.settings()
        self.bucket = orcha.bucket
        self.aws = Aws(orcha, Patience())
        #: A manifest's entry under `pipelines`. It is writable by being local, not by saying so.
        self.settings = {
            key: value
            for key, value in msgspec.to_builtins(orcha).items()
            if key in ("kind", "database", "endpoint", "bucket", "region")
        }

    def behave(self, *, latency=0.0, noise=False, faults=(), commit_sha=None) -> None:
        """How the worker treats later messages. With no arguments: at once and correctly."""
        behave(
            self.address, Behaviour(latency=latency, noise=noise, faults=tuple(faults), commit_sha=commit_sha)
        )

    def sql(self, query: str, *parameters) -> list[dict]:
        with psycopg.connect(self.settings["database"], autocommit=True, row_factory=dict_row) as connection:
            connection.adapters.register_loader("uuid", psycopg.types.string.TextLoader)
            cursor = connection.execute(query, parameters or None)
            return cursor.fetchall() if cursor.description else []

    def keys(self) -> list[str]:
        pages = self.aws.s3.get_paginator("list_objects_v2").paginate(Bucket=self.bucket)
        return sorted(item["Key"] for page in pages for item in page.get("Contents", []))

    def contents(self) -> dict[str, list[str]]:
        """Every row and file, by table; an empty dict for an empty stack. Compare two to see a change."""
        rows = self.sql(
            " UNION ALL ".join(f"SELECT '{table}' AS t, r::text FROM {table} r" for table in TABLES)
        )
        found = {table: sorted(row["r"] for row in rows if row["t"] == table) for table in TABLES}
        return {name: items for name, items in {**found, "files": self.keys()}.items() if items}

    def reset(self) -> None:
        self.behave()
        self.sql("; ".join(f"DELETE FROM {table}" for table in reversed(TABLES)))
        self.aws.delete(self.keys())

    def add_tenant(self, name="Kunde GmbH", master_data: MasterData | None = None) -> str:
        """A tenant of Orcha's users, which no run may touch."""
        tenant_id = str(uuid.uuid4())
        self.sql("INSERT INTO organization VALUES (%s, %s)", tenant_id, f"users-{tenant_id}")
        self.sql("INSERT INTO tenant VALUES (%s, %s, %s, 'DE')", tenant_id, tenant_id, name)
        database = open_database(self.address, Patience())
        database.transact(lambda tx: Datasets.of(master_data or MasterData()).insert(tx, tenant_id))
        database.close()
        return tenant_id

    def add_document(self, tenant_id: str, content: bytes, filename="invoice.pdf", type="invoice") -> str:
        """A document with its file and no ingestion yet."""
        document_id = str(uuid.uuid4())
        key = f"documents/{document_id}{Path(filename).suffix}"
        self.aws.upload(key, content)
        self.sql(
            "INSERT INTO document VALUES (%s, %s, %s, %s, %s)", document_id, tenant_id, type, key, filename
        )
        return document_id

    def add_ingestion(
        self,
        document_id: str,
        data: object = None,
        *,
        commit_sha: str | None = "a" * 40,
        status="completed",
        created_at: datetime | None = None,
        uploaded_by: str | None = None,
        doc_source_id: str | None = None,
    ) -> str:
        """Only a row: no message is sent."""
        ingestion_id = str(uuid.uuid4())
        self.sql(
            "INSERT INTO ingestion VALUES (%s, %s, %s, %s, %s, coalesce(%s, now()), %s, %s)",
            *(ingestion_id, document_id, status, None if data is None else json.dumps(data)),
            *(commit_sha, created_at, uploaded_by, doc_source_id),
        )
        return ingestion_id

    def write_manifest(self, folder: Path, **settings) -> Path:
        """A manifest with no cases, whose pipeline `dev` is this stack."""
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / "manifest.yaml"
        path.write_text(json.dumps({"pipelines": {"dev": self.settings | settings}, "cases": []}))
        return path

    def open(self, folder: Path, settings: dict | None = None, **context):
        """A context manager for the adapter on this stack, with its state in `folder`."""
        return open_manifest(self.write_manifest(folder, **settings or {}), **context)


def open_manifest(path: Path, **context):
    manifest = load_manifest(path)
    entry = manifest.pipeline()
    context = PipelineContext(name=entry.name, manifest=manifest, **{"run_id": new_run_id(), **context})
    return opened(entry.settings(), context)


@contextmanager
def running_stacks(count: int):
    with ExitStack() as stack:
        started = [Services() for _ in range(count)]
        for services in started:
            stack.callback(services.stop)
        yield [Stack(services.wait_until_ready()) for services in started]


@contextmanager
def running_stack():
    with running_stacks(1) as (stack,):
        yield stack


def eventually(condition, seconds=60.0):
    """The condition's first value that is neither None nor False."""
    deadline = time.monotonic() + seconds
    while (value := condition()) is None or value is False:
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(0.02)
    return value


def result_of(job):
    return eventually(job.poll)


def submit_sample(pipeline, case_id="inv-001-standard", tenant=None):
    """Submit one of the sample suite's documents, into a new seeded tenant unless one is given."""
    case = sample_suite().case(case_id)
    if tenant is None:
        tenant = pipeline.create_tenant(case.tenant, case_id)
        pipeline.seed(tenant, case.tenant.master_data)
    return tenant, pipeline.submit(Document(case.pdf, case), tenant)


@cache
def sample_suite():
    return load_manifest(Path(__file__).parents[2] / "manifest.yaml")
