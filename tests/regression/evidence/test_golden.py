from pathlib import Path

import pytest
from support.regression import INVOICE, changed, directions, line

from pytest_orcha_golden.diff import Pattern, Rules
from pytest_orcha_golden.suite.model import Case, Expectations, Tenant

ACCOUNT = "line-items[0].debit-account.number"
LINES = INVOICE["line-items"]


def golden(data=INVOICE, rules=None, **expectations):
    case = Case(
        id="inv",
        pdf=Path(),
        golden=Path(),
        rules=rules or Rules(),
        tenant=Tenant(),
        expectations=Expectations(**expectations),
    )
    return [(case, data)]


def booked(number):
    return changed({ACCOUNT: number})


def with_lines(*lines):
    """With no sums, so that only the golden can speak."""
    return {"line-items": list(lines)}


def test_it_decides_what_no_page_shows():
    assert directions(INVOICE, booked("4800"), goldens=golden()) == {ACCOUNT: "worse"}
    assert directions(booked("4800"), INVOICE, goldens=golden()) == {ACCOUNT: "better"}


def test_lines_are_followed_through_three_orders():
    old, new = booked("4800"), changed({})
    old["line-items"].reverse()
    new["line-items"].append(new["line-items"].pop(0))
    new["line-items"][0]["debit-account"]["number"] = "1111"
    assert directions(old, new, goldens=golden()) == {
        "line-items[2].debit-account.number": "better",
        "line-items[1].debit-account.number": "worse",
    }


def test_where_it_agrees_with_neither_side_nothing_is_better():
    old, new = changed({"invoice-date": "2031-12-24"}), changed({"invoice-date": "2026-03-09"})
    assert directions(old, new) == {"invoice-date": "better"}
    assert directions(old, new, goldens=golden()) == {"invoice-date": "unknown"}


def test_a_golden_that_the_document_contradicts_gives_no_direction():
    wrong = changed({"total": 1624.35})
    assert directions(INVOICE, wrong, goldens=golden(wrong)) == {"total": "unknown"}


def test_two_goldens_of_one_file_must_agree():
    assert directions(INVOICE, booked("4800"), goldens=golden() + golden(booked("4800"))) == {
        ACCOUNT: "unknown"
    }


@pytest.mark.parametrize(
    ("pattern", "value"),
    [(ACCOUNT, "4800"), ("line-items[*].debit-account", booked("4800")["line-items"][0]["debit-account"])],
)
def test_an_alternative_is_as_right_as_the_golden(pattern, value):
    goldens = golden(alternatives=((Pattern.parse(pattern), (value,)),))
    assert directions(INVOICE, booked("4800"), goldens=goldens) == {ACCOUNT: "unknown"}
    assert directions(booked("4800"), booked("1"), goldens=goldens) == {ACCOUNT: "worse"}
    assert directions(booked("1"), booked("4800"), goldens=goldens) == {ACCOUNT: "better"}


def test_a_known_failure_can_be_fixed_but_not_traded_for_another():
    goldens = golden(known_failures=((Pattern.parse(ACCOUNT), "misread"),))
    assert directions(booked("1"), INVOICE, goldens=goldens) == {ACCOUNT: "better"}
    assert directions(booked("1"), booked("2"), goldens=goldens) == {ACCOUNT: "unknown"}


def test_it_is_silent_on_a_field_that_it_lacks_or_ignores():
    old = changed({"total": 1624.35})
    older = {key: value for key, value in INVOICE.items() if key != "total"}
    ignoring = Rules.from_mapping({"fields": {"total": "ignore"}})
    assert directions(old, INVOICE, goldens=golden(older)) == {"total": "better"}
    assert directions(old, INVOICE, goldens=golden(old, ignoring)) == {"total": "better"}


@pytest.mark.parametrize(
    "wrong",
    [
        LINES[:2],
        [*LINES, LINES[2]],
        [*LINES, line("Erfunden", 7, 11, 77)],
        [LINES[0], line("Toner, Porto", 1, 130.65, 130.65)],
    ],
    ids=["dropped", "doubled", "invented", "merged"],
)
def test_whole_lines(wrong):
    right, goldens = with_lines(*LINES), golden(with_lines(*LINES))
    assert set(directions(right, with_lines(*wrong), "", goldens).values()) == {"worse"}
    assert set(directions(with_lines(*wrong), right, "", goldens).values()) == {"better"}


def test_a_regained_line_with_a_wrong_value_is_not_better():
    flawed = with_lines(*booked("4800")["line-items"])
    goldens = golden(with_lines(*LINES))
    assert directions(with_lines(*LINES[1:]), flawed, "", goldens) == {"line-items[0]": "unknown"}
    assert directions(flawed, with_lines(*LINES[1:]), "", goldens) == {"line-items[0]": "worse"}


def test_order():
    goldens = golden({"pages": ["a", "b"]})
    assert directions({"pages": ["b", "a"]}, {"pages": ["a", "b"]}, "", goldens) == {"pages": "better"}
