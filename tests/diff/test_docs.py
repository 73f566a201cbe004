"""The examples in the pages about the diff are true."""

import json
import re
from pathlib import Path

import yaml

from pytest_orcha_golden.diff import RULES_SCHEMA, Reason, Rules, compare

DOCS = Path(__file__).parents[2] / "docs"
PAGE = (DOCS / "diff.md").read_text(encoding="utf-8")


def block(page, language):
    return re.search(f"```{language}\n(.*?)```", page, re.DOTALL)[1]


def test_the_first_example():
    names = {}
    exec(block(PAGE, "python"), names)
    assert len(names["diff"].trivial) == 1


def test_the_table_of_results():
    rows = re.findall(r"^\| `(.+?)` \| `(.+?)` \| (identical|trivial|material) \|", PAGE, re.MULTILINE)
    assert len(rows) > 10
    for golden, output, result in rows:
        assert compare(json.loads(golden), json.loads(output)).verdict.startswith(result)


def test_every_rule_and_reason_is_there():
    mapping = yaml.safe_load(block(PAGE, "yaml"))
    assert Rules.from_mapping(mapping) != Rules()
    assert set(mapping) == set(RULES_SCHEMA["properties"])
    assert all(f"`{reason}`" in PAGE for reason in Reason)


def test_the_syrupy_example(pytester):
    pytester.makepyfile(block((DOCS / "syrupy.md").read_text(encoding="utf-8"), "python"))
    for arguments in (["--snapshot-update"], []):
        pytester.runpytest_subprocess(*arguments).assert_outcomes(passed=1)
