"""The sums that one side's figures should satisfy, and how each of them comes out."""

from collections import Counter
from collections.abc import Iterable, Iterator
from decimal import Decimal
from enum import Enum, auto
from functools import cached_property

from msgspec import Struct

from pytest_orcha_golden.diff import FieldPath, Json, value_at
from pytest_orcha_golden.diff.paths import get_spelled, last_word
from pytest_orcha_golden.regression.evidence.fields import BREAKDOWNS, LINES, shape
from pytest_orcha_golden.regression.evidence.numbers import CENT, as_number, figure

_ZERO = Decimal(0)
_ROUNDING = 5 * CENT  # Swiss invoices round to five cents
_ADJUSTMENTS = frozenset({"adjustment", "discount", "freight", "shipping", "surcharge"})
_TOTALS = ("subtotal", "taxamount", "total")


class Sum(Enum):
    LINE = auto()
    LINES = auto()
    TOTAL = auto()
    RATE = auto()
    NETS = auto()
    TAXES = auto()


class Outcome(Enum):
    HOLDS = auto()
    EXCUSED = auto()
    """It is off, in a way in which right readings of real invoices are off too."""
    FAILS = auto()


class Equation(Struct, frozen=True):
    wording: str
    terms: tuple[Decimal, ...]
    """The last is the stated result."""
    computed: Decimal
    outcome: Outcome

    @property
    def gap(self) -> Decimal:
        return abs(self.computed - self.terms[-1])

    def __str__(self) -> str:
        working = self.wording.format(*map(figure, self.terms), computed=figure(self.computed.quantize(CENT)))
        return working if self.outcome is Outcome.HOLDS else f"{working}, not {figure(self.terms[-1])}"


class Equations:
    def __init__(self, data: Json) -> None:
        self._data = data
        self._subtotal, self._tax, self._total = (number_in(data, name) for name in _TOTALS)

    @cached_property
    def amounts(self) -> Counter[Decimal]:
        return Counter(amounts_of(self._list(LINES)))

    @cached_property
    def is_credit_note(self) -> bool:
        return "credit" in str(get_spelled(self._data, "invoicesubtype")).lower()

    def involving(self, path: FieldPath) -> dict[Sum, Equation]:
        """Those in which the field or the line is a term."""
        found: dict[Sum, Equation | None] = {}
        match shape(path):
            case ("subtotal",):
                found = {Sum.TOTAL: self._totals, Sum.NETS: self._nets}
                found[Sum.LINES] = self._lines if self.amounts else None
            case ("taxamount",):
                found = {Sum.TOTAL: self._totals, Sum.TAXES: self._taxes}
            case ("total",):
                found = {Sum.TOTAL: self._totals}
            case ("lineitems",) | ("lineitems", "*"):
                found = {Sum.LINES: self._lines}
            case ("lineitems", "*", "quantity" | "unitprice" | "amount" as name):
                found = {Sum.LINE: _line(value_at(self._data, path[:2]))}
                found[Sum.LINES] = self._lines if name == "amount" else None
            case ("taxratebreakdowns", "*", "rate" | "net" | "tax" as name):
                found = {Sum.RATE: _rate(value_at(self._data, path[:2]))}
                found[Sum.NETS] = self._nets if name == "net" else None
                found[Sum.TAXES] = self._taxes if name == "tax" else None
        if self._subtotal is None and shape(path) in (("taxamount",), ("total",)) and self.amounts:
            found[Sum.LINES] = self._lines
        return {name: equation for name, equation in found.items() if equation}

    @cached_property
    def _totals(self) -> Equation | None:
        subtotal, tax, total = self._subtotal, self._tax, self._total
        if subtotal is None or tax is None or total is None:
            return None
        prepaid = sum(amounts_of(self._list("prepayments")), _ZERO)
        return self._equation(
            "subtotal {0} + tax {1} = {computed}",
            (subtotal, tax, total),
            subtotal + tax,
            also_off_by=[prepaid],
        )

    @cached_property
    def _lines(self) -> Equation | None:
        lines, tax = sum(self.amounts.elements(), _ZERO), self._tax or _ZERO
        if self._subtotal is None and self._total is None:
            return None
        stated = self._subtotal if self._subtotal is not None else (self._total or _ZERO) - tax
        for extra in self._adjustments():
            if abs(stated - lines) == abs(extra):
                wording = "the lines' {0} and the adjustment of {1} make {computed}"
                return Equation(wording, (lines, stated - lines, stated), stated, Outcome.HOLDS)
        # A receipt's lines include the tax.
        return self._equation("the lines add up to {computed}", (lines, stated), lines, also_off_by=[tax])

    @cached_property
    def _nets(self) -> Equation | None:
        return self._column("net", self._subtotal, "the nets by tax rate add up to {computed}")

    @cached_property
    def _taxes(self) -> Equation | None:
        return self._column("tax", self._tax, "the taxes by rate add up to {computed}")

    def _column(self, name: str, stated: Decimal | None, wording: str) -> Equation | None:
        column = [number_in(entry, name) for entry in self._list(BREAKDOWNS)]
        if stated is None or not column or None in column:
            return None
        computed = sum(filter(None, column), _ZERO)
        return self._equation(wording, (computed, stated), computed)

    def _equation(
        self, wording: str, terms: tuple[Decimal, ...], computed: Decimal, also_off_by: Iterable[Decimal] = ()
    ) -> Equation:
        gap = abs(computed - terms[-1])
        excused = any(abs(gap - abs(known)) <= CENT for known in (*also_off_by, *self._adjustments()))
        return _compared(wording, terms, computed, excused=excused or gap <= _ROUNDING)

    def _adjustments(self) -> Iterator[Decimal]:
        for key, value in self._data.items():
            named = last_word(key) in _ADJUSTMENTS or last_word(key[: -len("amount")]) in _ADJUSTMENTS
            if named and (number := as_number(value)):
                yield number

    def _list(self, name: str) -> list[Json]:
        found = get_spelled(self._data, name)
        return found if isinstance(found, list) else []


def number_in(entry: Json, name: str) -> Decimal | None:
    return as_number(get_spelled(entry, name))


def amounts_of(lines: Json) -> list[Decimal]:
    """The amounts, other than zero, of one line or of a list of lines."""
    return [
        amount
        for line in (lines if isinstance(lines, list) else [lines])
        if (amount := number_in(line, "amount"))
    ]


def _line(line: Json) -> Equation | None:
    quantity, price, amount = (number_in(line, name) for name in ("quantity", "unitprice", "amount"))
    if quantity is None or price is None or amount is None:
        return None
    # Which of the three carries a credit note's minus sign is a matter of custom.
    quantity, price, amount = abs(quantity), abs(price), abs(amount)
    product = quantity * price
    # The printed price is rounded, may be for a hundred or a thousand, and may be before a discount or tax.
    factors = [Decimal(1), CENT, CENT / 10]
    if product and Decimal("0.5") <= (percent := (amount / product * 100).to_integral_value() / 100) <= 1.25:
        factors.append(percent)
    excused = any(abs(product * it - amount) <= CENT + quantity * it * CENT / 2 for it in factors)
    return _compared(
        "quantity {0} × price {1} = {computed}", (quantity, price, amount), product, excused=excused
    )


def _rate(entry: Json) -> Equation | None:
    rate, net, tax = (number_in(entry, name) for name in ("rate", "net", "tax"))
    if rate is None or net is None or tax is None:
        return None
    computed = abs(net * rate) / (1 if abs(rate) < 1 else 100)
    # Tax that is rounded line by line drifts from the tax on the sum.
    excused = abs(computed - abs(tax)) <= 4 * _ROUNDING
    return _compared(
        "the tax on {1} at the rate {0} is {computed}", (rate, abs(net), abs(tax)), computed, excused=excused
    )


def _compared(wording: str, terms: tuple[Decimal, ...], computed: Decimal, *, excused: bool) -> Equation:
    holds = abs(computed - terms[-1]) <= CENT / 2
    return Equation(
        wording, terms, computed, Outcome.HOLDS if holds else Outcome.EXCUSED if excused else Outcome.FAILS
    )
