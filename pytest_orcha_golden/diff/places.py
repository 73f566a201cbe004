"""Questions about the place of a change in a document."""

from collections.abc import Iterator

from pytest_orcha_golden.diff.change import Change, FieldPath, Json, Reason
from pytest_orcha_golden.diff.classes import assignment_of
from pytest_orcha_golden.diff.paths import same_key
from pytest_orcha_golden.diff.result import compare
from pytest_orcha_golden.diff.rules import Rules
from pytest_orcha_golden.diff.values import is_empty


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
    return not compare(nested(path, first), nested(path, second), rules).material


def nested(path: FieldPath, value: Json) -> Json:
    """A document that holds only this value, so that the rules for its place apply. Its lists have one item."""
    for step in reversed(path):
        value = [value] if isinstance(step, int) else {step: value}
    return value


def assignment_numbered_at(path: FieldPath) -> FieldPath | None:
    """The account or cost centre whose number stands at this path, if one does."""
    is_number = bool(path) and isinstance(path[-1], str) and same_key(path[-1], "number")
    return path[:-1] if is_number and assignment_of(path) == path[:-1] else None


def leaves(value: Json) -> Iterator[Json]:
    """The plain values that are not empty."""
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from leaves(child)
    elif not is_empty(value):
        yield value
