"""Whether two numbers, or two texts, differ in a way that matters."""

import math
import re
from decimal import MAX_PREC, Context, Decimal
from unicodedata import normalize

from pytest_orcha_golden.diff.change import Reason
from pytest_orcha_golden.diff.classes import Field

# Below this size, float arithmetic is off by less than the slack, and settles all but the borderline cases.
ORDINARY = 1e9
SLACK = 1e-6

_EXACT = Context(prec=MAX_PREC)
_MOST_PLACES = 6
_OF_CONFIDENCES = Reason.CONFIDENCE_DRIFT, Reason.CONFIDENCE_SHIFT
_OF_NUMBERS = Reason.NUMBER_ROUNDING, Reason.VALUE_MISMATCH
_MIDNIGHT = re.compile(r"(\d{4}-\d\d-\d\d)[T ]00:00(?::00(?:\.0+)?)?(?:Z|[+-]\d\d(?::?\d\d)?)?")


def judge_numbers(a: float, b: float, field: Field) -> Reason | None:
    """None if they are the same. Numbers count at their decimal value: 0.85 and 0.7 are 0.15 apart."""
    if a == b or (a != a and b != b):
        return None
    close, far = _OF_CONFIDENCES if field.is_confidence else _OF_NUMBERS
    are_fractions = field.tightens_fractions and -1 < a < 1 and -1 < b < 1
    if -ORDINARY < a < ORDINARY and -ORDINARY < b < ORDINARY:
        excess = abs(a - b) - field.tolerance
        if excess > SLACK:
            return far
        if excess < -SLACK and not are_fractions:
            return close
    elif any(isinstance(number, float) and not math.isfinite(number) for number in (a, b)):
        return far
    gap = _EXACT.subtract(Decimal(repr(a)), Decimal(repr(b))).copy_abs()
    if not gap:
        return None
    return close if gap <= Decimal(repr(max(tolerance_of(a, field), tolerance_of(b, field)))) else far


def tolerance_of(number: float, field: Field) -> float:
    """Two numbers agree within the greater of their tolerances. A unit price of 0.077 is not in cents."""
    if not (field.tightens_fractions and -1 < number < 1):
        return field.tolerance
    places = min(-int(Decimal(repr(number)).as_tuple().exponent), _MOST_PLACES)
    return min(field.tolerance, float(f"5e-{places + 1}")) if places > 2 else field.tolerance


def judge_texts(a: str, b: str, field: Field) -> Reason | None:
    if a == b:
        return None
    x, y = plain_text(a, field), plain_text(b, field)
    if x != y:
        if field.similar is not None and x and y and _jaro_winkler(x, y) >= field.similar:
            return Reason.SIMILAR_TEXT
        return Reason.VALUE_MISMATCH
    x, y = " ".join(a.split()), " ".join(b.split())
    if x == y:
        return Reason.WHITESPACE
    if normalize("NFC", x) == normalize("NFC", y):
        return Reason.UNICODE_FORM
    return Reason.DATE_SPELLING if field.is_date else Reason.LETTER_CASE


def plain_text(text: str, field: Field) -> str:
    """The text without all that is trivial in this field."""
    if field.fuzzy:
        text = " ".join(text.split())
        return text.lower() if text.isascii() else normalize("NFC", normalize("NFD", text).casefold())
    text = normalize("NFC", text.strip())
    if field.is_date and (midnight := _MIDNIGHT.fullmatch(text)):
        return midnight[1]
    return text


def _jaro_winkler(a: str, b: str) -> float:
    from rapidfuzz.distance import JaroWinkler

    return round(JaroWinkler.similarity(a, b), 12)
