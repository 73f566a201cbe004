"""Naming the likely cause of a wrong value, where one is evident."""

import math
import re

from pytest_orcha_golden.diff.change import Json

_NUMBER = re.compile(r"-?[0-9][0-9.,]{0,30}")
_DATES = (
    re.compile(r"(?P<year>\d{4})-(?P<one>\d\d)-(?P<two>\d\d)"),
    re.compile(r"(?P<one>\d\d?)[./-](?P<two>\d\d?)[./-](?P<year>\d{4}|\d\d)"),
)
_LARGEST = 1e300


def likely_cause(expected: Json, actual: Json) -> str | None:
    if isinstance(expected, str) and isinstance(actual, str):
        return _text_cause(expected.strip(), actual.strip())
    if _is_number(expected) and _is_number(actual):
        return _number_cause(expected, actual)
    if _is_number(expected) and isinstance(actual, str) and expected in numbers_in(actual):
        return "a number that arrived as text"
    if _is_number(actual) and isinstance(expected, str) and actual in numbers_in(expected):
        return "text that arrived as a number"
    return None


def numbers_in(text: str) -> list[float]:
    """What the text would be as a number, read the English way and then the German way."""
    if not _NUMBER.fullmatch(text := text.strip()):
        return []
    readings = (text.replace(",", ""), text.replace(".", "").replace(",", "."))
    return [float(reading) for reading in readings if reading.count(".") <= 1]


def _is_number(value: Json) -> bool:
    return type(value) in (int, float) and -_LARGEST < value < _LARGEST


def _number_cause(expected: float, actual: float) -> str | None:
    if expected == -actual:
        return "a flipped sign"
    for factor in (100, 1000):
        if math.isclose(expected, actual * factor) or math.isclose(actual, expected * factor):
            return f"a factor of {factor:,}: check the decimal separator"
    return _swapped_digits(f"{expected:.2f}", f"{actual:.2f}")


def _text_cause(expected: str, actual: str) -> str | None:
    for form in _DATES:
        a, b = form.fullmatch(expected), form.fullmatch(actual)
        if a and b and a.group("year", "one", "two") == b.group("year", "two", "one"):
            return "day and month swapped"
    return _swapped_digits(expected, actual)


def _swapped_digits(a: str, b: str) -> str | None:
    if len(a) != len(b):
        return None
    places = [place for place, (x, y) in enumerate(zip(a, b, strict=True)) if x != y]
    if len(places) != 2 or places[1] != places[0] + 1:
        return None
    digits = slice(places[0], places[1] + 1)
    return "swapped digits" if a[digits].isdigit() and a[digits] == b[digits][::-1] else None
