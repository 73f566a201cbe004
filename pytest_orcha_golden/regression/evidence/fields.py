"""What a field's path says about its value: whether it is read off the page, and how much it matters."""

from enum import Enum, auto

from pytest_orcha_golden.diff import FieldPath, assignment_of
from pytest_orcha_golden.diff.paths import last_word, spelling


class Kind(Enum):
    FIGURE = auto()
    CODE = auto()
    PROSE = auto()
    CURRENCY = auto()
    OTHER = auto()
    DERIVED = auto()
    """Worked out by the pipeline, so finding it on the page would be chance."""


LINES = "lineitems"
BREAKDOWNS = "taxratebreakdowns"

_DERIVED = frozenset(
    ["category", "confidence", "flags", "issues", "match", "matched", "matches", "results", "score", "status", "subtype", "type"]
)
_FIGURES = frozenset(["amount", "net", "quantity", "rate", "subtotal", "tax", "taxamount", "taxrate", "total", "unitprice"])
_CODES = frozenset(["bic", "iban", "taxid", "vatid"])
_PROSE = frozenset(["address", "city", "description", "name", "street", "title"])
_MOST_SIGNIFICANT = ["total", "subtotal", "taxamount", "currency", "iban", "documenttype", "invoicesubtype", "invoicenumber", "invoicedate", "vatid"]


def shape(path: FieldPath) -> tuple[str, ...]:
    """The path with its keys in one spelling, and "*" for each index."""
    return tuple(spelling(step) if isinstance(step, str) else "*" for step in path)


def kind_of(path: FieldPath) -> Kind:
    keys = [step for step in path if isinstance(step, str)]
    if not keys or assignment_of(path) or any(last_word(key) in _DERIVED for key in keys):
        return Kind.DERIVED
    name, word = spelling(keys[-1]), last_word(keys[-1])
    if name in _FIGURES:
        return Kind.FIGURE
    if name in _CODES or (word == "number" and name != word):
        return Kind.CODE
    if name == "currency":
        return Kind.CURRENCY
    return Kind.PROSE if word in _PROSE else Kind.OTHER


def significance(path: FieldPath) -> int:
    """Lower is more significant: what is paid and to whom, then lines, bookings, wording, and checks."""
    steps, kind = shape(path), kind_of(path)
    if kind is not Kind.DERIVED or len(steps) == 1:
        if steps and steps[-1] in _MOST_SIGNIFICANT:
            return _MOST_SIGNIFICANT.index(steps[-1]) - len(_MOST_SIGNIFICANT)
        if kind is Kind.FIGURE or steps in ((LINES,), (LINES, "*")):
            return 0
    if assignment_of(path) and steps[-1] != "confidence":
        return 1
    return {Kind.PROSE: 3, Kind.DERIVED: 4}.get(kind, 2)
