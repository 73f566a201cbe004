"""`show` and `accept`, as a user goes through them."""

import json
import re
import shutil

import pytest
from support.project import edited, invoice, line

LINES = invoice()["line-items"]


@pytest.fixture
def prompt_change(project):
    """A change that broke due-date in seven invoices and rightly added po-number to three."""
    for number in range(10):
        output = invoice(due_date="2026-01-05") if number < 7 else invoice()
        project.add(
            f"inv-{number}", output=output | ({"po-number": f"PO-{number}"} if number in (5, 6, 7) else {})
        )
    return project


def test_the_summary_reads_in_one_screen_and_one_field_is_accepted(prompt_change):
    project = prompt_change
    summary = project.pytest().stdout.str().split("= orcha-golden =")[1].splitlines()
    assert len(summary) <= 24
    assert re.search(r"due-date +value-mismatch +7 of 10 cases", "\n".join(summary))
    before, calls = project.golden_bytes(), project.calls()
    (command,) = [text.strip() for text in summary if "--field po-number" in text]
    assert project.run_hint(command).status == 0
    assert project.calls() == calls
    assert {name for name, data in project.golden_bytes().items() if data != before[name]} == {
        f"inv-{n}.json" for n in (5, 6, 7)
    }
    assert project.golden("inv-5") == invoice(po_number="PO-5")
    shown = project.cli("show")
    assert shown.status == 1 and "po-number" not in shown.out
    project.pytest().assert_outcomes(passed=3, failed=7)


def test_several_accepts_in_a_row(prompt_change):
    prompt_change.pytest()
    for arguments in (["--field", "po-number"], ["inv-5"], ["inv-6", "--field", "due_date"], ["--all"]):
        assert prompt_change.cli("accept", *arguments).status == 0
    assert prompt_change.cli("show").status == 0
    assert "Nothing to accept" in prompt_change.cli("accept", "--all").out
    prompt_change.pytest().assert_outcomes(passed=10)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Say what to accept"),
        (["inv-10"], "Did you mean"),
        (["--field", "po-numbr"], "selects nothing"),
        (["--field", "a[x"], "not a path pattern"),
        (["inv-1", "--change", "total=value-mismatch"], "not pending"),
        (["--all", "--from", "missing.json"], "Cannot read"),
        (["--all", "--from", "golden/inv-1.json"], "not a whole run report"),
    ],
)
def test_a_mistaken_command_writes_nothing(prompt_change, arguments, message):
    prompt_change.pytest()
    before = prompt_change.golden_bytes()
    result = prompt_change.cli("accept", *arguments)
    assert result.status == 2 and message in result.err
    assert prompt_change.golden_bytes() == before


def test_a_changed_document_or_golden_is_refused(project):
    for name in ("document", "golden", "deleted", "reformatted"):
        project.add(name, output=invoice(total=1))
    project.pytest()
    project.write("pdfs/document.pdf", "another document")
    project.write("golden/golden.json", json.dumps(invoice(total=2)))
    project.write(
        "golden/reformatted.json", json.dumps(invoice(), sort_keys=True, indent=1).replace("\n", "\r\n")
    )
    (project.root / "golden/deleted.json").unlink()
    result = project.cli("accept", "--all", "--json")
    assert result.status == 1
    assert result.json()["failing"] == ["document", "golden", "deleted"]
    assert "document has changed" in result.json()["updates"]["document"]["refused"][0]
    assert [project.golden(name)["total"] for name in ("document", "golden", "reformatted")] == [437.5, 2, 1]


def test_accepting_from_a_downloaded_report(project):
    project.add("a", output=invoice(total=1))
    project.add("new", golden=None)
    project.pytest("--golden-json", "artifact/report.json")
    shutil.rmtree(project.root / ".orcha-golden")
    assert project.cli("accept", "--all").status == 2
    assert project.cli("accept", "--field", "total", "--from", "artifact").status == 0
    assert not (project.root / "golden/new.json").exists()
    assert project.cli("accept", "new", "--from", "artifact/report.json").status == 0
    assert (project.golden("a"), project.golden("new")) == (invoice(total=1), invoice())


def test_a_later_narrow_run_hides_nothing_and_a_later_error_is_not_passed_over(project):
    project.add("one", output=invoice(total=1))
    project.add("two", output=invoice(total=2))
    project.pytest()
    project.answer("two", "raise")
    project.pytest("-k", "two")
    assert [case["verdict"] for case in project.cli("show", "--json").json()["cases"]] == [
        "material-diff",
        "error",
    ]
    assert project.cli("accept", "--all").status == 1
    assert [project.golden(name)["total"] for name in ("one", "two")] == [1, 437.5]


def test_another_pipelines_output_is_not_accepted(project):
    project.add("a", output=invoice(total=1))
    project.manifest["pipelines"]["other"] = dict(project.pipeline)
    project.pytest("--golden-pipeline", "other")
    assert project.cli("accept", "a").status == 2
    assert project.cli("accept", "a", "--pipeline", "other").status == 0


def test_each_causes_command_accepts_that_cause_alone(project):
    lines = [line("Entsorgung", 30.0, "4969"), LINES[2] | {"amount": 13.0}, LINES[1]]
    project.add("a", output=invoice(line_items=lines))
    commands = re.findall(r"orcha-golden accept --field.*", project.pytest().stdout.str())
    assert len(commands) == 3
    for left, command in zip((2, 1, 0), commands, strict=True):
        assert project.run_hint(command).status == 0
        assert len(project.cli("show", "a", "--json").json()["cases"][0]["material"]) == left


def test_exact_changes_are_accepted_together(project):
    project.add("a", output=invoice(total=1, line_items=[LINES[2] | {"amount": 13.0}, LINES[1]]))
    project.pytest()
    project.cli(
        "accept",
        "a",
        "--change",
        "line-items[0]=missing-item",
        "--change",
        "line-items[2].amount=value-mismatch",
    )
    assert project.golden("a") == invoice(line_items=[LINES[1], LINES[2] | {"amount": 13.0}])


def test_accept_obeys_the_policy_of_an_update(project):
    project.add("a", output=invoice(line_items=[]))
    project.pytest()
    refused = project.cli("accept", "a")
    assert refused.status == 1 and "add --force" in refused.out
    assert project.golden("a") == invoice()
    assert project.cli("accept", "a", "--force").status == 0


def test_show_uses_todays_rules(project):
    project.add("a", output=edited(invoice(), ["issuer", "iban"], "x"))
    project.pytest()
    assert 'actual:   "x"' in project.cli("show", "a").out
    project.manifest["rules"] = {"ignored-keys": ["iban"]}
    assert project.cli("show", "a")[:2] == (0, "a: identical\n")
