"""Every literal difference, with no rules."""

from pytest_orcha_golden.diff.change import Change, Reason
from pytest_orcha_golden.diff.values import to_json

_REASONS = {
    "values_changed": Reason.VALUE_MISMATCH,
    "type_changes": Reason.TYPE_MISMATCH,
    "dictionary_item_removed": Reason.MISSING_VALUE,
    "dictionary_item_added": Reason.EXTRA_VALUE,
    "iterable_item_removed": Reason.MISSING_ITEM,
    "iterable_item_added": Reason.EXTRA_ITEM,
}


def raw_differences(expected: object, actual: object) -> list[Change]:
    """Lists are compared by position, null is not absent, and 100 is not 100.0. Sorted by path."""
    from deepdiff import DeepDiff
    from deepdiff.helper import notpresent

    found = DeepDiff(
        to_json(expected),
        to_json(actual),
        view="tree",
        zip_ordered_iterables=True,
        threshold_to_diff_deeper=0,
        ignore_private_variables=False,
        ignore_nan_inequality=True,
    )
    changes = [
        Change(
            tuple(level.path(output_format="list")),
            None if level.t1 is notpresent else level.t1,
            None if level.t2 is notpresent else level.t2,
            _REASONS[kind],
        )
        for kind, levels in found.items()
        for level in levels
    ]
    return sorted(changes, key=lambda change: [(isinstance(step, str), step) for step in change.path])
