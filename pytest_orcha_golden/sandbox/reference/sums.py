"""The sums under the table: net, tax by rate, total and prepayments."""

import re
from collections.abc import Iterator

from pytest_orcha_golden.pages import Row, row_text

from .paper import Paper
from .values import MONEY, NUMBER, Data, count, number

CARRIED = re.compile(r"(seiten)?[üu]bertrag\b|zwischensumme|seitensumme", re.I)

_VAT = r"(?:ust|mwst|umsatzsteuer|mehrwertsteuer)\b(?![-. ]*id)"
_SUM = r"(?:gesamt|rechnungs|gutschrifts?|bestell|auftrags|waren|end)(?:betrag|summe|wert)"
_NET = rf"netto(?:betrag|summe|wert)|(?:{_SUM}|(?:zwischen)?summe|gesamt) \(?(?:netto|ohne {_VAT})"
_TAX_AT_RATE = rf"(?:(?:zzgl\.|zuzüglich|\+) ?)?(?:{NUMBER} ?% ?)?{_VAT}"
_TAX = rf"steuerbetrag|summe {_VAT}|{_VAT}\.? gesamt"
_TOTAL = rf"(?!{_NET})(?:brutto(?:betrag|summe)|(?:summe|gesamt) brutto|{_SUM}(?! der))"
_PAYABLE = r"zahlbetrag|zu zahlen"
_ADJUSTMENT = r"gesamtbetrag der (?:zu|ab)schläge"
_PREPAID = r"(?:abzgl\. |abzüglich |erhaltene |geleistete )*(?:anzahlung|abschlagszahlung|vorauszahlung)"
_AFTER_TABLE = re.compile(rf"{_NET}|{_TAX_AT_RATE}|{_TOTAL}|positionssumme|zahlungsbedingungen", re.I)


def closes_table(row: Row) -> bool:
    return any(_AFTER_TABLE.match(cell.text) for cell in row)


def read_sums(paper: Paper, lines: list[Data]) -> Data:
    subtotal = _last(paper, _NET, "zwischensumme")
    breakdowns = _breakdowns(paper, lines, subtotal)
    tax = _last(paper, _TAX)
    if tax is None and breakdowns:
        tax = add_up(breakdowns, "tax")
    adjustments = [{"amount": amount} for _, amount in _amounts(paper, _ADJUSTMENT)]
    return {
        "subtotal": subtotal,
        "adjustment": add_up(adjustments, "amount") or None,
        "tax-amount": tax,
        "total": _last(paper, _TOTAL, _PAYABLE),
        "tax-rate-breakdowns": breakdowns,
        "prepayments": [
            {"description": label, "amount": abs(amount)}
            for label, amount in _amounts(paper, _PREPAID)
            if amount
        ],
    }


def read_currency(paper: Paper) -> str | None:
    stated = paper.labelled(r"(?:rechnungs)?währung", r"[A-Z]{3}\b")
    used = paper.says(r"(€|\b(?:EUR|CHF|USD|GBP)\b|\bEuro\b)")
    return stated or (used and used.replace("€", "EUR")[:3].upper())


def add_up(items: list[Data], key: str) -> float:
    return round(float(sum(item.get(key) or 0 for item in items)), 2)


def _labelled_rows(paper: Paper, label: str) -> Iterator[Row]:
    """Each row that has the label and ends in an amount, from the label on."""
    pattern = re.compile(label, re.I)
    for row in paper.rows:
        start = next((place for place, cell in enumerate(row) if pattern.match(cell.text)), None)
        if start is not None and re.search(
            rf"{MONEY} ?(€|[A-Z]{{3}})?$", row_text(row[-2:]).replace("  ", " ")
        ):
            yield row[start:]


def _amounts(paper: Paper, label: str) -> list[tuple[str, float | None]]:
    rows = _labelled_rows(paper, label)
    return [(row[0].text, number(found[-1])) for row in rows if (found := re.findall(MONEY, row_text(row)))]


def _last(paper: Paper, *labels: str) -> float | None:
    """The last amount with the first of these labels that the paper uses."""
    return next((found[-1][1] for label in labels if (found := _amounts(paper, label))), None)


def _breakdowns(paper: Paper, lines: list[Data], subtotal: float | None) -> list[Data]:
    by_rate: dict[float, Data] = {}
    for row in _labelled_rows(paper, _TAX_AT_RATE):
        text = row_text(row)
        amounts = [number(amount) for amount in re.findall(MONEY, text)]
        # In a table of rates the per cent sign stands in the header: net, rate, tax.
        stated = re.search(rf"({NUMBER}) ?%", text) or re.search(rf"{MONEY}  (\d\d?(?:,\d)?)  {MONEY}$", text)
        if not (stated and amounts) or (rate := count(stated[1])) is None:
            continue
        taxed = [line for line in lines if line["tax-rate"] == rate]
        net = amounts[-2] if len(amounts) > 1 else add_up(taxed, "amount") if taxed else subtotal
        # A row that states its net amount is surer than one that only mentions a rate.
        if rate not in by_rate or len(amounts) > 2:
            by_rate[rate] = {"rate": rate, "net": net, "tax": amounts[-1]}
    return [by_rate[rate] for rate in sorted(by_rate)]
