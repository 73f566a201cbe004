"""Giving each material change between two ingestions a direction, from evidence that needs no network."""

from collections.abc import Sequence

from pytest_orcha_golden.diff import Diff, Json
from pytest_orcha_golden.regression.evidence.arithmetic import Arithmetic
from pytest_orcha_golden.regression.evidence.checksums import checksum_evidence
from pytest_orcha_golden.regression.evidence.fields import significance
from pytest_orcha_golden.regression.evidence.golden import Golden
from pytest_orcha_golden.regression.evidence.printed import Printed
from pytest_orcha_golden.regression.evidence.sides import Dispute
from pytest_orcha_golden.regression.evidence.text import Text
from pytest_orcha_golden.regression.evidence.validation import validation_evidence
from pytest_orcha_golden.regression.verdicts import Direction, JudgedChange, Source, direction_of
from pytest_orcha_golden.suite.model import Case


def judge(
    diff: Diff, printed: Printed, goldens: Sequence[tuple[Case, Json]] = ()
) -> tuple[JudgedChange, ...]:
    """`diff` leads from the baseline to the new data."""
    old, new = diff.expected, diff.actual
    arithmetic = Arithmetic(old, new, printed)
    witnesses = [
        *(Golden(case, golden, old, new).evidence for case, golden in goldens),
        arithmetic.evidence,
        lambda dispute: checksum_evidence(dispute, printed),
        Text(printed, arithmetic).evidence,
    ]
    changes = []
    for change in diff.material:
        dispute = Dispute.of(change, old, new)
        evidence = tuple(item for witness in witnesses for item in witness(dispute))
        changes.append(JudgedChange(change, direction_of(evidence), evidence))
    return concluded(diff, changes)


def concluded(diff: Diff, changes: Sequence[JudgedChange]) -> tuple[JudgedChange, ...]:
    """The changes, most significant first, once each validation status has followed what it checks."""

    def followed(judged: JudgedChange) -> JudgedChange:
        if judged.direction is not Direction.UNKNOWN or any(
            it.source is Source.GOLDEN for it in judged.evidence
        ):
            return judged
        found = tuple(validation_evidence(Dispute.of(judged.change, diff.expected, diff.actual), changes))
        return JudgedChange(judged.change, direction_of(found), (*judged.evidence, *found))

    order = list(Direction)
    return tuple(
        sorted(
            map(followed, changes), key=lambda it: (order.index(it.direction), significance(it.change.path))
        )
    )
