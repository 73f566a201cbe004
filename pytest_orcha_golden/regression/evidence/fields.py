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

_DERIVED = {"category", "confidence", "flags", "issues", "match", "matches", "reasoning", "results", "score"}
_DERIVED |= {"status", "subtype", "suggestion", "type"}
_FIGURES = {
    "amount",
    "net",
    "quantity",
    "rate",
    "subtotal",
    "tax",
    "taxamount",
    "taxrate",
    "total",
    "unitprice",
}
_CODES = {"bic", "iban", "taxid", "vatid"}
_PROSE = {"address", "city", "description", "name", "street", "title"}
_MOST_SIGNIFICANT = ("total", "subtotal", "taxamount", "currency", "iban")
_IDENTIFYING = ("documenttype", "invoicesubtype", "invoicenumber", "invoicedate", "vatid")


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
    """Lower is more significant: what is paid, what names the document, lines, bookings, words, checks."""
    steps, kind = shape(path), kind_of(path)
    name = steps[-1] if steps else ""
    is_read = kind is not Kind.DERIVED or len(steps) == 1
    ranks = [
        *(is_read and name == it for it in (*_MOST_SIGNIFICANT, *_IDENTIFYING)),
        kind is Kind.FIGURE or steps in ((LINES,), (LINES, "*")),
        bool(assignment_of(path)) and name != "confidence",
        kind in (Kind.CODE, Kind.OTHER),
        kind is Kind.PROSE,
    ]
    return [*ranks, True].index(True)
