"""The source data of the sample documents, with the sums that follow from it."""

import datetime
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path

import msgspec
import yaml
from msgspec.structs import replace


def cents(value: Decimal) -> Decimal:
    return value.quantize(Decimal("0.01"), ROUND_HALF_UP)


class Company(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    street: str
    town: str
    vat_id: str
    iban: str = ""
    partner: str = ""
    colour: str = "#000000"


class Line(msgspec.Struct, array_like=True):
    description: str
    quantity: Decimal
    unit: str
    price: Decimal
    rate: int
    category: str
    account: str
    cost_center: str
    remark: str = ""

    @property
    def amount(self) -> Decimal:
        return cents(self.quantity * self.price)


class Document(msgspec.Struct, forbid_unknown_fields=True):
    kind: str
    layout: str
    supplier: Company
    buyer: Company
    number: str
    date: datetime.date
    title: str = ""
    due: datetime.date | None = None  # of the payment, or of an order's delivery
    order: str | None = None
    details: dict[str, str] = {}
    intro: str = ""
    lines: list[Line] = []
    received: list[int] = []
    prepaid: Decimal | None = None
    notes: list[str] = []
    clauses: dict[str, str] = {}
    # The rest is not printed: it is what a pipeline should conclude.
    terms: dict[str, str | int | float] = {}
    statements: list[str] = []
    matched_by: str = "vat-id"
    failing_checks: list[str] = []
    tax_issues: list[str] = []
    fraud_flags: list[str] = []

    @property
    def subtotal(self) -> Decimal:
        return sum(line.amount for line in self.lines)

    @property
    def taxes(self) -> list[tuple[int, Decimal, Decimal]]:
        """Rate, net and tax."""
        rates = sorted({line.rate for line in self.lines})
        nets = [sum(line.amount for line in self.lines if line.rate == rate) for rate in rates]
        return [(rate, net, cents(net * rate / 100)) for rate, net in zip(rates, nets, strict=True)]

    @property
    def total(self) -> Decimal:
        return self.subtotal + sum(tax for _, _, tax in self.taxes)


def load_documents() -> dict[str, Document]:
    source = yaml.safe_load(Path(__file__).with_name("documents.yaml").read_text("utf-8"))
    companies, documents = source["companies"], {}
    for name, entry in source["documents"].items():
        weeks = entry.pop("weeks", 0)
        parties = {"supplier": companies[entry["supplier"]], "buyer": companies["tenant"]}
        document = msgspec.convert(entry | parties, Document)
        documents[name] = replace(document, lines=_weekly(document.lines, weeks)) if weeks else document
    return documents


def _weekly(lines: list[Line], weeks: int) -> list[Line]:
    return [
        replace(
            line,
            description=f"{line.description}, KW {week:02}",
            quantity=line.quantity + (week * (index + 1)) % 4,
            remark=f"Nachweis: LN-{week:02}{index + 1}\nAusführung: nach Leistungsverzeichnis",
        )
        for week in range(1, weeks + 1)
        for index, line in enumerate(lines)
    ]
