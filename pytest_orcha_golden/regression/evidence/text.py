"""Evidence from a value that stands in the document's text on one side only.

The one side must stand there plainly, and the other not in any spelling. Even so a right value can be
missing from the text: worked out, reworded, or part of a picture. Where that may be, this is a hint.
"""

import re
from collections.abc import Iterator
from datetime import date
from decimal import Decimal

from rapidfuzz.distance import OSA

from pytest_orcha_golden.diff import Json, Reason, format_value, value_at
from pytest_orcha_golden.diff.paths import get_spelled
from pytest_orcha_golden.regression.evidence.arithmetic import Arithmetic
from pytest_orcha_golden.regression.evidence.dates import as_date
from pytest_orcha_golden.regression.evidence.equations import amounts_of
from pytest_orcha_golden.regression.evidence.fields import LINES, Kind, kind_of, shape
from pytest_orcha_golden.regression.evidence.numbers import CENT, as_number
from pytest_orcha_golden.regression.evidence.printed import Printed
from pytest_orcha_golden.regression.evidence.sides import Dispute, Side
from pytest_orcha_golden.regression.evidence.words import squeeze
from pytest_orcha_golden.regression.verdicts import Evidence, Source

_CURRENCIES = {
    "EUR": r"€|\beuros?\b",
    "USD": r"\$|\bdollars?\b",
    "GBP": r"£|\b(?:pfund|pounds?|sterling)\b",
    "CHF": r"\b(?:s?fr\b|franken|francs?)",
}
_NEVER_ABSENT = (("invoicenumber",), ("invoicedate",), ("total",), ("issuer", "name"), ("issuer", "iban"))
_DIRECT_DEBIT = re.compile(r"lastschrift|abgebucht|bankeinzug|mandat|direct\sdebit", re.I)
_LONGEST = 1000
_COMMON = 100


class Text:
    def __init__(self, printed: Printed, arithmetic: Arithmetic) -> None:
        self._printed = printed
        self._arithmetic = arithmetic

    def evidence(self, dispute: Dispute) -> Iterator[Evidence]:
        if not self._printed.text.strip() or kind_of(dispute.change.path) is Kind.DERIVED:
            return
        for side, rival in dispute.both_ways():
            if (decisive := self._favours(dispute, side, rival)) is not None:
                detail = _detail(dispute, side, rival)
                if self._printed.is_ocr:
                    detail += " (a scanner's reading of the page)"
                yield Evidence(Source.TEXT, side.if_right, detail, decisive and not self._printed.is_ocr)

    def _favours(self, dispute: Dispute, side: Side, rival: Side) -> bool | None:
        """None if the text does not favour the side; else whether that decides."""
        kind, steps = kind_of(dispute.change.path), shape(dispute.change.path)
        if dispute.change.reason in (Reason.MERGED_ITEMS, Reason.SPLIT_ITEM):
            return self._amounts(side, rival) if steps[0] == LINES else None
        if rival.value is None:
            return self._presence(dispute, side)
        if (day := as_date(side.value)) and (other_day := as_date(rival.value)):
            return self._date(day, other_day, side)
        if kind is Kind.CURRENCY:
            return self._currency(side.value, rival.value)
        if kind in (Kind.CODE, Kind.PROSE):
            return self._words(kind, side, rival)
        number, other = as_number(side.value), as_number(rival.value)
        if number is None or other is None:
            return None
        decisive = self._number(abs(number), abs(other), dispute, side)
        # The text does not say which sign is right, and a value that fails all its sums may be wrong too.
        return decisive and number * other > 0 and not self._arithmetic.refutes(side, dispute)

    def _number(self, number: Decimal, other: Decimal, dispute: Dispute, side: Side) -> bool | None:
        numbers, path = self._printed.numbers, dispute.change.path
        # One and zero go without saying, a price is printed rounded, and 19% may be held as 0.19.
        spellings = {other, other.quantize(CENT), other * 100 if shape(path)[-1].endswith("rate") else other}
        if number not in numbers.plain or other in (0, 1) or spellings & numbers.possible:
            return None
        factors = [1 + sign * percent / 100 for percent in numbers.percentages for sign in (1, -1)]
        if any(abs(number * it - other) <= CENT or abs(other * it - number) <= CENT for it in factors):
            return False  # before or after a tax or a discount that the document names
        is_figure, misread = kind_of(path) is Kind.FIGURE, numbers.misread_as(other)
        # Small whole numbers are all over a page.
        is_common = number < _COMMON and number == number.to_integral_value()
        if number in misread:
            return (is_figure or len(number.normalize().as_tuple().digits) >= 3) and (
                not is_common or len(misread) == 1
            )
        # If the rival is a misreading of some other number on the page, both sides may be wrong.
        return is_figure and not is_common and not misread and self._covers(side)

    def _date(self, day: date, other: date, side: Side) -> bool | None:
        dates = self._printed.dates
        if day not in dates.plain or dates.may_show(other):
            return None
        if shape(side.paths[0]) != ("invoicedate",) and dates.may_imply(other):
            return False
        misread = {printed for printed in dates.possible if _is_misreading(other, printed)}
        return misread == {day} if misread else self._covers(side)

    def _words(self, kind: Kind, side: Side, rival: Side) -> bool | None:
        words = self._printed.words
        if not all(type(it.value) in (str, int) and len(str(it.value)) < _LONGEST for it in (side, rival)):
            return None
        text, other = str(side.value), str(rival.value)
        is_address = shape(side.paths[0])[-1].endswith("address")
        is_shown = words.shows(text) if kind is Kind.CODE else words.shows_prose(text, in_parts=is_address)
        if not is_shown or (share := words.share(other)) == 1:
            return None
        length = len(squeeze(text))
        if OSA.distance(squeeze(text), squeeze(other)) <= min(2, length // 3):
            return True
        is_foreign = (kind is Kind.CODE or share < 0.5) and not words.has_the_like_of(other)
        return is_foreign and length >= 4 and self._covers(side) and not _is_taken(side)

    def _currency(self, code: Json, other: Json) -> bool | None:
        if not all(isinstance(it, str) and it in _CURRENCIES for it in (code, other)):
            return None
        named, other_named = (
            bool(re.search(rf"{_CURRENCIES[it]}|(?<![a-z]){it}(?![a-z])", self._printed.text, re.I))
            for it in (code, other)
        )
        return self._printed.is_whole if named and not other_named else None

    def _amounts(self, side: Side, rival: Side) -> bool | None:
        """Lines that were joined or divided."""
        numbers, amounts = self._printed.numbers, amounts_of(side.value)
        all_printed = bool(amounts) and all(abs(amount) in numbers.plain for amount in amounts)
        made_up = any(abs(amount) not in numbers.possible for amount in amounts_of(rival.value))
        return self._printed.is_whole if all_printed and made_up else None

    def _presence(self, dispute: Dispute, side: Side) -> bool | None:
        """A value against none. An empty field can be right, and a printed value can be the wrong one."""
        steps = shape(dispute.change.path)
        if steps not in _NEVER_ABSENT or not self._shows(side.value):
            return None
        if steps[-1] == "iban":
            return not _DIRECT_DEBIT.search(self._printed.text) and not _is_taken(side)
        return side is dispute.old

    def _shows(self, value: Json) -> bool:
        if day := as_date(value):
            return day in self._printed.dates.plain
        if (number := as_number(value)) is not None:
            return abs(number) in self._printed.numbers.plain
        return isinstance(value, str) and len(value) < _LONGEST and self._printed.words.shows(value)

    def _covers(self, side: Side) -> bool:
        """Whether the text has the field's neighbours. If not, that part of the page may be a picture."""
        *parent, key = side.paths[0]
        neighbours = value_at(side.data, tuple(parent))
        return self._printed.is_whole and all(
            self._printed.words.share(value) >= 0.5
            for name, value in (neighbours.items() if isinstance(neighbours, dict) else ())
            if name != key and isinstance(value, str) and kind_of((name,)) in (Kind.CODE, Kind.PROSE)
        )


def _is_misreading(wrong: date, right: date) -> bool:
    swapped = (wrong.year, wrong.day, wrong.month) == (right.year, right.month, right.day)
    return swapped or OSA.distance(str(wrong), str(right)) == 1


def _is_taken(side: Side) -> bool:
    """Whether the side has this value in another field too, such as the issuer's name as the recipient's."""
    path, wanted = side.paths[0], squeeze(str(side.value))
    others = [value for key, value in side.data.items() if key != path[0]]
    others += [get_spelled(value, shape(path)[-1]) for value in others]
    return any(isinstance(value, str) and squeeze(value) == wanted for value in others)


def _detail(dispute: Dispute, side: Side, rival: Side) -> str:
    if dispute.change.reason in (Reason.MERGED_ITEMS, Reason.SPLIT_ITEM):
        return f"every {side.name} amount stands in the document, but not every {rival.name} one"
    found = f"{format_value(side.value)} stands in the document"
    return found if rival.value is None else f"{found}, and {format_value(rival.value)} does not"
