"""Shards, merged reports, Markdown, and what a run tells GitHub Actions."""

import json
import re

import pytest
from support.project import edited, invoice

from pytest_orcha_golden.correctness.github import STEP_SUMMARY_BYTES


def test_shards_are_disjoint_cover_the_suite_and_merge(project):
    for name in "edcba":
        project.add(name, output=invoice(total=1) if name == "c" else ...)
    parts = []
    for index in (1, 2, 3):
        project.pytest("--golden-shard", f"{index}/3", "--golden-json", f"shards/{index}.json")
        parts.append(project.calls())
    assert parts == [["a", "d"], ["b", "e"], ["c"]]
    merged = project.cli("report", "shards", "--json", "--complete")
    assert merged.status == 1 and [case["id"] for case in merged.json()["cases"]] == list("abcde")
    partial = project.cli("report", "shards/1.json", "shards/2.json", "--markdown", "partial.md")
    assert partial.status == 2 and "Missing: shard 3/3" in partial.err
    assert "shard 3/3" in (project.root / "partial.md").read_text()
    project.pytest("--golden-shard", "3/3", "-k", "not d", "--golden-json", "shards/3.json")
    assert "did not divide the same tests" in project.cli("report", "shards").err


@pytest.mark.parametrize("arguments", [(), ("-n", "2")])
def test_an_empty_shard_passes_and_reports(project, arguments):
    project.add("a")
    assert project.pytest("--golden-shard", "2/2", "--golden-json", "2.json", *arguments).ret == 0
    assert json.loads((project.root / "2.json").read_text())["shard"]["index"] == 2


def test_complete_notices_a_case_that_no_job_ran(project):
    project.add("one")
    project.add("two")
    project.pytest("-k", "one", "--golden-json", "run.json")
    assert project.cli("report", "run.json").status == 0
    assert "No result for two" in project.cli("report", "run.json", "--complete").err


def test_a_report_that_cannot_be_written_fails_the_run(project):
    project.add("a")
    result = project.pytest("--golden-json", "app.py/run.json")
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stdout.fnmatch_lines(["Cannot write *run.json*"])


def test_markup_stays_text_in_markdown(project):
    project.add("a_b", output=edited(invoice(), ["issuer", "name"], "<b>|x|</b> ``` [a](b)"))
    project.pytest("--golden-markdown", "run.md")
    text = (project.root / "run.md").read_text()
    outside_code = re.sub(r"(?s)````text.*?\n````", "", text)
    assert "<b>" in text and "<b>" not in outside_code and "a\\_b" in outside_code
    (cause,) = [row for row in text.splitlines() if row.startswith("| `issuer.name`")]
    assert len(re.findall(r"(?<!\\)\|", cause)) == 6


@pytest.fixture
def actions(project, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(project.desk / "summary.md"))
    return project


def test_annotations_point_at_the_goldens_lines_and_cover_every_cause(actions):
    for number in range(12):
        actions.add(f"c{number}", output=invoice(total=1))
    actions.add("x,y", output=edited(invoice(), ["line-items", 1, "description"], "Montage Regal 100%\n"))
    actions.add("new", golden=None)
    found = [line for line in actions.pytest().stdout.lines if line.startswith("::")]
    golden = (actions.root / "golden/x,y.json").read_text().splitlines()
    number = golden.index('      "description": "Montage Regal",') + 1
    assert len(found) == 10
    assert found[0].startswith("::error file=manifest.yaml,")
    assert found[2].startswith(
        f"::error file=golden/x%2Cy.json,line={number},title=x%2Cy%3A value-mismatch::"
    )
    assert "100%25" in found[2]
    assert "13 material-diff" in (actions.desk / "summary.md").read_text()


def test_the_step_summary_stays_within_the_limit(actions):
    summary = actions.desk / "summary.md"
    summary.write_text("x" * (STEP_SUMMARY_BYTES - 2000))
    for number in range(20):
        actions.add(f"c{number}", output=invoice(total=1))
    actions.pytest()
    assert summary.stat().st_size <= STEP_SUMMARY_BYTES and "left out for its size" in summary.read_text()


@pytest.mark.parametrize(
    ("conftest", "status"),
    [
        ("@pytest.fixture(autouse=True)\ndef f():\n    yield\n    raise OSError", 1),
        ("def pytest_collection_modifyitems(items): items[0].add_marker(pytest.mark.xfail(strict=True))", 1),
        ("def pytest_collect_file(file_path): raise OSError", 2),
    ],
)
def test_the_report_of_a_failed_run_is_not_green(project, conftest, status):
    project.add("a")
    project.pytest("--golden-json", "run.json")
    project.write("conftest.py", f"import pytest\n{conftest}")
    assert project.pytest("--golden-json", "run.json").ret != 0
    assert project.cli("report", "run.json").status == status
    assert project.cli("show").status == 1 or "yield" not in conftest


def test_a_case_that_is_marked_xfail_is_xfail_everywhere(project):
    project.add("a", output=invoice(total=1))
    project.write("conftest.py", "def pytest_collection_modifyitems(items): items[0].add_marker('xfail')")
    project.pytest("--update-golden").stdout.fnmatch_lines(["*refused  a: it is marked xfail*", "1 xfail;*"])
    assert project.cli("show").status == project.cli("report", "latest").status == 0
