import pytest
from support.samples import golden

from pytest_orcha_golden.sandbox.reference import match_score

INVOICE, ORDER = golden("inv-004-with-po"), golden("po-001-purchase-order")


@pytest.mark.parametrize(
    ("other", "matches"),
    [
        (ORDER, True),
        (ORDER | {"po-number": "po 2026/0057"}, True),
        (ORDER | {"subtotal": 9000.0, "line-items": []}, True),
        (golden("grn-001-goods-received"), True),
        (golden("po-002-decoy-order"), False),
        (ORDER | {"supplier": {"name": "Kupferfurt Metallhandel GmbH"}}, False),
        (golden("con-001-contract"), False),
        (INVOICE, False),
        ({}, False),
    ],
    ids=["order", "respelled", "part", "receipt", "decoy", "other-supplier", "contract", "invoice", "empty"],
)
def test_a_match_needs_the_order_number_and_the_supplier(other, matches):
    score = match_score(INVOICE, other)
    assert (score >= 0.7) is matches
    assert 0 <= score == match_score(other, INVOICE) <= 1


def test_two_missing_order_numbers_are_no_evidence():
    assert match_score(INVOICE | {"po-number": None}, ORDER | {"po-number": None}) < 0.7


def test_agreeing_amounts_raise_the_score():
    assert match_score(INVOICE, ORDER) > match_score(INVOICE, golden("grn-001-goods-received"))
