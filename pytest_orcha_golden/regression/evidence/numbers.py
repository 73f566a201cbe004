"""The numbers in a document's text, in German, English, French and Swiss spellings."""

import re
from collections import defaultdict
from decimal import Decimal
from functools import cached_property

from rapidfuzz.distance import OSA

CENT = Decimal("0.01")

_TOKEN = re.compile(r"[0-9](?:[0-9.,'’]{0,40}[0-9])?")
_SPACED = re.compile(r"(?<![0-9.,])[0-9]{1,3}(?: [0-9]{3}){1,5}(?:[.,][0-9]{1,6})?(?![0-9])")
_SPELLING = {
    ",": re.compile(r"(?:[0-9]+|[1-9][0-9]{0,2}(?:[.'’][0-9]{3})+)(?:,[0-9]+)?"),
    ".": re.compile(r"(?:[0-9]+|[1-9][0-9]{0,2}(?:[,'’][0-9]{3})+)(?:\.[0-9]+)?"),
}
_CENTS = re.compile(r"([.,])[0-9]{2}$")
_IN_A_CODE_BEFORE = re.compile(r"\w[-/:]$")
_IN_A_CODE_AFTER = re.compile(r"[-/:]\w")
_MINUS_BEFORE = re.compile(r"[-−–(] ?(?:[€$£]|[A-Z]{3})? ?$")
_MINUS_AFTER = re.compile(r" ?(?:[€$£]|[A-Z]{3})?[-−]")
_PERCENT = re.compile(r"\s?%")


class PrintedNumbers:
    """Magnitudes only, as documents and pipelines disagree on where a credit note's signs go."""

    def __init__(self, text: str) -> None:
        self.plain: set[Decimal] = set()
        """Those that stand as numbers of their own."""
        self.possible: set[Decimal] = set()
        """Also those in codes, and every other reading of a spelling that has several."""
        self.negative: set[Decimal] = set()
        self.percentages: set[Decimal] = set()
        tokens = [(match, _readings(match[0])) for match in _TOKEN.finditer(text)]
        marks = {cents[1] for match, readings in tokens if readings and (cents := _CENTS.search(match[0]))}
        for match, readings in tokens:
            # 1.234 has one reading in a document that writes all its cents in one way.
            values = {readings[mark] for mark in marks & set(readings)} or set(readings.values())
            self._add(
                values,
                text[max(0, match.start() - 6) : match.start()],
                text[match.end() : match.end() + 6],
                match[0],
            )
        for match in _SPACED.finditer(text):
            values = set(_readings(match[0].replace(" ", "")).values())
            self.possible |= values
            if _CENTS.search(match[0]):
                self.plain |= values

    def misread_as(self, number: Decimal) -> set[Decimal]:
        """The plain numbers that give this one if a digit is off, two are swapped, or the mark has moved."""
        digits = _digits(number)
        candidates = {it for variant in _variants(digits) for it in self._by_variant.get(variant, ())}
        return {it for it in candidates if _is_slip(digits, _digits(it))}

    @cached_property
    def _by_variant(self) -> dict[str, list[Decimal]]:
        found = defaultdict(list)
        for number in self.plain:
            for variant in _variants(_digits(number)) if as_number(number) is not None else ():
                found[variant].append(number)
        return found

    def _add(self, values: set[Decimal], before: str, after: str, token: str) -> None:
        self.possible |= values
        touches_letter = before[-1:].isalpha() or after[:1].isalpha()
        in_a_code = touches_letter or _IN_A_CODE_BEFORE.search(before) or _IN_A_CODE_AFTER.match(after)
        if len(values) == 1 and (_CENTS.search(token) or not in_a_code):
            self.plain |= values
        if _MINUS_BEFORE.search(before) or _MINUS_AFTER.match(after):
            self.negative |= values
        if _PERCENT.match(after):
            self.percentages |= values


def as_number(value: object) -> Decimal | None:
    """A JSON number by its decimal value; None for anything else, and for what no amount can be."""
    if isinstance(value, bool) or not isinstance(value, int | float | Decimal):
        return None
    number = Decimal(repr(value)) if isinstance(value, float) else Decimal(value)
    return number if number.is_finite() and abs(number) < 10**12 else None


def figure(number: Decimal) -> str:
    """With at least two decimals."""
    cents = number.quantize(CENT)
    return f"{cents if cents == number else number:f}"


def _digits(number: Decimal) -> str:
    return figure(number).replace(".", "")


def _variants(digits: str) -> set[str]:
    """Two numbers that are one slip apart have one of these in common."""
    return {digits, digits.strip("0"), *(digits[:at] + digits[at + 1 :] for at in range(len(digits)))}


def _is_slip(digits: str, other: str) -> bool:
    return digits.strip("0") == other.strip("0") or OSA.distance(digits, other) == 1


def _readings(token: str) -> dict[str, Decimal]:
    """The token's value under each decimal mark with which it is well formed."""
    readings = {}
    for mark, spelling in _SPELLING.items():
        if spelling.fullmatch(token):
            readings[mark] = Decimal(re.sub(f"[^0-9{mark}]", "", token).replace(mark, "."))
    return readings
