import sys
from pathlib import Path

import pytest

from pytest_orcha_golden.suite.master_data import Account, MasterData

HEADER = "invoice_number,supplier,line,account,cost_center,document_id\n"


def test_history_is_the_default_and_stands_beside_the_current_values(suite):
    result = suite.result()
    assert (result["version"], result["setup"]["matcher"]) == (1, "history")
    tallies = {
        (field, source): (score["lines"]["correct"], score["invoices"]["correct"])
        for field, scores in result["scores"].items()
        for source, score in scores["overall"].items()
    }
    assert tallies == {
        ("account", "matcher"): (3, 2),
        ("account", "baseline"): (3, 2),
        ("account", "current"): (1, 0),
        ("cost_center", "matcher"): (2, 1),
        ("cost_center", "baseline"): (2, 1),
        ("cost_center", "current"): (1, 0),
    }
    centers = result["scores"]["cost_center"]
    assert {
        name: each["matcher"]["lines"]["accuracy"] for name, each in centers["by_issue_type"].items()
    } == {
        "asset": 1,
        "mixed": 0.5,
    }
    assert [(each["truth"], each["predicted"], each["count"]) for each in centers["confusions"]] == [
        ("200", "100", 1)
    ]
    assert "66.7%  2/3" in suite.run().out


@pytest.mark.parametrize(("minimum", "status"), [("0.66", 0), ("66%", 0), ("0.67", 1), ("1", 1)])
def test_the_minimum_holds_for_both_fields(suite, minimum, status):
    ran = suite.run("--min-accuracy", minimum)
    assert ran.status == status
    assert ("cost centre accuracy is 66.7%" in ran.out) == bool(status)


def test_an_invoice_that_cannot_be_scored_does_not_help_to_pass(suite):
    suite.write("truth.csv", f"{HEADER}R-2,Stahl AG,,400,100\nR-9,Stahl AG,,400,100")
    assert suite.run().status == 0
    ran = suite.run("--min-accuracy", "0.9")
    assert (ran.status, "counting 1 that could not be scored" in ran.out) == (1, True)


@pytest.mark.parametrize("arguments", [("--min-accuracy", "80"), ("--min-accuracy", "nan"), ("--limit", "0")])
def test_a_number_out_of_range_is_refused(suite, arguments):
    with pytest.raises(SystemExit, match="2"):
        suite.run(*arguments)


def test_the_limit_counts_invoices_not_rows(suite):
    assert [len(invoice["lines"]) for invoice in suite.result("--limit", "1")["invoices"]] == [2]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("R-9,Stahl AG,,400,", "Not found: no ingested invoice"),
        ("R-1,Meier GmbH,,400,", "belongs to 'Müller GmbH'"),
        ("R-3,Twice AG,,400,", "Ambiguous: 2 documents fit (doc-3, doc-4)"),
        ("R-3,Twice AG,,400,,doc-1", "does not have this number"),
        ("R-4,Empty AG,,400,", "has no lines"),
        ("R-1,Müller,3,400,", "truth.csv:3 names line 3"),
        ("R-1,Müller,Toner,400,", "names line 'toner'"),
        ("R-1,Müller,,,", "no account and no cost centre"),
        ("R-2,,,400,", "the same invoice as"),
    ],
)
def test_a_problem_is_an_error_of_that_invoice_alone(suite, row, message):
    suite.add("R-3", "Twice AG", "a")
    suite.add("R-3", "Twice AG", "a")
    suite.add("R-4", "Empty AG")
    suite.write("truth.csv", f"{HEADER}R-2,Stahl AG,,400,100\n{row}")
    result = suite.result()
    assert [invoice["number"] for invoice in result["invoices"]] == ["R-2"]
    assert [message in error["error"] for error in result["errors"]] == [True]


@pytest.mark.parametrize(
    ("row", "document"),
    [
        ("r-1,MUELLER G.m.b.H.,,400,", "doc-1"),
        ("R-1,Müller Bau,,400,", "doc-3"),
        ("R-1,Müller GmbH,,400,,DOC-3", "doc-3"),
        ("815,Gebäudetechnik Nord,,400,", "doc-4"),
        ("815,Gebäudetechnk Nord KG,,400,", "doc-4"),
    ],
)
def test_an_invoice_is_found_as_people_write_it(suite, row, document):
    suite.add("R-1", "Müller Bau GmbH & Co. KG", "a")
    suite.add("000815", "Gebäudetechnik Nord", "a")
    suite.write("truth.csv", HEADER + row)
    assert [invoice["document_id"] for invoice in suite.result()["invoices"]] == [document]


def test_a_row_for_a_line_overrides_the_row_for_the_invoice(suite):
    suite.write("truth.csv", f"{HEADER}R-1,Müller,porto,4910,200\nR-1,Müller,,4930,")
    result = suite.result()
    truths = [
        [field["truth"] for field in line["fields"].values()] for line in result["invoices"][0]["lines"]
    ]
    assert truths == [["4930", None], ["4910", "200"]]
    assert result["scores"]["cost_center"]["overall"]["matcher"]["lines"]["total"] == 1


@pytest.mark.parametrize(
    "cell", ["400", "0400", "00400", "400.0", '"400,00"', "0400 Maschinen", "Kto. 400", "4E+02", "４００"]
)
def test_spellings_of_one_account_are_equal(suite, cell):
    suite.write("truth.csv", f"{HEADER}R-2,Stahl AG,,{cell},100")
    assert suite.guesses() == [("0400", True, None)]


def test_a_booked_account_outside_the_chart_is_noted_and_missed(suite):
    suite.write("truth.csv", f"{HEADER}R-2,Stahl AG,,4000,100")
    assert suite.guesses() == [("0400", False, None)]
    assert "not in the master data, so no answer can be right: account 4000" in suite.run().out


def test_each_invoice_has_its_own_tenants_chart_unless_the_manifests_is_asked_for(suite):
    suite.master_data["other"] = MasterData((Account("4930"),))
    suite.add("R-5", "Stahl AG", "Drehbank", tenant="other")
    suite.write("truth.csv", f"{HEADER}R-2,Stahl AG,,400,\nR-5,Stahl AG,,400,")
    assert suite.guesses() == [("0400", True, None), (None, False, "no-answer")]
    suite.write("chart.csv", "number,name\n400,Maschinen")
    suite.manifest("defaults: {master-data: {chart-of-accounts: chart.csv}}")
    assert suite.guesses("--master-data", "manifest") == [("400", True, None)] * 2


def test_odd_structured_data_is_scored(suite):
    suite.invoices[1].data["line-items"] = [None, {"description": 7, "amount": "NaN", "debit-account": 400}]
    lines = suite.result()["invoices"][1]["lines"]
    assert [line["fields"]["account"]["guesses"]["current"]["correct"] for line in lines] == [False, True]


@pytest.mark.parametrize(
    ("arguments", "evaluation", "message"),
    [
        ((), "", "There is no truth file"),
        (("truth.csv",), "", "needs earlier bookings"),
        (("absent.csv",), "", "Cannot read absent.csv"),
        (("--matcher", "llm"), "truth: truth.csv", "needs a model"),
        (("--matcher", "histroy"), "truth: truth.csv", "There is no matcher"),
        (("--matcher", "absent:name"), "truth: truth.csv", "Cannot import"),
        (("--matcher", "os:sep"), "truth: truth.csv", "is no matcher"),
        (("--html", "bookings.csv"), "truth: truth.csv", "would overwrite"),
    ],
)
def test_what_stops_the_job_is_named(suite, arguments, evaluation, message):
    suite.manifest(evaluation=evaluation)
    ran = suite.run(*arguments)
    assert (ran.status, message in ran.err) == (2, True)


def test_nothing_scored_is_no_success(suite):
    suite.invoices.clear()
    assert "No invoice could be scored" in suite.run().err
    suite.history = object()
    assert "keeps no history" in suite.run().err


@pytest.fixture
def own(suite):
    def write(body):
        head = "import numpy\nfrom pytest_orcha_golden.evaluation import Assignment\n"
        suite.write("own_matcher.py", head + body)
        return "--matcher", "own_matcher:match"

    yield write
    sys.modules.pop("own_matcher", None)


@pytest.mark.parametrize(
    "body",
    [
        "def match(q): print('noise'); return [Assignment(x.index, '4930') for x in q.invoice.lines]",
        "def match(q): return ({'line': x.index, 'number': 4930} for x in q.invoice.lines)",
        "async def match(q): return [Assignment(x.index, numpy.int64(4930)) for x in q.invoice.lines]",
        "class match:\n concurrency = 4\n def __call__(self, q):\n"
        "  return [Assignment(x.index, '4930', numpy.float32(0.5)) for x in q.invoice.lines]",
    ],
)
def test_a_users_matcher_is_scored(suite, own, body):
    assert suite.guesses(*own(body)) == [("4930", True, None), ("4930", False, None), ("4930", False, None)]


@pytest.mark.parametrize(
    ("answer", "flag"),
    [("1 / 0", "call-failed"), ("None", "invalid-json"), ("[Assignment('1', 2)]", "invalid-json")],
)
def test_a_users_matcher_fails_on_one_invoice_alone(suite, own, answer, flag):
    body = f"def match(q): return [Assignment(1, 400)] if q.invoice.number == 'R-2' else {answer}"
    assert suite.guesses(*own(body)) == [(None, False, flag), (None, False, flag), ("0400", True, None)]


def test_columns_that_were_not_recognised_are_noted(suite):
    suite.write(
        "bookings.csv", "invoice,Partner,text,account,Abteilung\nB-1,Stahl AG,Drehbank,400,100\n,,a,400,"
    )
    assert [note[:26] for note in suite.result()["notes"]] == [
        "Left out 1 booking with no",
        "No booking names its suppl",
        "No booking has any cost ce",
    ]


def test_the_documented_matcher_runs(suite, own):
    page = (Path(__file__).parents[2] / "docs" / "evaluation.md").read_text("utf-8")
    example = page.split("```python\n")[1].split("```")[0]
    assert suite.guesses(*own(f"{example}match = commonest"))[2] == ("0400", True, None)
