"""Evidence from the check digits of an IBAN or a VAT id."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from rapidfuzz.distance import OSA
from stdnum import iban, vatin

from pytest_orcha_golden.regression.evidence.fields import Kind, kind_of, shape
from pytest_orcha_golden.regression.evidence.printed import Printed
from pytest_orcha_golden.regression.evidence.sides import Dispute
from pytest_orcha_golden.regression.evidence.words import squeeze
from pytest_orcha_golden.regression.verdicts import Evidence, Source


class _Check(NamedTuple):
    noun: str
    is_valid: Callable[[str], bool]
    digits: re.Pattern[str]
    """Where the check digits stand."""


_CHECKS = {
    "iban": _Check("IBAN", iban.is_valid, re.compile(r"(?<=^..)..")),
    "vatid": _Check("VAT id", vatin.is_valid, re.compile(r"(?<=^fr)..|(?<=^be.{8})..|.(?=b..$)|.$")),
}
_MOST_SLIPS = 3
_LONGEST = 100


def checksum_evidence(dispute: Dispute, printed: Printed) -> Iterator[Evidence]:
    path = dispute.change.path
    if kind_of(path) is not Kind.CODE or shape(path)[-1] not in _CHECKS:
        return
    if not all(isinstance(it.value, str) and len(it.value) < _LONGEST for it in (dispute.old, dispute.new)):
        return
    check = _CHECKS[shape(path)[-1]]
    for side, rival in dispute.both_ways():
        if check.is_valid(side.value) and not check.is_valid(rival.value):
            doubt = _doubt(check, side.value, rival.value, printed)
            detail = f"the {side.name} {check.noun} is valid, and the {rival.name} one is not"
            yield Evidence(
                Source.CHECKSUM, side.if_right, f"{detail}, but {doubt}" if doubt else detail, not doubt
            )


def _doubt(check: _Check, valid: str, invalid: str, printed: Printed) -> str | None:
    """Why the invalid id may be the right reading. Invoices carry mistyped ids, and copying one is right."""
    if printed.words.shows(invalid):
        return "that one stands in the document"
    first, second = squeeze(valid), squeeze(invalid)
    if first == second:
        return "they differ only in how they are written"
    if OSA.distance(first, second) > _MOST_SLIPS:
        return "they are so unlike that it may be another party's"
    # Any id at all can be made valid in this way, so it shows nothing about what is printed.
    if check.digits.sub("", first) == check.digits.sub("", second) and not printed.words.shows(valid):
        return "only the check digits differ, and those can be computed"
    return None
