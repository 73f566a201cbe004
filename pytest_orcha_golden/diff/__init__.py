"""The semantic diff: what differs between a golden and an output, and whether it matters."""

from pytest_orcha_golden.diff.change import Change, FieldPath, Json, Reason, Verdict
from pytest_orcha_golden.diff.classes import assignment_of, compared_fields
from pytest_orcha_golden.diff.jsontext import dump_json, format_value, parse_json, read_json
from pytest_orcha_golden.diff.patch import Patched, apply_changes
from pytest_orcha_golden.diff.paths import format_path, generalize, same_key, value_at
from pytest_orcha_golden.diff.pattern import Pattern
from pytest_orcha_golden.diff.raw import raw_differences
from pytest_orcha_golden.diff.result import Diff, assert_matches, compare
from pytest_orcha_golden.diff.rules import RULES_SCHEMA, Rules
from pytest_orcha_golden.diff.text import format_changes
from pytest_orcha_golden.diff.values import has_non_finite, is_empty, to_json

__all__ = [
    "RULES_SCHEMA",
    "Change",
    "Diff",
    "FieldPath",
    "Json",
    "Patched",
    "Pattern",
    "Reason",
    "Rules",
    "Verdict",
    "apply_changes",
    "assert_matches",
    "assignment_of",
    "compare",
    "compared_fields",
    "dump_json",
    "format_changes",
    "format_path",
    "format_value",
    "generalize",
    "has_non_finite",
    "is_empty",
    "parse_json",
    "raw_differences",
    "read_json",
    "same_key",
    "to_json",
    "value_at",
]
