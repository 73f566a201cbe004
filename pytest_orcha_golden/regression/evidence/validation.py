"""A validation status is no evidence of its own. It can only follow the values that it checks."""

import re
from collections.abc import Iterator, Sequence

from pytest_orcha_golden.diff import Json, format_path, value_at
from pytest_orcha_golden.diff.paths import get_spelled
from pytest_orcha_golden.regression.evidence.fields import Kind, kind_of, shape
from pytest_orcha_golden.regression.evidence.sides import Dispute
from pytest_orcha_golden.regression.verdicts import Evidence, JudgedChange, Source

_PASSED = ("pass", "passed", "ok", "valid", "success")
_FAILED = ("fail", "failed", "error", "invalid", "warning", "warn")
_NAMING_KEYS = ("check", "name", "type", "id", "ruleid")
_ARITHMETIC = re.compile(r"math|arithmetic|total|sum|amount|^tax$")


def validation_evidence(dispute: Dispute, others: Sequence[JudgedChange]) -> Iterator[Evidence]:
    path, steps = dispute.change.path, shape(dispute.change.path)
    if len(steps) != 3 or (steps[0], steps[2]) != ("validationresults", "status"):
        return
    check = steps[1] if steps[1] != "*" else _name_of(value_at(dispute.old.data, path[:2]))
    causes = [judged for judged in others if _is_checked_by(check, judged)]
    for side, rival in dispute.both_ways():
        agrees = str(side.value).lower() in _PASSED and str(rival.value).lower() in _FAILED
        if agrees and {cause.direction for cause in causes} == {side.if_right}:
            detail = f"it follows {format_path(causes[0].change.path)}, which is {side.if_right}"
            yield Evidence(Source.VALIDATION, side.if_right, detail)


def _name_of(entry: Json) -> str:
    names = (get_spelled(entry, key) for key in _NAMING_KEYS)
    return shape((next((name for name in names if isinstance(name, str)), ""),))[0]


def _is_checked_by(check: str, judged: JudgedChange) -> bool:
    path = judged.change.path
    if kind_of(path) is Kind.DERIVED:
        return False
    if code := next((code for code in ("iban", "vatid") if code in check), None):
        return shape(path)[-1] == code
    in_a_sum = kind_of(path) is Kind.FIGURE or any(it.source is Source.ARITHMETIC for it in judged.evidence)
    return in_a_sum and bool(_ARITHMETIC.search(check))
