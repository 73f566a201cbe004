"""Evidence from a sum that holds on one side only.

Right readings fail sums too, as invoices have discounts and charges that the data does not hold. So a sum
decides only where nothing of that kind can be at work, and is otherwise a hint.
"""

from collections.abc import Iterator
from decimal import Decimal

from pytest_orcha_golden.diff import Json
from pytest_orcha_golden.regression.evidence.equations import Equation, Equations, Outcome, Sum, amounts_of
from pytest_orcha_golden.regression.evidence.fields import LINES, shape
from pytest_orcha_golden.regression.evidence.numbers import as_number
from pytest_orcha_golden.regression.evidence.printed import Printed
from pytest_orcha_golden.regression.evidence.sides import Dispute, Side
from pytest_orcha_golden.regression.verdicts import Evidence, Source

_UNSIGNED = (Sum.LINE, Sum.RATE)


class Arithmetic:
    def __init__(self, old: Json, new: Json, printed: Printed) -> None:
        self._equations = {"old": Equations(old), "new": Equations(new)}
        self._printed = printed

    def evidence(self, dispute: Dispute) -> Iterator[Evidence]:
        for side, rival in dispute.both_ways():
            ours, theirs = self._involving(side, dispute), self._involving(rival, dispute)
            is_sound = all(equation.outcome is not Outcome.FAILS for equation in ours.values())
            for name, equation in ours.items():
                other = theirs.get(name)
                if equation.outcome is not Outcome.HOLDS or (other and other.outcome is Outcome.HOLDS):
                    continue
                if name is Sum.LINES and not self._moves_the_sum(dispute, side, rival):
                    continue
                if other is None:
                    decisive = rival.value is None and self._is_printed(side.value)
                    detail = f"{equation} ({side.name}); a figure is missing ({rival.name})"
                else:
                    decisive = self._decides(name, equation, other, dispute, side, rival)
                    detail = f"{equation} ({side.name}); {other} ({rival.name})"
                yield Evidence(Source.ARITHMETIC, side.if_right, detail, decisive and is_sound)

    def refutes(self, side: Side, dispute: Dispute) -> bool:
        """Whether the side's value is a term of some sums, and all of them fail."""
        return {equation.outcome for equation in self._involving(side, dispute).values()} == {Outcome.FAILS}

    def _involving(self, side: Side, dispute: Dispute) -> dict[Sum, Equation]:
        return self._equations[side.name].involving(side.paths[0] if side.paths else dispute.change.path)

    def _decides(
        self, name: Sum, holding: Equation, failing: Equation, dispute: Dispute, side: Side, rival: Side
    ) -> bool:
        if failing.outcome is not Outcome.FAILS:
            return False
        if name is Sum.LINES:
            if holding.terms[-1] != failing.terms[-1] or shape(dispute.change.path)[0] != LINES:
                return False
            # A single line that is given the subtotal as its amount would always add up.
            mine, theirs = self._equations[side.name].amounts, self._equations[rival.name].amounts
            if len(mine) == 1 and mine.total() == 1 and theirs and not mine <= theirs:
                return False
        # Where two terms changed, one may have been put right and the other broken.
        elif sum(a != b for a, b in zip(holding.terms, failing.terms, strict=True)) > 1:
            return False
        value, other = as_number(side.value), as_number(rival.value)
        if value is None or other is None:
            return True
        if name in _UNSIGNED and (value < 0) != (other < 0):
            return False
        if value == -other:
            return not self._sign_may_be_meant(other, rival)
        # Both the rival and what it is off by are printed: a discount or a charge, most likely.
        return not (
            self._is_printed(other) and self._is_printed(failing.gap) and failing.gap not in holding.terms
        )

    def _sign_may_be_meant(self, value: Decimal, side: Side) -> bool:
        """Whether this is a credit note's total or subtotal, the one figure that carries the minus sign."""
        is_credit = self._equations[side.name].is_credit_note or abs(value) in self._printed.numbers.negative
        return value < 0 and is_credit and len(side.paths[0]) == 1

    def _moves_the_sum(self, dispute: Dispute, side: Side, rival: Side) -> bool:
        """An amount that has only gone to another line is not why the lines' sum differs."""
        if shape(dispute.change.path)[0] != LINES:
            return True
        mine, theirs = self._equations[side.name].amounts, self._equations[rival.name].amounts
        gained, lost = _amounts(side), _amounts(rival)
        return (
            sum(gained) != sum(lost)
            and all(mine[amount] > theirs[amount] for amount in gained)
            and all(theirs[amount] > mine[amount] for amount in lost)
        )

    def _is_printed(self, value: object) -> bool:
        number = as_number(value)
        return number is not None and bool(number) and abs(number) in self._printed.numbers.plain


def _amounts(side: Side) -> list[Decimal]:
    return [number] if (number := as_number(side.value)) else amounts_of(side.value)
