"""A tenant's chart of accounts, cost centres and business partners."""

from pathlib import Path
from typing import TypeVar

from msgspec import Struct

from pytest_orcha_golden.errors import InputError
from pytest_orcha_golden.suite.tables import Column, Row, place_of, read_table


class Account(Struct, frozen=True, rename="kebab"):
    number: str
    name: str = ""
    description: str = ""
    balance_position: str = ""


class CostCenter(Struct, frozen=True):
    number: str
    name: str = ""
    description: str = ""


class BusinessPartner(Struct, frozen=True, rename="kebab"):
    name: str
    number: str = ""
    vat_id: str = ""
    iban: str = ""
    address: str = ""


class MasterData(Struct, frozen=True, rename="kebab"):
    chart_of_accounts: tuple[Account, ...] = ()
    cost_centers: tuple[CostCenter, ...] = ()
    business_partners: tuple[BusinessPartner, ...] = ()


Entry = TypeVar("Entry", Account, CostCenter, BusinessPartner)

_NUMBER = ("nr", "no", "nummer", "code")
_NAME = ("bezeichnung", "beschriftung")
_DESCRIPTION = Column("description", ("beschreibung", "erläuterung", "langbezeichnung"))

COLUMNS: dict[type, tuple[Column, ...]] = {
    Account: (
        Column(
            "number",
            ("konto", "kontonummer", "konto-nr", "sachkonto", "account number", "account", *_NUMBER),
            required=True,
            is_code=True,
        ),
        Column(
            "name",
            (
                "kontenbeschriftung",
                "kontobezeichnung",
                "kontenbezeichnung",
                "kontoname",
                "account name",
                *_NAME,
            ),
            required=True,
        ),
        _DESCRIPTION,
        Column("balance_position", ("bilanzposition", "bilanzposten")),
    ),
    CostCenter: (
        Column(
            "number",
            ("cost center num", "cost center number", "kostenstellennummer", "kostenstellen-nr", *_NUMBER),
            fallbacks=("kostenstelle", "kost1", "kst", "cost center", "cost centre"),
            required=True,
            is_code=True,
        ),
        Column(
            "name",
            ("kostenstellenbezeichnung", "cost center name", "kurzbezeichnung", *_NAME),
            fallbacks=("cost center", "cost centre", "kostenstelle"),
            required=True,
        ),
        _DESCRIPTION,
    ),
    BusinessPartner: (
        Column("name", ("firma", "name (adressattyp unternehmen)", *_NAME), ("lieferant", "supplier"), True),
        Column(
            "number", ("kreditor", "kreditorennummer", "lieferantennummer", "konto", *_NUMBER), is_code=True
        ),
        Column("vat_id", ("ust-id", "ust-idnr", "eu-ustid", "umsatzsteuer-id", "vat number")),
        Column("iban", ("iban-nr. 1",)),
        Column("address", ("adresse", "anschrift")),
    ),
}


def read_entries(path: Path, kind: type[Entry]) -> tuple[Entry, ...]:
    entries: dict[Entry, None] = {}
    first_with_number: dict[str, tuple[Entry, Row]] = {}
    for row in read_table(path, COLUMNS[kind]):
        entry = kind(**row.values)
        if kind is not BusinessPartner:
            if not entry.number:
                raise InputError(
                    f"{place_of(path, row)}: this row has no number. Add one, or remove the row."
                )
            first, first_row = first_with_number.setdefault(entry.number, (entry, row))
            if first != entry:
                raise InputError(
                    f"{place_of(path, row)}: number {entry.number} also stands, with other text, in "
                    f"{place_of(Path(path.name), first_row)}. Keep one of the two."
                )
        entries[entry] = None
    return tuple(entries)
