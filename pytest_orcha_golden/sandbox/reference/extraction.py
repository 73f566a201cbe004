"""What kind of paper this is, and the fields that it prints."""

import re
from collections.abc import Callable
from datetime import date, timedelta

from .paper import Paper
from .parties import addressee_identifiers, author_identifiers, read_parties
from .sums import read_currency, read_sums
from .table import read_lines
from .values import DATE, IDENTIFIER, MONEY, Data, iso_date, number

_CREDIT_NOTE = r"gutschrift|rechnungskorrektur|stornorechnung|korrekturrechnung"
_TITLES = {
    "invoice": rf"{_CREDIT_NOTE}|\w*rechnung",
    "purchase-order": r"bestellung",
    "goods-received-note": r"wareneingang\w*|lieferschein",
    "contract": r"[\w-]*vertrag",
}
_NO = r"[-. ]*(?:nummer|nr)"
_ORDER_LABEL = rf"bestell{_NO}|bestellung(?: nr)?"
_STATEMENTS = {
    "reverse-charge": r"(Steuerschuldnerschaft des Leistungsempfängers|Reverse[- ]Charge)",
    "small-business": r"(§ ?19 (?:Abs\. ?1 )?UStG)",
    "intra-community-supply": r"(innergemeinschaftliche Lieferung)",
    "retention-of-title": r"(bis zur vollständigen Bezahlung unser Eigentum|Eigentumsvorbehalt)",
}
_NUMBER_WORDS = {"einem": 1, "zwei": 2, "drei": 3, "vier": 4, "sechs": 6, "neun": 9, "zwölf": 12}
_PERIODS = {"monatlich": "monthly", "vierteljährlich": "quarterly", "jährlich": "yearly"}


def extract(paper: Paper, tenant_name: str | None) -> Data:
    kind, title = _classify(paper)
    parties = read_parties(paper, "supplier" if kind in ("invoice", "contract") else "buyer", tenant_name)
    return {"document-type": kind, **_READERS[kind](paper, title, parties)}


def _classify(paper: Paper) -> tuple[str, str]:
    """The largest title on the first page decides. Most untitled papers in accounts payable are invoices."""
    titles = [
        (round(cell.height), kind, cell.text)
        for row in paper.pages[0]
        for cell in row
        for kind, pattern in _TITLES.items()
        if re.match(rf"(?:{pattern})(?:$| (?!:))", cell.text, re.I)
    ]
    _, kind, title = max(titles, key=lambda title: title[0], default=(0, "invoice", ""))
    return kind, title


def _own_number(paper: Paper, title: str, label: str) -> str | None:
    in_title = re.match(rf"\S+ (?:\(\d+\) )?(?:(?i:nr|nummer)[.:]* ?)?({IDENTIFIER})", title)
    return in_title[1] if in_title else paper.labelled(rf"(?:{label}|beleg){_NO}", IDENTIFIER)


def _own_date(paper: Paper, title: str, label: str) -> str | None:
    in_title = re.search(rf"\bvom ({DATE})", title)
    return iso_date(
        paper.labelled(rf"(?:{label}|beleg)datum", DATE)
        or (in_title and in_title[1])
        or paper.labelled("datum|den", DATE)
    )


def _due_date(paper: Paper, issued: str | None) -> str | None:
    label = r"fällig(?:keit(?:sdatum)?| am| bis)?|zahlungsziel|(?:zahlbar|netto|ohne abzug) bis(?: zum)?"
    if stated := paper.labelled(label, DATE):
        return iso_date(stated)
    days = paper.says(r"(?:innerhalb|binnen) (?:von )?(\d{1,3}) Tagen (?:ohne Abzug|(?:rein )?netto)")
    if not (days and issued and issued < "9990"):
        return None
    return (date.fromisoformat(issued) + timedelta(int(days))).isoformat()


def _only(lines: list[Data], *keys: str) -> list[Data]:
    return [{key: line[key] for key in ("description", "quantity", "unit", *keys)} for line in lines]


def _invoice(paper: Paper, title: str, parties: Data) -> Data:
    lines = read_lines(paper)
    sums = read_sums(paper, lines)
    if len(rates := sums["tax-rate-breakdowns"]) == 1:
        lines = [
            line | {"tax-rate": rates[0]["rate"]} if line["tax-rate"] is None else line for line in lines
        ]
    issued = _own_date(paper, title, "rechnungs|gutschrifts?")
    is_credit = re.match(_CREDIT_NOTE, title, re.I) or (sums["total"] or 0) < 0
    return {
        "invoice-subtype": "credit-note" if is_credit else "standard-invoice",
        "invoice-number": _own_number(paper, title, "gutschrifts?" if is_credit else "rechnungs"),
        "invoice-date": issued,
        "due-date": _due_date(paper, issued),
        "po-number": paper.labelled(_ORDER_LABEL, IDENTIFIER),
        "currency": read_currency(paper),
        "issuer": parties["supplier"] | author_identifiers(paper),
        "recipient": parties["buyer"] | addressee_identifiers(paper),
        **sums,
        "line-items": _only(lines, "unit-price", "amount", "tax-rate"),
        "compliance-statements": [
            {"type": kind, "text": text}
            for kind, pattern in _STATEMENTS.items()
            if (text := paper.says(pattern))
        ],
    }


def _purchase_order(paper: Paper, title: str, parties: Data) -> Data:
    lines = read_lines(paper)
    sums = read_sums(paper, lines)
    return {
        "po-number": _own_number(paper, title, "bestell"),
        "order-date": _own_date(paper, title, "bestell"),
        "delivery-date": iso_date(paper.labelled("liefer(?:termin|datum)", DATE)),
        "currency": read_currency(paper),
        **parties,
        **{key: sums[key] for key in ("subtotal", "tax-amount", "total")},
        "line-items": _only(lines, "unit-price", "amount"),
    }


def _goods_received_note(paper: Paper, title: str, parties: Data) -> Data:
    return {
        "grn-number": _own_number(paper, title, "wareneingangs|we"),
        "receipt-date": _own_date(paper, title, "(?:waren)?eingangs"),
        "po-number": paper.labelled(_ORDER_LABEL, IDENTIFIER),
        "delivery-note-number": paper.labelled(rf"lieferschein(?:{_NO})?", IDENTIFIER),
        **parties,
        "line-items": _only(read_lines(paper), "quantity-ordered"),
    }


def _contract(paper: Paper, title: str, parties: Data) -> Data:
    notice = (paper.says(r"frist (?:von|beträgt) (\w{1,6}) Monat") or "").lower()
    period = paper.says(rf"\b({'|'.join(_PERIODS)})e?[nrs]? (?:Vergütung|Pauschale|Miete|Entgelt|Gebühr)")
    return {
        "contract-number": _own_number(paper, title, "vertrags"),
        "title": title,
        "contract-date": _own_date(paper, title, "vertrags"),
        "start-date": iso_date(paper.says(rf"(?:beginnt am|Vertragsbeginn:?) ({DATE})")),
        "end-date": iso_date(paper.says(rf"(?:endet am|Vertragsende:?) ({DATE})")),
        "notice-period-months": int(notice) if notice.isdecimal() else _NUMBER_WORDS.get(notice),
        **parties,
        "currency": read_currency(paper),
        "recurring-fee": number(period and paper.says(rf"{period}\D{{0,60}}({MONEY})")),
        "billing-period": _PERIODS.get((period or "").lower()),
    }


_READERS: dict[str, Callable[[Paper, str, Data], Data]] = {
    "invoice": _invoice,
    "purchase-order": _purchase_order,
    "goods-received-note": _goods_received_note,
    "contract": _contract,
}
