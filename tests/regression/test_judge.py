"""Every case is tried both ways round: being new must count for nothing."""

import random

import pytest
from support.regression import INVOICE, TEXT, changed, directions, line

from benchmarks.evidence import trials
from pytest_orcha_golden.diff import compare, format_path
from pytest_orcha_golden.regression.evidence.printed import Printed
from pytest_orcha_golden.regression.judge import judge
from pytest_orcha_golden.regression.verdicts import Direction, verdict_of

SCAN = ""
LINES = INVOICE["line-items"]
MERGED = [LINES[0], line("Toner schwarz, Porto", 1, 130.65, 130.65)]


def both_ways(right, wrong, text):
    return set(directions(right, wrong, text).values()), set(directions(wrong, right, text).values())


@pytest.mark.parametrize(
    ("changes", "text", "source"),
    [
        ({"total": 1724.53}, SCAN, "arithmetic"),
        ({"total": -1624.53}, TEXT, "arithmetic"),
        ({"subtotal": 136515}, SCAN, "arithmetic"),
        ({"tax-amount": 1365.15}, TEXT, "arithmetic"),
        ({"line-items[1].amount": 152.7}, SCAN, "arithmetic"),
        ({"line-items[1].quantity": 8}, SCAN, "arithmetic"),
        ({"line-items[0].unit-price": 41.9}, TEXT, "arithmetic"),
        ({"line-items": LINES[:2]}, SCAN, "arithmetic"),
        ({"line-items": LINES[:1]}, SCAN, "arithmetic"),
        ({"line-items": None}, SCAN, "arithmetic"),
        ({"line-items": [*LINES, LINES[2]]}, SCAN, "arithmetic"),
        ({"total": None}, TEXT, "arithmetic"),
        ({"issuer.iban": "DE89370400440532013800"}, SCAN, "checksum"),
        ({"issuer.vat-id": "DE136695967"}, SCAN, "checksum"),
        ({"issuer.vat-id": "DE136695977"}, TEXT, "checksum"),
        ({"total": 1624.54}, TEXT, "text"),
        ({"line-items": MERGED}, TEXT, "text"),
        ({"invoice-date": "2026-04-13"}, TEXT, "text"),
        ({"invoice-number": "RE-2026-O417"}, TEXT, "text"),
        ({"invoice-number": "INV-99999"}, TEXT, "text"),
        ({"issuer.name": "Nordlicht Möller GmbH"}, TEXT, "text"),
        ({"issuer.address": "Hafenweg 17, 20457 Hamburg"}, TEXT, "text"),
        ({"issuer.iban": None}, TEXT, "text"),
        ({"currency": "USD"}, TEXT, "text"),
    ],
)
def test_decided(changes, text, source):
    wrong = changed(changes)
    assert both_ways(INVOICE, wrong, text) == ({"worse"}, {"better"})
    for judged in judge(compare(INVOICE, wrong), Printed([text])):
        assert source in [it.source for it in judged.evidence if it.decisive]


def test_keys_in_any_spelling():
    right = {"subtotal": 100, "taxAmount": 19, "total": 119, "line_items": [{"amount": 60}, {"amount": 40}]}
    assert both_ways(right, right | {"taxAmount": 91}, SCAN) == ({"worse"}, {"better"})
    assert both_ways(right, right | {"line_items": [{"amount": 60}]}, SCAN) == ({"worse"}, {"better"})


def test_a_stated_adjustment_is_part_of_the_sum():
    right = changed({"adjustment": -65.15, "subtotal": 1300, "tax-amount": 247, "total": 1547})
    assert both_ways(right, changed({"line-items": LINES[:2]}, right), SCAN) == ({"worse"}, {"better"})


DISCOUNTED = changed({"subtotal": 1300, "tax-amount": 247, "total": 1547})
CREDIT = changed({"invoice-subtype": "credit-note"})
NEGATIVE = {"subtotal": -1365.15, "tax-amount": -259.38, "total": -1624.53}
ONE_LINE = {"subtotal": 858.75, "tax-amount": 163.16, "total": 1021.91, "line-items": [{"amount": 850}]}
PREPAID = changed({"total": 1124.53, "prepayments": [{"amount": 500}]})

MISLEADING = {
    "both values are printed": (INVOICE, {"invoice-date": "2026-03-09"}, TEXT),
    "an account that is on the page by chance": (
        INVOICE,
        {"line-items[0].debit-account.number": "20457"},
        TEXT,
    ),
    "a subtype": (INVOICE, {"invoice-subtype": "Rechnung"}, TEXT),
    "a validation status alone": (INVOICE, {"validation-results.total.status": "fail"}, TEXT),
    "a due date from a term": (INVOICE, {"due-date": "2026-04-18"}, TEXT),
    "a name in the logo": (
        changed({"issuer.name": "Polarstern KG"}),
        {"issuer.name": "Kunde Beispiel AG"},
        TEXT,
    ),
    "a letterhead that is a picture": (INVOICE, {"issuer.name": "Toner schwarz"}, TEXT.split("\n", 1)[1]),
    "a page that is a picture": (
        changed({"invoice-number": "X-777"}),
        {"invoice-number": "20457"},
        Printed([TEXT, ""]),
    ),
    "a scanner's own slip": (
        INVOICE,
        {"invoice-number": "RE-2026-0477"},
        Printed([TEXT.replace("0417", "0477")], is_ocr=True),
    ),
    "a country added to an address": (
        changed({"issuer.address": "Hafenweg 12, 20457 Hamburg, Deutschland"}),
        {"issuer.address": "20457 Hamburg"},
        TEXT,
    ),
    "a shorter name": (INVOICE, {"issuer.name": "Nordlicht Müller"}, TEXT),
    "a mistyped id, copied right": (
        changed({"issuer.vat-id": "DE136695977"}),
        {"issuer.vat-id": "DE136695976"},
        TEXT.replace("5976", "5977"),
    ),
    "a mistyped id on a scan, with its check digit computed": (
        changed({"issuer.vat-id": "DE136695977"}),
        {"issuer.vat-id": "DE136695976"},
        SCAN,
    ),
    "a mistyped IBAN in a picture, with its check digits computed": (
        changed({"issuer.iban": "DE12370400440532013000"}),
        {"issuer.iban": "DE89370400440532013000"},
        TEXT.partition("  IBAN")[0],
    ),
    "a mistyped id that the scanner read too": (
        changed({"issuer.vat-id": "DE136659876"}),
        {"issuer.vat-id": "DE136695976"},
        Printed([TEXT.replace("695976", "659876")], is_ocr=True),
    ),
    "another party's valid id": (
        changed({"issuer.vat-id": "DE136695977"}),
        {"issuer.vat-id": "ATU13585627"},
        SCAN,
    ),
    "the payer's IBAN": (
        changed({"issuer.iban": None}),
        {"issuer.iban": INVOICE["issuer"]["iban"]},
        f"{TEXT}\nLastschrift",
    ),
    "a filled optional field": (INVOICE, {"po-number": "20457"}, TEXT),
    "a discount on the invoice": (DISCOUNTED, {"subtotal": 1365.15, "total": 1612.15}, SCAN),
    "a discount on a line": (
        changed({"line-items[1].unit-price": 46.56}),
        {"line-items[1].unit-price": 41.9},
        SCAN,
    ),
    "a price per hundred": (
        changed({"line-items[1].unit-price": 4190}),
        {"line-items[1].unit-price": 41.9},
        SCAN,
    ),
    "the subtotal as the only line": (ONE_LINE, {"line-items[0].amount": 858.75}, "850,00  858,75"),
    "a prepayment": (PREPAID, {"total": 1624.53}, SCAN),
    "a tip on top": (changed({"total": 1650}), {"total": 1624.53}, f"{TEXT}\nTrinkgeld 25,47  1.650,00"),
    "rounding": (changed({"total": 1624.55}), {"total": 1624.53}, SCAN),
    "a subtotal that is not printed": (INVOICE, {"subtotal": 1234.5}, TEXT.replace("1.365,15", "")),
    "a net price from a gross one": ({"unit-price": 100.5}, {"unit-price": 119.6}, "119,60 inkl. 19 %"),
    "a quantity that goes without saying": ({"quantity": 1}, {"quantity": 250}, "Nougat  250"),
    "a credit note's signs": (CREDIT, NEGATIVE, TEXT),
    "a minus on a credit note's total alone": (
        changed({"total": -1624.53}, CREDIT),
        {"total": 1624.53},
        SCAN,
    ),
    "a minus on the quantity": (INVOICE, {"line-items[1].quantity": -3}, TEXT),
}


@pytest.mark.parametrize(("right", "changes", "text"), MISLEADING.values(), ids=MISLEADING)
def test_where_evidence_would_mislead_it_gives_no_direction(right, changes, text):
    assert both_ways(right, changed(changes, right), text) == ({"unknown"}, {"unknown"})


@pytest.mark.parametrize(
    ("field", "old", "new"),
    [
        ("total", 1624.35, 1234.5),
        ("total", 1624.35, -1624.53),
        ("invoice-date", "2026-04-13", "2026-03-09"),
        ("invoice-number", "RE-2026-0411", "20457"),
        ("issuer.address", "Hafemweg 12, 20457 Hamburg", "Toner schwarz"),
        ("line-items[1].quantity", 8, 2),
        ("line-items[1].quantity", 8, -3),
        ("invoice-date", None, "2026-03-09"),
    ],
)
def test_one_wrong_value_for_another_is_not_better(field, old, new):
    assert directions(changed({field: old}), changed({field: new})) == {field: "unknown"}


def test_a_change_is_not_blamed_for_the_sum_that_another_breaks():
    flipped, misread = changed({"line-items[1].quantity": -3}), changed({"line-items[1].unit-price": 47.9})
    assert directions(flipped, misread)["line-items[1].quantity"] == "unknown"
    old = {
        "subtotal": 60,
        "line-items": [{"description": it, "amount": n} for it, n in (("a", 20), ("b", 10), ("c", 30))],
    }
    new = changed({"line-items[0].amount": 10, "line-items[1].amount": 20, "line-items[2].amount": 80}, old)
    assert sorted(directions(old, new, SCAN).values()) == ["unknown", "unknown", "worse"]


def test_a_validation_status_follows_only_the_values_that_it_checks():
    failed = {f"validation-results.{check}.status": "fail" for check in ("total", "recipient")}
    assert directions(changed({"total": 1724.53, **failed}), INVOICE) == {
        "total": "better",
        "validation-results.total.status": "better",
        "validation-results.recipient.status": "unknown",
    }
    silenced = changed({"total": 1724.53})
    assert directions(changed(failed), silenced)["validation-results.total.status"] == "unknown"


def test_the_most_significant_change_comes_first():
    order = ["total", "issuer.iban", "line-items[1].quantity", "line-items[2].description"]
    order += ["line-items[0].debit-account.number", "validation-results.recipient.status", "invoice-number"]
    values = [1724.53, "DE89370400440532013800", 8, "Parto", "1", "fail", "RE-2026-0417"]
    old, new = changed({"invoice-number": "RE-2026-0411"}), changed(dict(zip(order, values, strict=True)))
    assert list(directions(old, new)) == order


@pytest.mark.parametrize("text", [TEXT, SCAN])
def test_planted_values_never_get_the_wrong_direction(text):
    printed, decided = Printed([text]), 0
    for origin in ("misreading", "elsewhere"):
        for path, wrong in trials(INVOICE, TEXT, origin, 150, random.Random(1)):
            worse, better = both_ways(INVOICE, wrong, printed)
            assert "better" not in worse and "worse" not in better, (format_path(path), wrong)
            decided += origin == "misreading" and worse == {"worse"}
    assert decided >= (120 if text else 60)


@pytest.mark.parametrize(
    "odd",
    [
        None,
        True,
        "",
        "x" * 5000,
        10**400,
        1e-300,
        float("nan"),
        float("inf"),
        [],
        [[1]],
        {"amount": "1"},
        "2026-13-45",
    ],
    ids=lambda it: repr(it)[:12],
)
def test_any_value_in_any_field_is_judged(odd):
    fields = [*INVOICE, "issuer.iban", "line-items[0]", *(f"line-items[0].{key}" for key in LINES[0])]
    for data in (odd, *(changed({field: odd}) for field in fields)):
        assert "better" not in directions(INVOICE, data).values()
        assert "worse" not in directions(data, INVOICE).values()


@pytest.mark.parametrize(
    ("found", "verdict"),
    [
        ("", "Identical"),
        ("better better", "Improved"),
        ("better unknown", "Unclear"),
        ("unknown", "Unclear"),
        ("worse unknown", "Regressed"),
        ("worse better unknown", "Mixed"),
    ],
)
def test_verdicts(found, verdict):
    assert verdict_of(map(Direction, found.split())) == verdict
