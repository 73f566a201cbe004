"""`show` and `accept`, as a user goes through them."""

import json
import re
import shutil

import pytest
from support.project import edited, invoice, line

from pytest_orcha_golden.correctness.selection import name_of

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
    output = project.pytest().stdout.str()
    commands = re.findall(r"orcha-golden accept --field.*", output)
    assert "\n    a: Entsorgung\n" in output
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


def test_a_partial_runs_command_covers_only_the_cases_that_it_showed(project):
    project.add("seen", output=invoice(total=1))
    project.add("other", output=invoice(total=999))
    project.pytest()
    command = re.search(r"orcha-golden accept --field.*", project.pytest("-k", "seen").stdout.str())[0]
    assert project.run_hint(command).status == 0
    assert [project.golden(name)["total"] for name in ("seen", "other")] == [1, 437.5]


def test_the_hint_to_create_goldens_names_the_pipeline(project):
    project.add("a", golden=None)
    project.manifest["pipelines"]["other"] = dict(project.pipeline)
    hints = re.findall(r"with: (pytest .*)", project.pytest("--golden-pipeline", "other").stdout.str())
    assert len(hints) >= 2 and all("--golden-pipeline other" in hint for hint in hints)


def test_another_accounts_confidence_is_not_accepted_alone(project):
    project.add(
        "a",
        output=edited(invoice(), ["line-items", 0, "debit-account"], {"number": "6300", "confidence": 0.3}),
    )
    project.pytest()
    assert "accept the two together" in project.cli("accept", "--reason", "confidence-shift").out
    assert project.golden("a") == invoice()


def test_a_long_reports_hint_can_be_run(project):
    for number in range(45):
        project.add(f"c{number}", {"total": 1}, {"total": 2})
    project.pytest("--golden-json", "run.json")
    assert (
        project.run_hint(re.search("See all with: (.*)", project.cli("report", "run.json").out)[1]).status
        == 1
    )
    assert (project.root / "report.html").exists()


def test_a_reports_exact_change_follows_its_line_or_is_refused(project):
    output = [line("Neu", 7.0, "1"), LINES[0] | {"amount": 99.0}, LINES[1] | {"amount": 381.0}, LINES[2]]
    project.add("a", output=invoice(line_items=output))
    project.pytest()
    _, montage, new = map(name_of, project.records()["a"].material)
    for name in (new, montage):
        assert project.cli("accept", "a", "--change", name).status == 0
    assert sorted(item["amount"] for item in project.golden("a")["line-items"]) == [7.0, 12.5, 45.0, 381.0]
    assert project.cli("accept", "a", "--change", montage).status == 2
