"""Every literal difference, with no rules."""

from collections.abc import Iterator

from pytest_orcha_golden.diff.change import Change, FieldPath, Json, Reason
from pytest_orcha_golden.diff.values import to_json


def raw_differences(expected: object, actual: object) -> list[Change]:
    """Lists are compared by position, null is not absent, and 100 is not 100.0. Sorted by path."""
    return list(_differences(to_json(expected), to_json(actual), ()))


def _differences(a: Json, b: Json, path: FieldPath) -> Iterator[Change]:
    if type(a) is not type(b):
        yield Change(path, a, b, Reason.TYPE_MISMATCH)
    elif isinstance(a, dict):
        yield from _children(a, b, path, Reason.MISSING_VALUE, Reason.EXTRA_VALUE)
    elif isinstance(a, list):
        yield from _children(
            dict(enumerate(a)), dict(enumerate(b)), path, Reason.MISSING_ITEM, Reason.EXTRA_ITEM
        )
    elif a != b and (a == a or b == b):
        yield Change(path, a, b, Reason.VALUE_MISMATCH)


def _children(a: Json, b: Json, path: FieldPath, missing: Reason, extra: Reason) -> Iterator[Change]:
    for step in sorted(a.keys() | b.keys()):
        if step in a and step in b:
            yield from _differences(a[step], b[step], (*path, step))
        else:
            yield Change((*path, step), a.get(step), b.get(step), missing if step in a else extra)
