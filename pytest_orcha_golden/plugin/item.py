"""The test item of one case or match group."""

import time
from pathlib import Path
from typing import Any

import pytest
from _pytest.skipping import evaluate_xfail_marks
from msgspec.structs import replace

from pytest_orcha_golden.correctness.case_text import describe_case
from pytest_orcha_golden.correctness.check import as_error, blank_record, check
from pytest_orcha_golden.correctness.policy import MARKED_XFAIL
from pytest_orcha_golden.diff import to_json
from pytest_orcha_golden.errors import OrchaGoldenError
from pytest_orcha_golden.plugin.fixtures import Refused
from pytest_orcha_golden.plugin.golden import Golden
from pytest_orcha_golden.plugin.suite import Suite
from pytest_orcha_golden.plugin.trial import Trial
from pytest_orcha_golden.runs.record import CaseRecord, Failure, Update
from pytest_orcha_golden.suite.model import Case, MatchGroup


class CaseFailed(AssertionError):
    """Its message is the whole report on the case."""


def _test_case() -> None:
    """pytest wants a function for an item that has fixtures. `CaseItem.runtest` does the work."""


class CaseItem(pytest.Function):
    def __init__(self, *, suite: Suite, subject: Case | MatchGroup, **arguments: Any) -> None:
        super().__init__(callobj=_test_case, **arguments)
        self.suite = suite
        self.subject = subject
        self.record: CaseRecord | None = None
        self.reused: CaseRecord | None = None
        self.extra_keyword_matches.update((subject.id.replace("-", "_"), subject.id.replace("_", "-")))

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.subject.line - 1, self.subject.id

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException]) -> Any:  # type: ignore[override]
        return str(excinfo.value) if isinstance(excinfo.value, CaseFailed) else super().repr_failure(excinfo)

    def runtest(self) -> None:
        __tracebackhide__ = True
        record = blank_record(self.suite.manifest, self.subject, self.suite.entry)
        record = replace(record, marked_xfail=evaluate_xfail_marks(self) is not None)
        try:
            record = self._judged(record)
        except (OrchaGoldenError, Refused) as error:
            record = as_error(record, Failure.of(error.error if isinstance(error, Refused) else error))
        self.record = record
        self.user_properties[:] = [
            entry for entry in self.user_properties if entry[0] not in ("verdict", "diff")
        ]
        self.user_properties.append(("verdict", record.label))
        if record.status == "failed" or (record.status == "xfailed" and self.config.option.runxfail):
            raise CaseFailed(describe_case(record, self.suite.commands))
        if record.label != "identical" and self.config.getoption("xmlpath", None):
            self.user_properties.append(("diff", describe_case(record, None)))
        if record.status == "xfailed":
            pytest.xfail(
                "; ".join(f"{known.pattern}: {known.why}" for known in record.known_failures if known.changes)
            )

    def _judged(self, record: CaseRecord) -> CaseRecord:
        trial = Trial.of(self, self.suite, self.subject)
        subject = trial.subject()
        assert subject is not None
        if subject is not self.subject:
            own = blank_record(self.suite.manifest, subject, self.suite.entry)
            record = replace(record, document=own.document, golden_file=own.golden_file)
        if self.reused:
            earlier = self.reused
            outputs = earlier.outputs
            record = replace(
                record,
                reused=True,
                inputs=earlier.inputs,
                produced_at=earlier.produced_at,
                commit_sha=earlier.commit_sha,
            )
        else:
            inputs = self.suite.inputs(subject)
            outcomes = trial.attempts(self.config.option.golden_repeat)
            record = replace(record, produced_at=time.time(), seconds=max(o.seconds for o in outcomes))
            if failures := [outcome.failure for outcome in outcomes if outcome.failure]:
                failure = failures[0]
                if len(outcomes) > 1 and not failure.whole_pipeline:
                    failure = replace(
                        failure, message=f"{len(failures)} of {len(outcomes)} attempts: {failure.message}"
                    )
                return as_error(record, failure)
            results = [outcome.output for outcome in outcomes if outcome.output]
            outputs = tuple(result.data for result in results)
            record = replace(record, inputs=inputs, commit_sha=results[0].commit_sha)
        try:
            golden, writable = self._golden(trial, subject)
        except OrchaGoldenError as error:
            # The output is paid for, so it is kept for --golden-reuse even if the golden cannot be read.
            return as_error(check(record, self.suite.manifest, subject, None, outputs), Failure.of(error))
        record = replace(record, overridden=not writable or golden.case != self.subject)
        request = self.suite.request if writable and not record.marked_xfail else None
        record = check(record, self.suite.manifest, golden.case, golden.value, outputs, request)
        if self.suite.request and not request and record.status == "failed":
            why = MARKED_XFAIL if writable else "`orcha_golden` is overridden with other data than the file's"
            return replace(record, update=Update(refused=(why,)))
        return record

    def _golden(self, trial: Trial, subject: Case | MatchGroup) -> tuple[Golden, bool]:
        """The golden, and whether it is the file's content, which alone an update may build on."""
        on_disk = Golden.of(subject)
        if isinstance(subject, MatchGroup) or "orcha_golden" not in trial.overridden:
            return on_disk, True
        given = trial.fixture("orcha_golden")
        golden = given if isinstance(given, Golden) else Golden(subject, to_json(given))
        return golden, golden.value == Golden.of(golden.case).value
