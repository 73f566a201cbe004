"""Collecting, selecting and judging a manifest's cases."""

import json
import re
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from support.project import edited, invoice, line

WRONG_ACCOUNT = edited(invoice(), ["line-items", 1, "debit-account", "number"], "6300")


def test_each_verdict_is_reached_and_tabled(project):
    project.add("same", type="invoice")
    project.add("noisy", output=edited(invoice(), ["issuer", "name"], "MÜLLER GMBH "))
    project.add("wrong", output=WRONG_ACCOUNT)
    project.add("new", golden=None)
    project.add("broken", output="raise")
    result = project.pytest("--golden-json", "out/run.json")
    result.assert_outcomes(passed=2, failed=3)
    result.stdout.fnmatch_lines(
        [
            "*line-items?1?.debit-account.number*Montage Regal*",
            '*expected: "4800"',
            '*actual:   "6300"',
            "Accept with: orcha-golden accept wrong",
            "There is no golden/new.json. Create it with: pytest --create-golden",
            "broken: error in stage pipeline",
            "app:extract raised RuntimeError: the model is overloaded",
            "same * invoice * identical *0 *0 *s",
            "1 identical, 1 trivial-only, 1 material-diff, 1 no-golden, 1 error; pipeline: mine",
        ]
    )
    report = json.loads((project.root / "out/run.json").read_text())
    assert (report["version"], report["pipeline"]) == (1, "mine")
    assert [case["verdict"] for case in report["cases"]] == [
        "identical",
        "trivial-only",
        "material-diff",
        "no-golden",
        "error",
    ]
    wanted = {
        "path": ["line-items", 1, "debit-account", "number"],
        "expected": "4800",
        "actual": "6300",
        "reason": "value-mismatch",
    }
    assert report["cases"][2]["material"][0].items() >= wanted.items()
    assert report["cases"][4]["material"] == []
    assert not (project.root / "golden/new.json").exists()


@pytest.mark.parametrize(
    ("selection", "expected"),
    [
        (["-k", "credit_note"], ["inv-2-credit-note"]),
        (["-k", "credit-note"], ["inv-2-credit-note"]),
        (["-k", "po-1"], ["po_1"]),
        (["-m", "cost_center or purchase_order"], ["inv-1", "po_1"]),
        (["manifest.yaml::inv-1"], ["inv-1"]),
    ],
)
def test_only_the_selected_cases_are_submitted(project, selection, expected):
    project.add("inv-1", tags=["cost-center"])
    project.add("inv-2-credit-note")
    project.add("po_1", {"total": 1}, type="purchase-order")
    project.pytest("--strict-markers", "-W", "error", *selection).assert_outcomes(passed=len(expected))
    assert project.calls() == expected


@pytest.mark.parametrize("option", ["--collect-only", "--setup-plan", "--setup-only"])
def test_a_dry_run_submits_nothing(project, option):
    project.add("a")
    assert project.pytest(option).ret == 0
    assert project.calls() == []
    assert not (project.root / ".orcha-golden").exists()


def test_markers_lists_the_tags(project):
    project.add("a", tags=["cost-center"])
    project.pytest("--markers").stdout.fnmatch_lines(["@pytest.mark.cost_center:*"])


def test_a_long_diff_is_shown_whole(project):
    project.add("a", {f"field-{n}": n for n in range(60)}, {f"field-{n}": n + 1 for n in range(60)})
    output = project.pytest("-q").stdout.str()
    assert all(f"field-{n}\n" in output for n in range(60))


@pytest.mark.parametrize(
    ("output", "stage", "message"),
    [
        (None, "pipeline", "gave nothing"),
        ("text", "pipeline", "gave a str"),
        (invoice(total="1"), "schema", "total: "),
    ],
)
def test_unusable_output_is_an_error_and_not_a_wrong_answer(project, output, stage, message):
    project.add("a", output=output, type="invoice")
    project.pytest().assert_outcomes(failed=1)
    record = project.records()["a"]
    assert (record.verdict, record.error.stage, record.material) == ("error", stage, ())
    assert message in record.error.message


@pytest.mark.parametrize("arguments", [(), ("-n", "2")])
def test_a_pipeline_that_is_down_is_reported_once(project, arguments):
    for name in "abcde":
        project.add(name)
    project.pipeline["call"] = "nowhere:extract"
    result = project.pytest(*arguments)
    result.assert_outcomes(failed=5)
    assert result.stdout.str().count("with the module installed or in") == 1
    assert "Traceback" not in result.stdout.str()
    assert {record.error.stage for record in project.records().values()} == {"setup"}


def test_a_mistake_in_the_manifest_stops_the_run_before_any_submission(project):
    project.add("a")
    project.add("b", tgas=["x"])
    result = project.pytest()
    assert result.ret == pytest.ExitCode.INTERRUPTED
    result.stdout.fnmatch_lines(["*manifest.yaml:*unknown key 'tgas'*Did you mean 'tags'?"])
    assert project.calls() == []


def test_the_pipeline_is_chosen_by_option_then_variable(project, monkeypatch):
    project.add("a")
    project.write("other.py", "def extract(path): return {'total': 0}")
    project.manifest["pipelines"] |= {
        "other": {"kind": "function", "call": "other:extract"},
        "prod": {"kind": "orcha", "database": "${NEVER_SET}", "bucket": "b"},
    }
    monkeypatch.setenv("ORCHA_GOLDEN_PIPELINE", "other")
    project.pytest().stdout.fnmatch_lines(["*orcha-golden accept a --pipeline other", "*pipeline: other"])
    project.pytest("--golden-pipeline", "mine").assert_outcomes(passed=1)
    project.pytest("--golden-pipeline", "mien").stdout.fnmatch_lines(
        ["*no pipeline 'mien'. Did you mean 'mine'?"]
    )
    project.pytest("--golden-pipeline", "prod").stdout.fnmatch_lines(["*the variable NEVER_SET is not set*"])


def test_a_group_names_the_capability_that_the_pipeline_lacks(project):
    project.add("a")
    project.add("b")
    project.manifest["match-groups"] = [{"id": "g", "cases": ["a", "b"]}]
    result = project.pytest("-m", "match_group")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*lacks the matching capability*"])
    assert project.calls() == []


@pytest.mark.parametrize(
    "text",
    [
        "apiVersion: v1\nkind: Pod\n---\napiVersion: v1\nkind: Service\n",
        "{{- if .Values.on }}\nspec:\n  cases: {{ .Values.cases }}\n{{- end }}\n",
        "spec:\n  cases: [1]\n",
        "",
    ],
)
def test_another_tools_manifest_is_left_alone(pytester, text):
    (pytester.path / "manifest.yaml").write_text(text)
    pytester.makepyfile("def test_it(): assert 1 + 1 == 2")
    result = pytester.runpytest()
    result.assert_outcomes(passed=1)
    result.stdout.no_fnmatch_line("*= orcha-golden =*")
    assert not (pytester.path / ".orcha-golden").exists()


@pytest.mark.parametrize("text", ["cases:\n  - id: [a\n", "  cases:\n  - id: [a\n", '{"cases": [{"id": "a"'])
def test_a_syntax_error_in_ours_is_never_passed_over(pytester, text):
    (pytester.path / "manifest.yaml").write_text(text)
    result = pytester.runpytest()
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines(["*manifest.yaml:*not valid YAML*"])


def test_the_ini_option_names_the_manifest_for_pytest_and_the_command(project):
    project.add("a", output=invoice(total=1))
    project.save()
    project.write("suite.yml", (project.root / "manifest.yaml").read_text())
    project.write("pytest.ini", "[pytest]\norcha_manifest = suite.yml\n")
    project.pytest("-v").stdout.fnmatch_lines(["suite.yml::a FAILED*", "*1 failed*"])
    assert project.cli("accept", "a").status == 0
    assert project.golden("a")["total"] == 1


def test_hints_name_a_manifest_in_another_folder(project):
    project.write("sub/doc.pdf", "x")
    project.write("sub/one.py", "def extract(path): return {'total': 2}")
    project.write("sub/golden/doc.json", '{"total": 1}')
    project.write(
        "sub/manifest.yaml", "pipelines: {p: {kind: function, call: 'one:extract'}}\ncases: [{glob: '*.pdf'}]"
    )
    project.add("a")
    result = project.pytest()
    result.assert_outcomes(passed=1, failed=1)
    assert project.run_hint(re.search("Accept with: (.*)", result.stdout.str())[1]).status == 0
    project.pytest().assert_outcomes(passed=2)


def test_unused_goldens_are_listed_and_kept(project):
    project.add("a")
    project.add("b")
    stray = project.write("golden/old.json", "{}")
    project.pytest("--update-golden", "-k", "a").stdout.fnmatch_lines(["Unused goldens*: golden/old.json"])
    assert stray.exists()


def test_a_long_run_lists_only_what_needs_attention(project):
    for number in range(30):
        project.add(f"case-{number}", output=invoice(total=number) if number == 7 else ...)
    summary = project.pytest().stdout.str().split("= orcha-golden =")[1]
    assert re.findall(r"(?m)^case-\d+", summary) == ["case-7"]


def test_junit_carries_verdict_and_diff(project):
    project.add("noisy", output=invoice(total=437.501))
    project.add("wrong", output=WRONG_ACCOUNT)
    project.pytest("--junitxml", "junit.xml")
    noisy, wrong = ElementTree.parse(project.root / "junit.xml").iter("testcase")
    assert [entry.get("value") for entry in wrong.iter("property")] == ["material-diff"]
    assert 'actual:   "6300"' in wrong.find("failure").text
    assert "number-rounding" in list(noisy.iter("property"))[1].get("value")


def test_users_text_cannot_drive_the_terminal_or_the_ci_runner(project):
    project.add("a", output=invoice(line_items=[line("\x1b[2Jx\n::error::boom ##[error]y", 1.0)]))
    project.write(
        "app.py", (project.root / "app.py").read_text().replace("the model", "\\x1b[2J\\n::error::x")
    )
    project.add("b", output="raise")
    output = project.pytest().stdout.str()
    assert "\x1b" not in output and "##[" not in output and not re.search(r"(?m)^\s*::", output)


def test_secrets_reach_neither_output_nor_files(project, monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", "sk-very-secret-1")
    project.add("a")
    project.write(
        "app.py",
        """
        import os
        def extract(path):
            raise OSError("postgresql://orcha:" + "hunter".lower() + "2@db/x refused " + os.environ["GEMINI_API_KEY"])
        """,
    )
    result = project.pytest(
        "--golden-json", "r.json", "--golden-markdown", "r.md", "--junitxml", "r.xml", "-l"
    )
    files = [path.read_bytes() for path in project.root.rglob("*") if path.is_file()]
    assert "orcha:***@db" in result.stdout.str()
    assert not any(
        s in blob for blob in (result.stdout.str().encode(), *files) for s in (b"hunter2", b"sk-very")
    )


def test_installed_but_unused_imports_nothing_heavy(pytester):
    pytester.makepyfile(
        """
        import sys
        def test_it():
            heavy = {"boto3", "psycopg", "numpy", "deepdiff", "jinja2", "rich", "yaml", "msgspec", "sqlite3"}
            assert not heavy & set(sys.modules)
        """
    )
    done = subprocess.run([sys.executable, "-m", "pytest", "-p", "no:syrupy"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_a_function_pipeline_starts_no_heavier_service(project):
    project.add("a")
    project.write(
        "conftest.py",
        """
        import sys
        def pytest_unconfigure():
            print("heavy:", {"boto3", "psycopg", "moto", "numpy", "jinja2"} & set(sys.modules))
        """,
    )
    project.pytest(subprocess=True).stdout.fnmatch_lines(["*1 passed*", "heavy: set()"])


def test_pytests_own_plugins_may_be_switched_off(project):
    project.add("a")
    names = ("debugging", "setupplan", "setuponly", "cacheprovider", "stepwise", "junitxml")
    project.pytest(*(f"-pno:{name}" for name in names)).assert_outcomes(passed=1)
