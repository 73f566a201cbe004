"""The goldens are true: each agrees with the source data that its PDF was made from."""

import pytest
from support.samples import CASE_IDS, golden, pdf, read

from pytest_orcha_golden.pages import page_count, page_texts
from scripts.samples.render import render
from scripts.samples.scan import scanned
from scripts.samples.source import load_documents

DOCUMENTS = load_documents()
# The reader's own wording and certainty, which no source can state.
COMMENTARY = {"confidence", "reasoning", "message", "text", "severity", "rule-id"}
CHECKS = {
    "invoice": ["line-amounts", "subtotal", "total", "tax", "vat-id", "iban", "recipient"],
    "purchase-order": ["line-amounts", "subtotal", "total"],
    "goods-received-note": ["quantities"],
    "contract": [],
}


def facts(value):
    if isinstance(value, list):
        return [facts(item) for item in value]
    if not isinstance(value, dict):
        return value
    left_out = COMMENTARY | ({"name"} if "number" in value else set())
    return {key: facts(item) for key, item in value.items() if key not in left_out}


def party(company):
    return {"name": company.name, "address": f"{company.street}, {company.town}"}


def parties(source):
    return {"supplier": party(source.supplier), "buyer": party(source.buyer)}


def sums(source):
    return {
        "currency": "EUR",
        "subtotal": float(source.subtotal),
        "tax-amount": float(source.total - source.subtotal),
        "total": float(source.total),
    }


def article(line):
    return {"description": line.description, "quantity": float(line.quantity), "unit": line.unit}


def priced(line):
    return article(line) | {"unit-price": float(line.price), "amount": float(line.amount)}


def invoice(source):
    supplier = source.supplier
    prepayments = (
        [{"description": "abzgl. Anzahlung", "amount": float(source.prepaid)}] if source.prepaid else []
    )
    return sums(source) | {
        "invoice-subtype": "credit-note" if source.title == "Gutschrift" else "standard-invoice",
        "invoice-number": source.number,
        "invoice-date": source.date.isoformat(),
        "due-date": source.due and source.due.isoformat(),
        "po-number": source.order,
        "issuer": party(supplier) | {"vat-id": supplier.vat_id, "iban": supplier.iban},
        "recipient": party(source.buyer) | {"vat-id": None},
        "adjustment": None,
        "tax-rate-breakdowns": [
            {"rate": rate, "net": float(net), "tax": float(tax)} for rate, net, tax in source.taxes
        ],
        "prepayments": prepayments,
        "line-items": [
            priced(line)
            | {
                "tax-rate": line.rate,
                "category": line.category,
                "debit-account": {"number": line.account},
                "cost-center": {"number": line.cost_center},
            }
            for line in source.lines
        ],
        "supplier-match": {"number": supplier.partner, "matched-by": source.matched_by},
        "compliance-statements": [{"type": kind} for kind in source.statements],
        "tax-issues": [{"type": kind} for kind in source.tax_issues],
        "fraud-flags": [{"type": kind} for kind in source.fraud_flags],
    }


def purchase_order(source):
    return {
        "po-number": source.number,
        "order-date": source.date.isoformat(),
        "delivery-date": source.due.isoformat(),
        **parties(source),
        **sums(source),
        "line-items": [priced(line) for line in source.lines],
    }


def goods_received_note(source):
    return parties(source) | {
        "grn-number": source.number,
        "receipt-date": source.date.isoformat(),
        "po-number": source.order,
        "delivery-note-number": source.details["Lieferschein"],
        "line-items": [
            article(line) | {"quantity-ordered": line.quantity, "quantity": received}
            for line, received in zip(source.lines, source.received, strict=True)
        ],
    }


def contract(source):
    return {
        "contract-number": source.number,
        "title": source.title,
        "contract-date": source.date.isoformat(),
        "currency": "EUR",
        **parties(source),
        **source.terms,
    }


def truth(source):
    fields = {
        "invoice": invoice,
        "purchase-order": purchase_order,
        "goods-received-note": goods_received_note,
        "contract": contract,
    }[source.kind](source)
    results = {
        check: {"status": "fail" if check in source.failing_checks else "pass"}
        for check in ["required-fields", *CHECKS[source.kind]]
    }
    return fields | {"document-type": source.kind, "validation-results": results}


def test_every_case_has_source_data():
    assert list(DOCUMENTS) == CASE_IDS


@pytest.mark.parametrize("case_id", CASE_IDS)
def test_the_golden_states_what_the_source_data_does(case_id):
    assert facts(golden(case_id)) == truth(DOCUMENTS[case_id])


@pytest.mark.parametrize("case_id", CASE_IDS)
def test_the_reader_finds_what_the_source_data_states(case_id):
    assert facts(read(pdf(case_id))) == truth(DOCUMENTS[case_id])


@pytest.mark.parametrize("case_id", CASE_IDS)
def test_the_pdf_is_the_one_that_the_source_data_makes(case_id):
    assert page_texts(pdf(case_id)) == page_texts(render(DOCUMENTS[case_id]))


def test_the_scan_has_no_text_layer_and_is_made_alike_every_time():
    source = DOCUMENTS["inv-005-ocr-difficult"]
    assert page_texts(pdf("inv-005-ocr-difficult")) == [""]
    assert render(source) == render(source)


@pytest.mark.parametrize(("skew", "seed"), [(-2.1, 1), (2.7, 3)])
def test_the_scans_golden_does_not_depend_on_one_lucky_scan(monkeypatch, skew, seed):
    monkeypatch.setattr("scripts.samples.render.scanned", lambda page: scanned(page, skew=skew, seed=seed))
    assert read(render(DOCUMENTS["inv-005-ocr-difficult"])) == golden("inv-005-ocr-difficult")


def test_the_long_invoice_carries_its_subtotal_over_more_than_ten_pages():
    content = pdf("inv-008-multi-page")
    assert page_count(content) > 10
    assert all("Übertrag" in text for text in page_texts(content)[1:])
