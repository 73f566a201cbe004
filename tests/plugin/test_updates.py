"""What --update-golden and --create-golden write, and what they leave alone."""

import os
import resource
import stat
import subprocess
import sys

import pytest
from support.project import edited, invoice, line, wait_until

NOISY = edited(invoice(), ["line-items", 0, "debit-account", "confidence"], 0.85)


def test_create_writes_only_missing_goldens_in_the_golden_form(project):
    project.add("new", golden=None, output={"name": "Müller", "total": 1.5})
    project.add("wrong", output=invoice(total=1))
    before = project.golden_bytes()
    project.pytest("--create-golden").assert_outcomes(passed=1, failed=1)
    assert project.golden_bytes() == before | {
        "new.json": '{\n  "name": "Müller",\n  "total": 1.5\n}\n'.encode()
    }
    modes = {stat.S_IMODE(path.stat().st_mode) for path in (project.root / "golden").iterdir()}
    assert len(modes) == 1
    assert project.records()["new"].verdict == "identical"


@pytest.mark.parametrize("arguments", [(), ("-n", "2")])
def test_an_update_writes_the_material_changes_only(project, arguments):
    project.add("noisy", output=NOISY)
    project.add("changed", output=NOISY | {"total": 440.0})
    project.write("golden/noisy.json", (project.root / "golden/noisy.json").read_text().replace("\n", " "))
    before = project.golden_bytes()
    result = project.pytest("--update-golden", *arguments)
    result.assert_outcomes(passed=2)
    result.stdout.fnmatch_lines(["*updated  changed (1 change)", "*total  437.5 → 440.0"])
    assert project.golden_bytes()["noisy.json"] == before["noisy.json"]
    assert project.golden("changed") == invoice(total=440.0)
    assert project.records()["changed"].verdict == "trivial-only"


def test_an_accepted_account_brings_its_name_and_reasoning(project):
    other = {"number": "6300", "name": "Sonstiges", "confidence": 0.8, "reasoning": "anders"}
    project.add("a", output=edited(invoice(), ["line-items", 0, "debit-account"], other))
    project.pytest("--update-golden").assert_outcomes(passed=1)
    assert project.golden("a")["line-items"][0]["debit-account"] == other


def test_an_update_leaves_untrusted_cases_alone(project):
    changed = invoice(total=1)
    for name in ("skipped", "deselected", "xfailed"):
        project.add(name, output=changed)
    project.add("slow", output=changed, sleep=30)
    project.add("raises", output="raise")
    project.add("schema", output=invoice(total="1"), type="invoice")
    project.add("nan", output=invoice(total=float("nan"), due_date="2027-01-01"))
    project.add("empty", output={"total": None})
    project.add("collapsed", output=invoice(line_items=[]))
    project.add("nan-and-new", golden=None, output={"total": float("inf")})
    project.add("empty-and-new", golden=None, output={})
    project.write(
        "conftest.py",
        """
        import pytest
        def pytest_collection_modifyitems(items):
            items[0].add_marker(pytest.mark.skip)
            items[2].add_marker(pytest.mark.xfail)
        """,
    )
    before = project.golden_bytes()
    result = project.pytest("--update-golden", "--golden-timeout", "2", "-k", "not deselected")
    result.assert_outcomes(failed=8, skipped=1, xfailed=1)
    result.stdout.fnmatch_lines(["*refused  collapsed: the output has lost 18 of*--golden-force"])
    assert project.golden_bytes() == before
    assert project.cli("accept", "--all").status == 1
    assert project.golden_bytes() == before
    assert project.records()["nan"].material[1].actual == "<nan>"


def test_force_accepts_collapsed_output_but_never_nan(project):
    project.add("collapsed", output=invoice(line_items=[]))
    project.add("nan", output=invoice(total=float("nan")))
    project.pytest("--update-golden", "--golden-force").assert_outcomes(passed=1, failed=1)
    assert (project.golden("collapsed")["line-items"], project.golden("nan")) == ([], invoice())


def test_replaced_lines_are_no_collapse(project):
    others = [line("Miete", 950.0, "4210"), line("Strom", 88.0, "4240"), line("Wasser", 19.0, "4241")]
    project.add("a", output=invoice(line_items=others))
    project.pytest("--update-golden").assert_outcomes(passed=1)


@pytest.mark.parametrize(
    "text", ["", "null", '{"total": 1', '{\n<<<<<<< HEAD\n"a": 1\n}', '{"a": 1, "a": 2}']
)
def test_a_golden_that_cannot_be_read_is_an_error_and_is_never_overwritten(project, text):
    project.add("a")
    golden = project.write("golden/a.json", text)
    result = project.pytest("--update-golden", "--golden-force")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["a: error in stage setup", "*a.json*"])
    assert project.cli("accept", "a", "--force").status == 1
    assert golden.read_text() == text


def test_a_golden_that_is_a_link_stays_one(project):
    project.add("a", output=invoice(total=1))
    link = project.root / "golden/a.json"
    link.symlink_to(link.rename(project.root / "elsewhere.json"))
    project.pytest("--update-golden").assert_outcomes(passed=1)
    assert link.is_symlink() and project.golden("a")["total"] == 1


def test_the_sandbox_reaches_a_golden_only_if_the_command_line_names_it(project, monkeypatch):
    project.add("a")
    project.manifest["pipelines"]["toy"] = {"kind": "sandbox"}
    monkeypatch.setenv("ORCHA_GOLDEN_PIPELINE", "toy")
    project.pytest("--update-golden").stdout.fnmatch_lines(
        ["*name it on the command line: --golden-pipeline toy"]
    )
    project.write("pytest.ini", "[pytest]\naddopts = --golden-pipeline toy")
    assert project.pytest("--create-golden").ret == pytest.ExitCode.INTERRUPTED
    assert project.pytest("--update-golden", "--golden-pipeline", "toy", "--collect-only").ret == 0


def test_a_full_disk_leaves_the_golden_whole(project):
    project.add("a", output=invoice(note="x" * 50_000))
    project.save()
    before = project.golden_bytes()
    done = subprocess.run(
        [sys.executable, "-B", "-m", "pytest", "--update-golden", "-p", "no:cacheprovider"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert "Cannot write" in done.stdout and "Traceback" not in done.stdout + done.stderr
    assert project.golden_bytes() == before


def test_a_kill_in_the_middle_of_a_write_leaves_the_golden_whole(project):
    project.add("a", output=invoice(total=1))
    project.write(
        "conftest.py",
        """
        import os, pathlib, time
        def stall(descriptor):
            pathlib.Path("writing").touch()
            time.sleep(60)
        def pytest_runtestloop():
            os.fsync = stall
        """,
    )
    with project.spawn("--update-golden") as run:
        wait_until((project.root / "writing").exists)
        run.kill()
    assert project.golden("a") == invoice()
    (project.root / "conftest.py").unlink()
    project.pytest("--update-golden").assert_outcomes(passed=1)
    assert list(project.golden_bytes()) == ["a.json"]


def test_a_read_only_golden_is_left_alone(project, monkeypatch):
    project.add("a", output=invoice(total=1))
    (project.root / "golden/a.json").chmod(0o444)
    # Root may write anything, so answer as the system does for an ordinary owner.
    monkeypatch.setattr("os.access", lambda path, mode: bool(os.stat(path).st_mode >> 6 & mode))  # noqa: PTH116
    project.pytest("--update-golden").stdout.fnmatch_lines(["Cannot write *a.json: it is read-only*"])
    assert project.golden("a") == invoice()
