import json

import msgspec
import pytest

from pytest_orcha_golden.diff import Change, Reason, apply_changes, compare

A, B, C, D = (
    {"description": description, "amount": amount}
    for description, amount in (("Anfahrt", 45), ("Hotel", 120), ("Porto", 4.9), ("Toner", 80))
)


def accept(golden, output, *reasons, anchors=()):
    changes = [it for it in compare(golden, output).material if not reasons or it.reason in reasons]
    return apply_changes(golden, output, changes, anchors=anchors)


def test_key_order_stays_and_a_new_key_joins_its_neighbour():
    golden = {"a": 1, "name": "x", "gone": 1, "null": 1, "z": 1}
    output = {"first": 0, "z": 2, "null": None, "a": 1.001, "new": 5, "name": "X"}
    value = accept(golden, output).value
    assert json.dumps(value) == '{"first": 0, "a": 1, "new": 5, "name": "x", "null": null, "z": 2}'


def test_an_assignments_number_brings_the_rest_and_its_confidence_does_not():
    old = {"number": "1", "name": "Alt", "confidence": 0.9, "reasoning": "a"}
    golden = {"debit-account": old, "cost-center": old}
    new = {"number": "2", "name": "Neu", "confidence": 0.8, "reasoning": "b"}
    output = {"debit-account": new, "cost-center": new | {"number": "1", "confidence": 0.1}}
    assert accept(golden, output).value == {"debit-account": new, "cost-center": old | {"confidence": 0.1}}


def test_a_value_lands_on_its_line_whatever_moved():
    golden, output = {"line-items": [A, B, C]}, {"line-items": [C | {"amount": 5.5}, D, B]}
    assert accept(golden, output, "value-mismatch").value["line-items"] == [A, B, C | {"amount": 5.5}]
    assert accept(golden, output, "extra-item").value["line-items"] == [A, B, C, D]
    assert accept(golden, output, "missing-item").value["line-items"] == [B, C]


def test_a_new_order_alone_keeps_the_goldens_items():
    golden, output = [A, B, C], [C | {"amount": 1}, D, A]
    assert accept(golden, output, "order-changed").value == [C, B, A]


def test_changes_read_back_from_json_apply_and_foreign_ones_are_refused():
    golden, output = {"line-items": [A, B, C]}, {"line-items": [C, {"description": "Reise", "amount": 165}]}
    stored = msgspec.json.decode(msgspec.json.encode(compare(golden, output).material), type=list[Change])
    foreign = Change(("total",), 1, 2, Reason.VALUE_MISMATCH)
    patched = apply_changes(golden, output, [*stored, foreign])
    assert patched.value["line-items"] == output["line-items"][::-1]
    assert (patched.applied, patched.refused) == (tuple(stored), (foreign,))


@pytest.mark.parametrize(
    ("key", "output", "result", "refused"),
    [
        ("line-items", [B, C], [C, B], []),
        ("line-items", [D, A, B, C], [D, B, A, C], []),
        ("line-items", [B], [A, B], ["missing-item"]),
        ("line-items", [A, C], [A, B, C], ["missing-item"]),
        ("line-items", None, [A, B, C], ["missing-value"]),
        ("ordered", [B], [A, B], ["missing-item"]),
        ("ordered", [D, B], [D, B], []),
        ("ordered", [D, A, B], [A, B], ["extra-item"]),
        ("ordered", [B, A, C], [A, B, C], ["order-changed"]),
        ("ordered", [C, B, A], [C, B, A], []),
    ],
)
def test_the_second_item_is_anchored(key, output, result, refused):
    patched = accept({key: [A, B, C]}, {key: output}, anchors=[(key, 1, "amount")])
    assert (patched.value[key], [change.reason for change in patched.refused]) == (result, refused)


def test_the_root_can_be_replaced():
    assert accept([1], {"a": 1}).value == {"a": 1}
    assert accept(None, 1).value == 1


@pytest.mark.parametrize(("before", "after"), [("pass", None), (["pass"], [])])
def test_a_check_that_loses_its_status_takes_the_rest_along(before, after):
    golden = {"validation-results": {"math": {"status": before, "message": "ok"}}}
    output = {"validation-results": {"math": {"status": after, "message": "not run"}}}
    assert accept(golden, output).value == output


def test_a_field_that_a_pattern_revives_is_accepted_as_its_own_change():
    rules = {"fields": {"**.suggestion.code": "exact"}}
    golden = {"cost-center": {"number": "1", "suggestion": {"code": 1}}}
    output = {"cost-center": {"number": "2", "suggestion": {"code": 2}}}
    changes = compare(golden, output, rules).material
    assert apply_changes(golden, output, changes, rules) == (output, changes, ())
