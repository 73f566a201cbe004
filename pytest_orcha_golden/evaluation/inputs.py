"""The truth file and the historical bookings, with English, German or DATEV headers."""

import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from msgspec import Struct

from pytest_orcha_golden.errors import InputError
from pytest_orcha_golden.evaluation.keys import number_key, supplier_key, text_key
from pytest_orcha_golden.evaluation.protocol import Field
from pytest_orcha_golden.suite.master_data import BusinessPartner
from pytest_orcha_golden.suite.tables import Column, Row, read_table


def _titles(text: str) -> tuple[str, ...]:
    return tuple(text.split(", "))


_INVOICE = Column(
    "invoice_number",
    _titles("rechnungsnummer, belegfeld 1, invoice no, invoice nr, rechnungs-nr, re-nr, fremdbelegnummer"),
    _titles("invoice, rechnung, belegnummer, beleg-nr, invoice id, document number"),
    required=True,
)
_SUPPLIER = Column(
    "supplier",
    _titles(
        "supplier name, vendor name, vendor, issuer name, issuer, lieferantenname, lieferant, kreditorenname, "
        "kreditorname, geschäftspartner-name, geschäftspartner, rechnungssteller"
    ),
    _titles("kreditor, creditor, name, firma"),
)
_ACCOUNT = Column(
    Field.ACCOUNT.value,
    _titles(
        "booked account, account number, debit account, debit account number, gl account, expected account, "
        "correct account, sachkonto, aufwandskonto, sollkonto, gebuchtes konto"
    ),
    _titles("konto, kontonummer, konto-nr"),
    required=True,
)
_COST_CENTER = Column(
    Field.COST_CENTER.value,
    _titles(
        "cost centre, booked cost center, booked cost centre, cost center number, cost centre number, "
        "expected cost center, correct cost center, kostenstelle, gebuchte kostenstelle, "
        "kostenstellennummer, kostenstellen-nr, kost1 - kostenstelle, kost1, kst"
    ),
)
_SHARED = (
    _INVOICE,
    _SUPPLIER,
    _ACCOUNT,
    _COST_CENTER,
    Column("contra_account", _titles("gegenkonto (ohne bu-schlüssel), gegenkonto")),
)
_TRUTH = (
    *_SHARED,
    Column("issue_type", _titles("issue, problem, fehlerart, fehlertyp, problemart, problemtyp, fehler")),
    Column("line", _titles("line number, line no, line item, position, pos, positionsnummer, zeile")),
    Column("document_id", _titles("dokument-id")),
)
_BOOKINGS = (
    *_SHARED,
    Column(
        "description",
        _titles("buchungstext, beschreibung, line description, line item description, booking text"),
        _titles("text, bezeichnung, verwendungszweck"),
        required=True,
    ),
)
_CREDITOR = re.compile(r"[7-9][0-9]{4,}")
# What Excel makes of a long number.
_SCIENTIFIC = re.compile(r"[0-9](?:[.,][0-9]+)?E\+[0-9]+", re.I)
# What people, data frames and a failed lookup in Excel put where nothing was booked.
_NO_VALUE = re.compile(r"[\W_]+|#?n/?[av]|#\S+[!?]|nan|null|none|keine?|k\. ?a\.", re.I)
_FIELDS = tuple(field.value for field in Field)
_POSITION = re.compile(r"(-?[0-9]{1,9})(?:[.,]0*)?")


class TruthRow(Struct, frozen=True):
    place: str
    line: int | str | None
    """A position from 1, a line's description, or None for the whole invoice."""
    numbers: dict[Field, str]


class Truth(Struct, kw_only=True):
    """What bookkeeping finally used for one invoice."""

    number: str
    supplier: str
    document_id: str = ""
    issue_types: list[str] = []
    rows: list[TruthRow] = []


class Booking(Struct, frozen=True, gc=False):
    invoice_number: str
    supplier: str
    description: str
    account: str
    cost_center: str


def read_truth(path: Path, partners: Iterable[BusinessPartner] = ()) -> list[Truth]:
    invoices: dict[tuple[str, str, str], Truth] = {}
    stated: dict[object, tuple[str, int]] = {}
    issue_types: dict[str, str] = {}
    for row in _rows(path, _TRUTH, partners):
        values, place = row.values, f"{path}:{row.line}"
        number, supplier, document_id = values["invoice_number"], values["supplier"], values["document_id"]
        if not _is_invoice_number(number):
            raise InputError(
                f"{place}: this row has no invoice number{f' ({number!r} is none)' if number else ''}. "
                "Give it in every row, in a column formatted as text, or remove the row."
            )
        key = (number.casefold(), supplier_key(supplier), document_id.lower())
        truth = invoices.setdefault(key, Truth(number=number, supplier=supplier, document_id=key[2]))
        line = _line(values["line"], place)
        numbers = {field: values[field] for field in Field if values[field]}
        for field, value in numbers.items():
            first, first_line = stated.setdefault((key, line, field), (value, row.line))
            if number_key(first) != number_key(value):
                raise InputError(
                    f"{place}: invoice {number} has the {field.label} {value} here, and {first} in line "
                    f"{first_line}. Keep one, or tell its lines apart in a column 'line' (1, 2, …)."
                )
        truth.rows.append(TruthRow(place, line, numbers))
        issue = issue_types.setdefault(values["issue_type"].casefold(), values["issue_type"])
        if issue and issue not in truth.issue_types:
            truth.issue_types.append(issue)
    if not invoices:
        raise InputError(f"{path} lists no invoice. Add a row for each invoice to score.")
    return list(invoices.values())


def read_bookings(path: Path, partners: Iterable[BusinessPartner] = ()) -> tuple[list[Booking], int]:
    """The bookings, and how many were left out: one with no invoice number could be any invoice's own."""
    bookings, unnumbered = [], 0
    for row in _rows(path, _BOOKINGS, partners):
        values = row.values
        if not (values[Field.ACCOUNT] or values[Field.COST_CENTER]):
            continue
        if _is_invoice_number(values["invoice_number"]):
            bookings.append(Booking(*(sys.intern(values[name]) for name in Booking.__struct_fields__)))
        else:
            unnumbered += 1
    return bookings, unnumbered


def _rows(path: Path, columns: tuple[Column, ...], partners: Iterable[BusinessPartner]) -> Iterator[Row]:
    names = {partner.number: partner.name for partner in partners if partner.number}
    for row in read_table(path, columns):
        for field in _FIELDS:
            if _NO_VALUE.fullmatch(row.values[field]):
                row.values[field] = ""
        _read_creditor(row.values, names)
        yield row


def _read_creditor(values: dict[str, str], names: Mapping[str, str]) -> None:
    """DATEV books between two accounts, in either order. The creditor's is a digit longer than any other."""
    account, other = values[Field.ACCOUNT], values["contra_account"]
    if other and len(account) > len(other) and _CREDITOR.fullmatch(account):
        values[Field.ACCOUNT], other = other, account
    values["supplier"] = names.get(values["supplier"] or other, values["supplier"])


def _is_invoice_number(text: str) -> bool:
    return any(map(str.isalnum, text)) and not _SCIENTIFIC.fullmatch(text)


def _line(cell: str, place: str) -> int | str | None:
    position = _POSITION.fullmatch(cell)
    if position is None:
        return text_key(cell) or None
    if int(position[1]) < 1:
        raise InputError(f"{place}: there is no line {cell}. Count from 1, or leave it empty for all lines.")
    return int(position[1])
