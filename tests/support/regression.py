"""An invented invoice as data and as text, for the tests of `regress`."""

import copy
import io
import re

from reportlab.pdfgen.canvas import Canvas

from pytest_orcha_golden.diff import Pattern, compare, format_path, format_value, value_at
from pytest_orcha_golden.regression.evidence.printed import Printed
from pytest_orcha_golden.regression.judge import judge

TEXT = """\
Nordlicht Müller GmbH  Hafenweg 12, 20457 Hamburg
Kunde Beispiel AG
Rechnung Nr. RE-2026-0417 vom 18.04.2026
Lieferdatum: 09.03.2026  Zahlbar innerhalb 14 Tagen
Wartung März  2  617,25  1.234,50
Toner schwarz  3  41,90  125,70
Porto  1  4,95  4,95
Netto  1.365,15 €
USt 19 %  259,38 €
Gesamt  1.624,53 €
USt-IdNr. DE136695976  IBAN DE89 3704 0044 0532 0130 00"""


def line(description, quantity, price, amount):
    account = {"number": "6300", "confidence": 0.9, "reasoning": "It fits."}
    figures = {"quantity": quantity, "unit-price": price, "amount": amount}
    return {"description": description, **figures, "debit-account": account}


INVOICE = {
    "invoice-subtype": "standard-invoice",
    "invoice-number": "RE-2026-0417",
    "invoice-date": "2026-04-18",
    "due-date": "2026-05-02",
    "currency": "EUR",
    "issuer": {
        "name": "Nordlicht Müller GmbH",
        "address": "Hafenweg 12, 20457 Hamburg",
        "vat-id": "DE136695976",
        "iban": "DE89370400440532013000",
    },
    "recipient": {"name": "Kunde Beispiel AG"},
    "subtotal": 1365.15,
    "tax-amount": 259.38,
    "total": 1624.53,
    "line-items": [
        line("Wartung März", 2, 617.25, 1234.5),
        line("Toner schwarz", 3, 41.9, 125.7),
        line("Porto", 1, 4.95, 4.95),
    ],
    "validation-results": {"total": {"status": "pass"}, "recipient": {"status": "pass"}},
}


def changed(changes, data=INVOICE):
    """A copy with a new value at each path, which is written as a pattern."""
    data = copy.deepcopy(data)
    for field, value in changes.items():
        (path,) = Pattern.parse(field).find(data) or [tuple(field.split("."))]
        value_at(data, path[:-1])[path[-1]] = value
    return data


def directions(old, new, text=TEXT, goldens=()):
    """Each changed field's direction. Without `text` the document is a scan."""
    printed = text if isinstance(text, Printed) else Printed([text])
    return {
        format_path(it.change.path): str(it.direction) for it in judge(compare(old, new), printed, goldens)
    }


def pdf_of(*pages, hidden=False):
    buffer = io.BytesIO()
    canvas = Canvas(buffer, invariant=1)
    for page in pages:
        text = canvas.beginText(50, 780)
        text.setTextRenderMode(3 if hidden else 0)
        text.textLines(page)
        canvas.drawText(text)
        canvas.showPage()
    canvas.save()
    return buffer.getvalue()


def reader(*printed):
    """A model's answer that chooses these values wherever it is offered one."""
    known = [format_value(value) for value in printed]

    def choice(a, b):
        return "A" if a in known else "B" if b in known else "cannot-tell"

    def answer(call):
        fields = re.findall(r"(?ms)^id: (\d+)$.*?^A: ([^\n]*)\nB: ([^\n]*)", call.prompt)
        return {
            "fields": [{"id": int(it), "reading": "as printed", "right": choice(a, b)} for it, a, b in fields]
        }

    return answer
