"""What cannot be ticked, because `accept` would refuse it."""

from pytest_orcha_golden.diff import Change
from pytest_orcha_golden.runs.record import CaseRecord, CaseVerdict


def lock_of(record: CaseRecord, change: Change) -> str | None:
    """Why a material change cannot be accepted, or None if it can."""
    if record.can_accept(change):
        return "update refused" if record.update and record.update.refused else None
    if record.overridden:
        return "overridden by a fixture"
    if record.non_finite:
        return "output holds NaN"
    return "marked xfail" if record.marked_xfail else record.remark(change) or "flaky"


def can_create(record: CaseRecord) -> bool:
    doubtful = (
        record.repeats or record.non_finite or record.marked_xfail or record.overridden or record.update
    )
    return record.verdict is CaseVerdict.NO_GOLDEN and not doubtful
