import re
import subprocess
from importlib.resources import files

import pytest
from support.regression import INVOICE, changed

from pytest_orcha_golden.cli import main
from pytest_orcha_golden.diff import compare
from pytest_orcha_golden.pipeline.history import StoredDocument
from pytest_orcha_golden.regression.evidence.printed import Printed
from pytest_orcha_golden.regression.folder import ReportFolder
from pytest_orcha_golden.regression.judge import judge
from pytest_orcha_golden.regression.markdown import render
from pytest_orcha_golden.regression.summary import result_lines
from pytest_orcha_golden.regression.verdicts import DocumentResult

ID = "0198c0de-7b3a-7c55-9d1e-2f6a8b4c1d90"


def result(new=INVOICE, filename="März.pdf", file_path="documents/x.pdf", **fields):
    document = StoredDocument(id=ID, tenant_id="t", file_path=file_path, filename=filename)
    fields = {"baseline_commit": "a" * 40, "new_commit": "b" * 40} | fields
    return DocumentResult(id=ID, document=document, changes=judge(compare(INVOICE, new), Printed()), **fields)


def test_the_short_form():
    assert render(result()).splitlines() == [
        "# Regression report: März.pdf",
        "",
        "- Verdict: **Identical**",
        f"- Document: `{ID}`",
        f"- Baseline commit: `{'a' * 40}`",
        f"- New commit: `{'b' * 40}`",
        "",
        "No material change.",
    ]


def test_only_the_changes_are_listed():
    rows = re.findall(
        r"(?m)^\| `.*", render(result(changed({"total": 1724.53, "issuer.name": "NORDLICHT MÜLLER GMBH"})))
    )
    assert len(rows) == 1 and rows[0].startswith(
        "| `total` | `1624.53` | `1724.53` | worse | arithmetic: subtotal"
    )


def test_users_text_stays_text(tmp_path):
    text = "<img src=x> | [a](b)\n# h\x1b[31m"
    odd = result(INVOICE | {text: text}, filename=text)
    report = render(odd)
    assert not re.search(r"(?<!\\)<img|(?<!\\)\[a\]|\x1b|\n# h", report)
    assert {len(re.findall(r"(?<!\\)\|", row)) for row in report.splitlines() if row.startswith("|")} == {6}
    assert not any("\n" in row for row in result_lines([odd], "dev", ReportFolder(tmp_path)))


def test_stored_text_cannot_lead_out_of_the_folder(tmp_path):
    folder = ReportFolder(tmp_path / "reports")
    odd = result(new_commit="../../x", file_path="a.p\\..f")
    assert folder.report_path(odd) == folder.path / f"{ID}-______x.md"
    assert folder.save_file(odd.document, b"x").parent == folder.path


def test_git_sees_no_report_but_still_the_users_files(tmp_path):
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / "mine.md").write_text("mine")
    for name in ("docs", "new/reports"):
        folder = ReportFolder(tmp_path / name)
        folder.write(result())
        folder.save_file(result().document, b"x")
    status = subprocess.run(
        ["git", "status", "--porcelain", "-uall"], cwd=tmp_path, capture_output=True, text=True
    )
    assert status.stdout == "?? docs/mine.md\n"


def test_the_skill_names_only_options_that_exist(capsys):
    skill = files("pytest_orcha_golden.regression").joinpath("SKILL.md").read_text("utf-8")
    assert skill.startswith("---\nname: regression-test\n")
    with pytest.raises(SystemExit):
        main(["regress", "--help"])
    options = set(re.findall(r"--[a-z][a-z-]+", capsys.readouterr().out))
    assert set(re.findall(r"--[a-z][a-z-]+", skill)) - options == {"--fetched"}  # of `clean`
