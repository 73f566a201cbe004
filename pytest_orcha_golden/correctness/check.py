"""From a case's outputs to its record: schema, verdict, and the update if one was asked for."""

import math
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from pytest_orcha_golden.correctness.judge import judge
from pytest_orcha_golden.correctness.policy import Request, decide
from pytest_orcha_golden.diff import Change, Json, Rules, has_non_finite
from pytest_orcha_golden.errors import OrchaGoldenError, Stage
from pytest_orcha_golden.runs.record import CaseRecord, CaseVerdict, Failure
from pytest_orcha_golden.suite.golden import write_golden
from pytest_orcha_golden.suite.model import Case, Manifest, MatchGroup, PipelineEntry

_DEFAULT_RULES = Rules().to_mapping()


def blank_record(manifest: Manifest, subject: Case | MatchGroup, pipeline: PipelineEntry) -> CaseRecord:
    """What is known before anything has run."""
    case = subject if isinstance(subject, Case) else None
    return CaseRecord(
        id=subject.id,
        verdict=CaseVerdict.ERROR,
        status="failed",
        type=case.type if case else "match-group",
        group=case is None,
        description=subject.description,
        pipeline=pipeline.name,
        pipeline_kind=pipeline.kind,
        document=manifest.relative(case.pdf) if case else None,
        golden_file=manifest.relative(subject.golden),
    )


def as_error(record: CaseRecord, failure: Failure) -> CaseRecord:
    return replace(
        record,
        verdict=CaseVerdict.ERROR,
        status="failed",
        error=failure,
        material=(),
        trivial=(),
        protected=(),
        known_failures=(),
        repeats=(),
    )


def check(
    record: CaseRecord,
    manifest: Manifest,
    subject: Case | MatchGroup,
    golden: Json,
    outputs: Sequence[Json],
    request: Request | None = None,
    before_writing: Callable[[Json], None] | None = None,
) -> CaseRecord:
    """The record with its verdict. Only with a `request` is a golden written."""
    non_finite = any(map(has_non_finite, outputs))
    stored = _storable if non_finite else _unchanged
    record = replace(record, golden=golden, outputs=tuple(map(stored, outputs)), error=None, update=None)
    record = replace(record, non_finite=non_finite or record.non_finite)
    try:
        if isinstance(subject, Case) and (failure := _schema_failure(manifest, subject, outputs)):
            return as_error(record, failure)
        judgement = judge(subject, golden, outputs)
        decision = request and decide(subject, golden, judgement, request)
        if decision and decision.golden is not None:
            if before_writing:
                before_writing(decision.golden)
            write_golden(subject.golden, decision.golden)
            golden = decision.golden
            record = replace(record, golden=golden, update=decision.update)
            judgement = judge(subject, golden, judgement.outputs)
    except OrchaGoldenError as error:
        return as_error(record, Failure.of(error))
    rules = subject.rules.to_mapping() if isinstance(subject, Case) else _DEFAULT_RULES
    return replace(
        record,
        verdict=judgement.verdict,
        status=judgement.status,
        material=tuple(map(_storable_change, judgement.material)) if non_finite else judgement.material,
        trivial=judgement.trivial,
        protected=judgement.protected,
        known_failures=judgement.known_failures,
        repeats=judgement.repeats,
        update=decision.update if decision else None,
        rules=None if rules == _DEFAULT_RULES else rules,
        outputs=tuple(map(stored, judgement.outputs)),
    )


def _schema_failure(manifest: Manifest, case: Case, outputs: Sequence[Json]) -> Failure | None:
    for output in outputs:
        if violations := manifest.schemas.violations(case.type, output):
            heading = f"The output breaks the schema {case.type!r}. Fix the pipeline, or replace it under `schemas`."
            return Failure(stage=Stage.SCHEMA, message="\n  ".join([heading, *violations]))
    return None


def _unchanged(value: Json) -> Json:
    return value


def _storable(value: Json) -> Json:
    """JSON would turn NaN into null, which reads as a missing value."""
    if isinstance(value, dict):
        return {key: _storable(child) for key, child in value.items()}
    if isinstance(value, list):
        return [_storable(child) for child in value]
    return f"<{value}>" if isinstance(value, float) and not math.isfinite(value) else value


def _storable_change(change: Change) -> Change:
    return replace(change, actual=_storable(change.actual))
