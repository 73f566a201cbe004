"""Small questions about changes and paths that judging and accepting share."""

from collections.abc import Iterator

from pytest_orcha_golden.diff import Change, FieldPath, Json, Reason, Rules, compare, is_empty


def starts_with(path: FieldPath, prefix: FieldPath) -> bool:
    return path[: len(prefix)] == prefix


def golden_paths(change: Change) -> list[FieldPath]:
    """Where the change touches the golden: several lines for a merge, and nowhere for an extra item."""
    if change.reason is Reason.EXTRA_ITEM:
        return []
    if change.reason is Reason.MERGED_ITEMS:
        return [(*change.path[:-1], index) for index in change.golden_items]
    return [change.path]


def equivalent(path: FieldPath, first: Json, second: Json, rules: Rules) -> bool:
    """Whether two values for the field at `path` differ by noise at most."""
    for step in reversed(path):
        if isinstance(step, int):
            first, second = [first], [second]
        else:
            first, second = {step: first}, {step: second}
    return not compare(first, second, rules).material


def leaves(value: Json) -> Iterator[Json]:
    """The plain values that are not empty."""
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from leaves(child)
    elif not is_empty(value):
        yield value
