"""The worked cases in diff-cases.jsonl, which are model-labelled."""

import copy
import json
from pathlib import Path

import pytest

from pytest_orcha_golden.diff import apply_changes, compare

LINES = Path(__file__).with_name("diff-cases.jsonl").read_text(encoding="utf-8").splitlines()
each_case = pytest.mark.parametrize("case", list(map(json.loads, LINES)), ids=lambda case: case["name"])


@each_case
def test_verdict_and_changes(case):
    before = copy.deepcopy(case)
    diff = compare(case["expected"], case["actual"], case.get("rules"))
    assert diff.verdict == case["verdict"]
    if "material" in case:
        assert [{"path": list(it.path), "reason": it.reason} for it in diff.material] == case["material"]
    assert case == before


@each_case
def test_the_verdict_is_the_same_both_ways_round(case):
    assert compare(case["actual"], case["expected"], case.get("rules")).verdict == case["verdict"]


@each_case
def test_accepting_everything_leaves_nothing_material(case):
    expected, actual, rules = case["expected"], case["actual"], case.get("rules")
    patched = apply_changes(expected, actual, compare(expected, actual, rules).material, rules)
    assert patched.refused == ()
    assert compare(patched.value, actual, rules).material == ()
