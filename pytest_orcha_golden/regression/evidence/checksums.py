"""Evidence from the check digits of an IBAN or a VAT id."""

from collections.abc import Iterator

from rapidfuzz.distance import OSA
from stdnum import iban, vatin

from pytest_orcha_golden.regression.evidence.fields import Kind, kind_of, shape
from pytest_orcha_golden.regression.evidence.printed import Printed
from pytest_orcha_golden.regression.evidence.sides import Dispute
from pytest_orcha_golden.regression.evidence.words import squeeze
from pytest_orcha_golden.regression.verdicts import Evidence, Source

_CHECKS = {"iban": ("IBAN", iban.is_valid), "vatid": ("VAT id", vatin.is_valid)}
_MOST_SLIPS = 3
_LONGEST = 100


def checksum_evidence(dispute: Dispute, printed: Printed) -> Iterator[Evidence]:
    path = dispute.change.path
    if kind_of(path) is not Kind.CODE or shape(path)[-1] not in _CHECKS:
        return
    if not all(isinstance(it.value, str) and len(it.value) < _LONGEST for it in (dispute.old, dispute.new)):
        return
    noun, is_valid = _CHECKS[shape(path)[-1]]
    for side, rival in dispute.both_ways():
        if is_valid(side.value) and not is_valid(rival.value):
            # Invoices carry mistyped ids, and copying one is right. A valid id that is quite unlike the
            # other may be another party's.
            slips = OSA.distance(squeeze(side.value), squeeze(rival.value))
            is_copied = not printed.is_ocr and printed.words.shows(rival.value)
            detail = f"the {side.name} {noun} is valid, and the {rival.name} one is not"
            yield Evidence(Source.CHECKSUM, side.if_right, detail, 0 < slips <= _MOST_SLIPS and not is_copied)
