"""The guard against output that has lost most of its golden."""

from collections.abc import Iterable

from pytest_orcha_golden.diff.change import Change, FieldPath, Json, Reason
from pytest_orcha_golden.diff.places import leaves
from pytest_orcha_golden.diff.values import is_empty


def collapse(golden: Json, outputs: Iterable[Json], changes: Iterable[Change]) -> str | None:
    """Why the changes must not be written, if so. A pipeline that half broke must not wipe out a golden."""
    if any(map(is_empty, outputs)):
        return "the output is empty"
    total = _count(golden)
    if total == 0:
        return None
    lost, by_list = 0, dict[FieldPath, int]()
    for change in changes:
        balance = _count(change.expected) - _count(change.actual)
        if change.reason in (Reason.MISSING_ITEM, Reason.EXTRA_ITEM):
            # A line that another replaced is a change, not a loss.
            by_list[change.path[:-1]] = by_list.get(change.path[:-1], 0) + balance
        else:
            lost += max(balance, 0)
    lost += sum(max(balance, 0) for balance in by_list.values())
    return f"the output has lost {lost} of the golden's {total} values" if lost * 2 > total else None


def _count(value: Json) -> int:
    return sum(1 for _ in leaves(value))
