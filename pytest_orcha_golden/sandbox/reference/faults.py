"""Mistakes that a model makes, planted on request. All but `flaky-account` are the same every time."""

import random
from copy import deepcopy

from pytest_orcha_golden.errors import InputError

from .assignment import assigned
from .sums import add_up
from .validation import check_figures
from .values import Data

DATA_FAULTS = ("wrong-account", "wrong-total", "drop-line", "merge-lines", "flaky-account")
_SUSPENSE_ACCOUNT = {"number": "9999", "name": "Ungeklärte Posten"}


def apply_fault(data: Data, fault: str, *, accounts: list[Data], rng: random.Random) -> Data:
    """A copy with the mistake, validated again. A document with no place for the mistake is unchanged."""
    if fault not in DATA_FAULTS:
        raise InputError(f"'{fault}' is not a fault in the data. Choose from {', '.join(DATA_FAULTS)}.")
    faulty = deepcopy(data)
    lines = faulty.get("line-items") or []
    if fault == "wrong-account" or (fault == "flaky-account" and rng.random() < 0.5):
        _misassign(lines, accounts)
    elif fault == "wrong-total" and faulty.get("total") is not None:
        faulty["total"] = round(faulty["total"] + 100, 2)
    elif fault == "drop-line":
        del lines[-1:]
    elif fault == "merge-lines" and len(lines) > 1:
        lines[:2] = [_merged(*lines[:2])]
    if "validation-results" in faulty:
        faulty["validation-results"] |= check_figures(faulty)
    return faulty


def _misassign(lines: list[Data], accounts: list[Data]) -> None:
    """Book the first line to the account that follows its own in the chart."""
    if not lines or "debit-account" not in lines[0]:
        return
    right = lines[0]["debit-account"] or {"number": "", "confidence": 0.5}
    others = [account for account in accounts if account["number"] != right["number"]]
    wrong = min(
        others,
        key=lambda account: (account["number"] < right["number"], account["number"]),
        default=_SUSPENSE_ACCOUNT,
    )
    lines[0]["debit-account"] = assigned(
        wrong, right["confidence"], "The line looks like this kind of expense."
    )


def _merged(first: Data, second: Data) -> Data:
    merged = first | {"description": f"{first['description']} und {second['description']}"}
    if "amount" in first:
        amount = add_up([first, second], "amount")
        merged |= {"quantity": 1, "unit-price": amount, "amount": amount}
    return merged
