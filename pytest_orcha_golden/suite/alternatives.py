"""Which changes a case's alternatives and known failures speak of."""

from pytest_orcha_golden.diff import Change, Diff, Pattern, Reason, assignment_of
from pytest_orcha_golden.diff.places import equivalent, golden_paths
from pytest_orcha_golden.suite.model import Case


def is_alternative(case: Case, diff: Diff, change: Change) -> bool:
    for pattern, values in case.expectations.alternatives:
        if not covers(pattern, change):
            continue
        path = (*change.path, "number")
        field = next(path[:length] for length in range(len(path) + 1) if pattern.selects(path[:length]))
        found = diff.locate(field)[1]
        if any(equivalent(field, value, found, case.rules) for value in values):
            return True
    return False


def covers(pattern: Pattern, change: Change) -> bool:
    if _is_whole_assignment(change) and pattern.selects((*change.path, "number")):
        return True
    return pattern.selects_change(change) and all(map(pattern.selects, golden_paths(change)))


def _is_whole_assignment(change: Change) -> bool:
    """An assignment that comes or goes is a change to its number, which is what it stands for."""
    return (
        change.reason in (Reason.MISSING_VALUE, Reason.EXTRA_VALUE)
        and assignment_of(change.path) == change.path
    )
