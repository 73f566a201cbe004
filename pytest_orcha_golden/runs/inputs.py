"""Hashes of what goes into a case, which tell whether a stored output still stands for it."""

import hashlib
import os

import msgspec
from msgspec.structs import replace

from pytest_orcha_golden.errors import redact
from pytest_orcha_golden.files import file_hash
from pytest_orcha_golden.runs.record import Inputs
from pytest_orcha_golden.suite.model import Case, Manifest, MatchGroup, Tenant
from pytest_orcha_golden.suite.spec import OrchaSettings, PipelineSettings


def content_hash(value: object) -> str:
    """The same for the same JSON, however its file was laid out."""
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()


def document_hash(subject: Case | MatchGroup) -> str:
    if isinstance(subject, Case):
        return file_hash(subject.pdf)
    return content_hash({case.id: file_hash(case.pdf) for case in subject.cases})


class InputHasher:
    def __init__(self, manifest: Manifest, settings: PipelineSettings, code: str | None) -> None:
        # Neither speed nor a password changes the output, and a stored hash must not help to guess one.
        settings = replace(settings, concurrency=None, timeout=1.0)
        if isinstance(settings, OrchaSettings):
            settings = replace(settings, database=redact(settings.database))
        pipeline = repr(settings)
        variables = {name: os.environ[name] for name in os.environ if name.startswith("ORCHA_SANDBOX_")}
        sql = isinstance(settings, OrchaSettings) and settings.sql and manifest.root / settings.sql
        self._shared = code and content_hash([code, pipeline, variables, sql and file_hash(sql)])
        self._tenants: dict[int, tuple[Tenant, str]] = {}

    def inputs(self, subject: Case | MatchGroup) -> Inputs:
        document = document_hash(subject)
        if self._shared is None:
            return Inputs(document=document)
        if id(subject.tenant) not in self._tenants:
            self._tenants[id(subject.tenant)] = (subject.tenant, content_hash(subject.tenant))
        # A function can read these from its `case` argument.
        cases = [subject] if isinstance(subject, Case) else subject.cases
        labels = [(case.id, case.pdf.name, case.type, case.tags, case.description) for case in cases]
        parts = [self._shared, self._tenants[id(subject.tenant)][1], document, subject.id, labels]
        return Inputs(document=document, everything=content_hash(parts))
