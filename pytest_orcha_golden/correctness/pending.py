"""Stored results held against the goldens as they are now, and accepting from them with no pipeline call."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from msgspec.structs import replace

from pytest_orcha_golden.correctness.check import as_error, check
from pytest_orcha_golden.correctness.policy import MARKED_XFAIL, NON_FINITE, Request
from pytest_orcha_golden.correctness.selection import identity_of
from pytest_orcha_golden.diff import Change, Json
from pytest_orcha_golden.errors import InputError
from pytest_orcha_golden.runs.inputs import content_hash, document_hash
from pytest_orcha_golden.runs.record import CaseRecord, Failure, Update
from pytest_orcha_golden.runs.store import RunStore
from pytest_orcha_golden.suite.golden import read_golden
from pytest_orcha_golden.suite.model import Case, Manifest, MatchGroup


class Pending:
    def __init__(self, manifest: Manifest, records: Iterable[CaseRecord]) -> None:
        self.manifest = manifest
        by_id = {record.id: record for record in _belonging_to(manifest, list(records))}
        self.records = {
            name: by_id[name] for name in (*manifest.cases, *manifest.match_groups) if name in by_id
        }
        self._store = RunStore(manifest.path)
        self._judged: dict[str, CaseRecord] = {}

    def current(self, case_id: str) -> CaseRecord:
        """The stored output, judged by today's golden, rules and pins."""
        record = self.records[case_id]
        if not record.outputs or record.non_finite or record.overridden:
            return record
        subject = self._subject(case_id)
        try:
            golden = read_golden(subject.golden)
        except InputError as error:
            return as_error(record, Failure.of(error))
        earlier = self._judged.get(case_id)
        if earlier is None or content_hash(earlier.golden) != content_hash(golden):
            judged = check(record, self.manifest, subject, golden, record.outputs)
            is_expected = judged.marked_xfail and judged.status == "failed"
            self._judged[case_id] = replace(judged, status="xfailed") if is_expected else judged
        return self._judged[case_id]

    def staleness(self, case_id: str) -> str | None:
        """Why this case's stored output cannot be accepted, if it cannot."""
        record, subject = self.records[case_id], self._subject(case_id)
        if not record.outputs or record.inputs is None:
            return f"its latest run ended in an error{f' ({record.error.stage})' if record.error else ''}; run it again"
        if record.non_finite:
            return NON_FINITE
        if record.marked_xfail:
            return MARKED_XFAIL
        if record.overridden:
            return "a fixture overrides its case or its golden, which only pytest sees; use pytest --update-golden"
        if record.inputs.document != document_hash(subject):
            return "its document has changed since the run; run it again"
        try:
            golden = read_golden(subject.golden)
        except InputError as error:
            return str(error)
        if content_hash(golden) not in self._reached_by_accepts(case_id, content_hash(record.golden)):
            return (
                "its golden has changed since the run; run it again (--golden-reuse saves the pipeline call)"
            )
        return None

    def accept(self, case_id: str, request: Request) -> CaseRecord:
        """The record after accepting. Its `update` is None if nothing that was asked for is pending."""
        record = self.current(case_id)
        asked = request.wanted is not None and any(map(request.wanted, record.material))
        if not (asked or (request.create and record.status == "failed" and not record.material)):
            return replace(record, update=None)
        if why := self.staleness(case_id):
            return replace(record, update=Update(refused=(why,)))

        def note(golden: Json) -> None:
            step = (content_hash(record.golden), content_hash(golden))
            self._store.note_accepts([(case_id, *step)])
            self._accepts.setdefault(case_id, []).append(step)

        after = check(
            record, self.manifest, self._subject(case_id), record.golden, record.outputs, request, note
        )
        if after.error and after.update is None:
            return replace(after, update=Update(refused=(after.error.message,)))
        return after

    def reject(self, record: CaseRecord, changes: Sequence[Change]) -> None:
        """Remember that a person found these changes wrong, for as long as this output is the latest."""
        marks = [_mark(record, change) for change in changes]
        self._store.note_rejections(marks)
        self._rejected.update(marks)

    def is_rejected(self, record: CaseRecord, change: Change) -> bool:
        return bool(self._rejected) and _mark(record, change) in self._rejected

    @cached_property
    def _rejected(self) -> set[str]:
        return self._store.rejections()

    @cached_property
    def _accepts(self) -> dict[str, list[tuple[str, str]]]:
        return self._store.accepts()

    def _reached_by_accepts(self, case_id: str, start: str) -> set[str]:
        reached = {start}
        for before, after in self._accepts.get(case_id, ()):
            if before in reached:
                reached.add(after)
        return reached

    def _subject(self, case_id: str) -> Case | MatchGroup:
        return self.manifest.subject(case_id) or self.manifest.case(case_id)


def _belonging_to(manifest: Manifest, records: list[CaseRecord]) -> list[CaseRecord]:
    """A report may hold the cases of several manifests, and those may share ids."""
    homes = {record.manifest for record in records if record.manifest}
    ours = max(
        (home for home in homes if manifest.path.as_posix().endswith(f"/{home}")), key=len, default=None
    )
    return [record for record in records if record.manifest in (None, ours)]


def _mark(record: CaseRecord, change: Change) -> str:
    return content_hash([record.id, record.produced_at, identity_of(change)])
