import copy
import decimal
import json
import pickle
import subprocess
import sys

import msgspec
import pytest

from pytest_orcha_golden.diff import (
    Change,
    assert_matches,
    assignment_of,
    compare,
    compared_fields,
    format_path,
    raw_differences,
)

NAN, INFINITY = float("nan"), float("inf")


def outline(diff):
    return [f"{format_path(change.path)} {change.reason}" for change in (*diff.material, *diff.trivial)]


@pytest.mark.parametrize(
    ("key", "expected", "actual", "reason"),
    [
        ("total", 1, NAN, "value-mismatch"),
        ("total", INFINITY, 1e308, "value-mismatch"),
        ("total", NAN, None, "missing-value"),
        ("total", NAN, NAN, None),
        ("total", 10**400, 1.5, "value-mismatch"),
        ("total", 10**23, 1e23, None),
        ("total", 2**70 + 1, 2**70, "value-mismatch"),
        ("total", 0.0, -0.0, None),
        ("total", 0, False, "type-mismatch"),
        ("total", 1234567890123.45, 1234567890123.46, "value-mismatch"),
        ("total", 10, 10.0050001, "value-mismatch"),
        ("total", 0.08, 0.077, "number-rounding"),
        ("total", 0.1234561, 0.1234564, "number-rounding"),
        ("total", 0.123456, 0.123457, "value-mismatch"),
        ("taxRate", 0.19, 0.19005, "number-rounding"),
        ("taxRate", 0.19, 0.191, "value-mismatch"),
        ("separate", 0.19, 0.191, "number-rounding"),
        ("OCRConfidence", 0.851, 0.702, "confidence-drift"),
        ("confidence", 0.85, 0.699, "confidence-shift"),
        ("confidence", 0.85, None, "missing-value"),
        ("note", "a ", "a", "whitespace"),
        ("note", "ü", "u\u0308", "unicode-form"),
        ("note", "a\u200b", "a", "value-mismatch"),
        ("note", "²", "2", "value-mismatch"),
        ("name", "a\u00a0b", "a b", "whitespace"),
        ("name", "a b", "ab", "value-mismatch"),
        ("name", "Maß", "MASS", "letter-case"),
        ("note", " ", None, "empty-value"),
        ("note", "", [], "empty-value"),
        ("note", "", 0, "type-mismatch"),
        ("note", [None], None, "missing-value"),
        ("note", {"reasoning": "a"}, None, None),
        ("debit-account", "4800", "6300", "value-mismatch"),
        ("debit-account", "4800", {"number": "4800"}, "type-mismatch"),
    ],
)
def test_one_field(key, expected, actual, reason):
    assert outline(compare({key: expected}, {key: actual})) == ([f"{key} {reason}"] if reason else [])
    # A long list takes another way to its verdict.
    filler = [{"id": number, key: expected} for number in range(40)]
    in_list = compare(filler, [*filler[:-1], {"id": 39, key: actual}])
    assert in_list.verdict == compare({key: expected}, {key: actual}).verdict


@pytest.mark.parametrize(
    ("expected", "actual", "path"),
    [
        ({"validation-results": {"math": "pass"}}, {"validation-results": {"math": "fail"}}, "math"),
        ({"validation-results": {"math": {"ok": 1}}}, {"validation-results": {"math": {"ok": 0}}}, "math.ok"),
        ({"fraud-flags": [{"a": 1, "b": 1}]}, {"fraud-flags": [{"a": 1, "b": 2}]}, "[0].b"),
        ({"cost-center": {"number": None, "name": "A"}}, {"cost-center": {"name": "B"}}, "name"),
        ({"issue": {"message": "a"}}, {"issue": {"message": "b"}}, "message"),
    ],
)
def test_no_silent_pass(expected, actual, path):
    [change] = compare(expected, actual).material
    assert format_path(change.path[1:]) == path


@pytest.mark.parametrize(
    ("expected", "actual", "note"),
    [
        (12.34, 1234, "a factor of 100: check the decimal separator"),
        (1234, 1.234, "a factor of 1,000: check the decimal separator"),
        (5, -5, "a flipped sign"),
        (1243.5, 1234.5, "swapped digits"),
        ("RE-0147", "RE-0417", "swapped digits"),
        ("2026-03-04", "2026-04-03", "day and month swapped"),
        ("04.03.2026", "03.04.2026", "day and month swapped"),
        (1234.5, "1.234,50", "a number that arrived as text"),
        ("4800", 4800, "text that arrived as a number"),
        (119, "120", None),
        (10, 11, None),
    ],
)
def test_notes(expected, actual, note):
    assert [change.note for change in compare(expected, actual).material] == [note]


def test_the_callers_decimal_context_has_no_say():
    with decimal.localcontext(prec=1):
        assert compare(10, 10.0050001).material


def test_ignored_changes_are_listed_and_leave_the_verdict_alone():
    diff = compare(
        {"reasoning": "a", "cost-center": {"number": "1"}}, {"cost-center": {"number": "1", "x": 2}}
    )
    assert diff.verdict == "identical"
    assert [change.path for change in diff.ignored] == [("reasoning",), ("cost-center", "x")]


def test_a_diff_is_untouched_by_later_edits_and_survives_copying():
    golden = [{"id": number, "confidence": 0.9} for number in range(50)]
    output = [line | {"confidence": 0.8} for line in golden]
    diff = compare(golden, output)
    output[0]["confidence"] = 0.9
    golden.clear()
    for each in (pickle.loads(pickle.dumps(diff)), copy.deepcopy(diff), diff):
        assert (each.verdict, len(each.trivial)) == ("trivial-only", 50)


def test_changes_round_trip_as_json():
    golden = {"line-items": [{"description": "A", "amount": 1}, {"description": "B", "amount": 2}], "x": 1}
    diff = compare(golden, {"line-items": [{"description": "A B", "amount": 3}]})
    assert msgspec.json.decode(msgspec.json.encode(diff.material), type=tuple[Change, ...]) == diff.material
    merged, missing = json.loads(json.dumps(diff.to_json()))["material"]
    assert (merged["golden-items"], merged["output-items"], merged["label"]) == ([0, 1], [0], "A")
    assert missing == {
        "path": ["x"],
        "expected": 1,
        "actual": None,
        "reason": "missing-value",
        "output-path": ["x"],
    }


def test_assert_matches():
    assert_matches({"name": "a"}, {"name": "A"})
    with pytest.raises(AssertionError, match=r"MATERIAL \(1\)\n  total\n    expected: 1\n    actual:   2"):
        assert_matches({"total": 1}, {"total": 2})


@pytest.mark.parametrize("wrap", [lambda it: [it, 1], lambda it: [it], lambda it: {"a": it}])
def test_the_deepest_allowed_nesting(wrap):
    def nested(confidence):
        value = {"id": 1, "confidence": confidence}
        for _ in range(99):
            value = wrap(value)
        return value

    assert compare(nested(0.9), nested(0.8)).verdict == "trivial-only"
    assert [change.reason for change in compare(nested(0.9), nested(0.1)).material] == ["confidence-shift"]


def test_compared_fields():
    value = {"a": [0, ""], "b": None, "reasoning": "x", "cost-center": {"number": "1", "name": "N"}, "c": 1}
    assert list(compared_fields(value, {"ignored-keys": ["c"]})) == [("a", 0), ("cost-center", "number")]


def test_assignment_of():
    assert assignment_of(("lines", 0, "debitAccount", "number")) == ("lines", 0, "debitAccount")
    assert assignment_of(("issuer", "number")) is None


def test_raw_differences_apply_no_rules():
    changes = raw_differences(
        {"__a": 1, "b": [1, 2], "c": None, "reasoning": "x"}, {"__a": 1.0, "b": [2], "reasoning": "y"}
    )
    assert [(change.path, change.expected, change.actual, change.reason) for change in changes] == [
        (("__a",), 1, 1.0, "type-mismatch"),
        (("b", 0), 1, 2, "value-mismatch"),
        (("b", 1), 2, None, "missing-item"),
        (("c",), None, None, "missing-value"),
        (("reasoning",), "x", "y", "value-mismatch"),
    ]


@pytest.mark.parametrize("key", ["a.b", "it's", 'say "x"', "'\"", "[0]", "", "a\\n", "0"])
def test_raw_differences_keep_odd_keys(key):
    assert [change.path for change in raw_differences({key: [1]}, {key: [2]})] == [(key, 0)]


def test_heavy_libraries_wait_until_items_are_left_to_pair():
    code = (
        "import sys; from pytest_orcha_golden.diff import compare; "
        "compare({'line-items': [{'a': 1}, {'a': 2}], 'b': 1}, {'line-items': [{'a': 2}, {'a': 1}], 'b': 2}); "
        "print({'numpy', 'rapidfuzz', 'lap', 'deepdiff'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
