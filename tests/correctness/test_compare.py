"""`compare OLD NEW`, and the figures behind it."""

import pytest
from support.project import invoice, line

from pytest_orcha_golden.correctness.accuracy import Tally, field_accuracy
from pytest_orcha_golden.figures import sign_test

LINES = invoice()["line-items"]


def test_fixed_broken_and_still_wrong(project):
    stray = line("Übertrag", 9.0, "1")
    project.add("a", output=invoice(total=1, due_date="x", line_items=[stray, *LINES[1:]]))
    project.add("crashes")
    project.pytest("--golden-json", "old.json")
    project.answer("a", invoice(due_date="y", invoice_number="z", line_items=[*LINES, stray]))
    project.answer("crashes", "raise")
    project.pytest()
    result = project.cli("compare", "old.json", "latest", "--json")
    assert result.status == 1
    (case,) = result.json()["cases"]
    assert {
        kind: [change["path"] for change in case[kind]] for kind in ("fixed", "broken", "still-wrong")
    } == {
        "fixed": [["total"], ["line-items", 0]],
        "broken": [["invoice-number"]],
        "still-wrong": [["due-date"], ["line-items", 0]],
    }
    assert result.json()["new-errors"] == ["crashes"]
    text = project.cli("compare", "previous", "latest").out
    assert "2 fixed, 1 broken, 2 still wrong" in text and "could be chance" in text


def test_a_clear_improvement_is_more_than_chance(project):
    for name in "abcdefg":
        project.add(name, output=invoice(total=1))
    project.pytest()
    for name in "abcdefg":
        project.answer(name, invoice())
    project.pytest()
    result = project.cli("compare", "previous", "latest")
    assert result.status == 0 and "7 documents better, 0 worse: better by more than chance" in result.out
    assert project.cli("compare", "latest", "previous").status == 1


def test_an_accept_between_the_runs_is_no_fix(project):
    project.add("a", output=invoice(total=1))
    project.pytest()
    project.pytest("--update-golden")
    assert "0 fixed, 0 broken, 0 still wrong" in project.cli("compare", "previous", "latest").out


def test_fields_are_counted_as_right_wrong_missing_or_extra(project):
    golden = {"a": 1, "b": 2, "c": {"d": 3, "e": 4}, "reasoning": "x", "known": 1}
    project.add("one", golden, {"a": 1, "b": 0, "f": [5, 6], "known": 2}, known_failures={"known": "why"})
    project.add("error", output="raise")
    project.pytest()
    tallies = field_accuracy(project.records().values())
    total = Tally.total(tallies.values())
    assert (total, tallies["f[*]"]) == (Tally(right=1, wrong=2, missing=2, extra=2), Tally(extra=2))
    assert (total.accuracy, total.precision, total.recall) == (1 / 7, 1 / 5, 1 / 5)


@pytest.mark.parametrize(("better", "worse", "p"), [(0, 0, 1), (5, 0, 1 / 16), (1, 9, 22 / 1024), (4, 4, 1)])
def test_the_sign_test_is_the_exact_binomial(better, worse, p):
    assert sign_test(better, worse) == p
