"""Whole runs of the sample suite through real services: the sandbox's own, and a stack addressed as Orcha."""

import json
import re
import shutil
import signal
import socket
from pathlib import Path

import psutil
import pytest
import yaml
from support.project import wait_until
from support.services import running_stack

CHECKOUT = Path(__file__).parents[2]
TWO_CASES = ("-k", "inv-001 or inv-002")


@pytest.fixture(scope="module")
def services():
    with running_stack() as stack:
        yield stack


@pytest.fixture
def sample(project):
    for folder in ("pdfs", "golden", "master-data"):
        shutil.copytree(CHECKOUT / folder, project.root / folder)
    project.manifest = yaml.safe_load((CHECKOUT / "manifest.yaml").read_text(encoding="utf-8"))
    return project


@pytest.fixture
def orcha(sample, services):
    services.reset()
    sample.manifest["pipelines"] = {"dev": dict(services.settings)}
    return sample


def run(project, *arguments):
    return project.pytest(*arguments, subprocess=True)


def test_a_deleted_golden_fails_and_is_restored(orcha, services):
    before = orcha.golden_bytes()
    (orcha.root / "golden/inv-002-credit-note.json").unlink()
    run(orcha, "-k", "credit_note").assert_outcomes(failed=1)
    run(orcha, "-k", "credit_note", "--create-golden").assert_outcomes(passed=1)
    assert orcha.golden_bytes() == before
    assert services.contents() == {}


def test_noise_passes_and_an_update_changes_no_byte(sample, monkeypatch):
    monkeypatch.setenv("ORCHA_SANDBOX_NOISE", "1")
    before = sample.golden_bytes()
    run(sample, "--update-golden", "-n", "2").assert_outcomes(passed=14)
    assert "trivial-only" in {record.verdict for record in sample.records().values()}
    assert sample.golden_bytes() == before


def test_inline_tests_in_workers_share_one_sandbox(sample):
    sample.write(
        "conftest.py",
        """
        import pathlib, pytest
        @pytest.fixture(autouse=True)
        def note(request, orcha_pipeline):
            pathlib.Path(request.node.name + ".seen").write_text(repr(orcha_pipeline.share()))
        """,
    )
    run(sample, "-n", "2", "-k", "inv-001 or inv-002 or match-001").assert_outcomes(passed=3)
    assert len({path.read_text() for path in sample.root.glob("*.seen")}) == 1


def test_a_wrong_account_names_the_line_and_both_accounts(orcha, services):
    services.behave(faults=["wrong-account"])
    first = orcha.golden("inv-001-standard")["line-items"][0]
    result = run(orcha, *TWO_CASES)
    result.assert_outcomes(failed=2)
    result.stdout.fnmatch_lines(
        [
            f"*line-items?0?.debit-account.number*{first['description'][:20]}*",
            f'*expected: "{first["debit-account"]["number"]}"',
            '*actual:   "*"',
        ]
    )


@pytest.mark.parametrize(
    ("fault", "stage", "message"), [("fail", "pipeline", "failed"), ("hang", "timeout", "in-progress")]
)
def test_a_failing_or_hanging_pipeline_touches_no_golden(orcha, services, fault, stage, message):
    services.behave(faults=[fault])
    before = orcha.golden_bytes()
    run(
        orcha, "-k", "inv-001 or match-001", "--update-golden", "--golden-force", "--golden-timeout", "3"
    ).assert_outcomes(failed=2)
    for record in orcha.records().values():
        assert record.error.stage == stage and message in record.error.message
        assert re.search(r"[0-9a-f]{8}-[0-9a-f-]{27}", record.error.message)
    assert orcha.golden_bytes() == before and services.contents() == {}


def test_a_missing_match_fails_its_group(orcha, services):
    services.behave(faults=["no-match"])
    run(orcha, "-m", "match_group", "--update-golden").stdout.fnmatch_lines(
        ["*an expected match*", "*1 failed, 1 passed*"]
    )


@pytest.mark.parametrize("arguments", [(), ("-n", "2"), ("-n", "2", "--maxfail", "9")])
@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_no_tenant_and_no_file(orcha, services, signal_number, arguments):
    services.behave(faults=["hang"])
    with orcha.spawn(*arguments) as running:
        wait_until(lambda: len(services.sql("SELECT 1 FROM ingestion")) >= 2)
        running.send_signal(signal_number)
        output = running.communicate(timeout=30)[0]
    assert running.returncode == 2 and "Traceback" not in output, output
    assert services.contents() == {}


def test_a_killed_run_leaves_no_sandbox_process(sample, monkeypatch):
    monkeypatch.setenv("ORCHA_SANDBOX_FAULTS", "hang")
    with sample.spawn(*TWO_CASES) as running:
        family = psutil.Process(running.pid).children
        wait_until(lambda: _living(family(recursive=True)).count("postgres") > 3)
        started = family(recursive=True)
        running.kill()
    assert wait_until(lambda: not _living(started))


def _living(processes):
    living = []
    for process in processes:
        try:
            living += [process.name()] if process.status() != psutil.STATUS_ZOMBIE else []
        except psutil.NoSuchProcess:
            continue
    return living


def test_a_crashed_workers_tenant_is_removed_too(orcha, services):
    orcha.write(
        "conftest.py",
        """
        import os, pytest
        @pytest.fixture(autouse=True)
        def crash(orcha_ingest, orcha_case):
            if "credit" in orcha_case.id:
                orcha_ingest()
                os._exit(9)
        """,
    )
    run(orcha, "-n", "2", *TWO_CASES).assert_outcomes(passed=1, failed=1)
    assert services.contents() == {}


def test_keep_leaves_the_failed_cases_tenant_until_it_is_cleaned(orcha, services):
    orcha.write("golden/inv-001-standard.json", json.dumps({"total": 0}))
    output = run(orcha, *TWO_CASES, "--golden-keep").stdout.str()
    (tenant,) = services.sql("SELECT id FROM tenant")
    assert f"inv-001-standard  {tenant['id']}" in output
    assert orcha.cli("clean", "--kept").status == 0
    assert services.contents() == {}


def test_an_orcha_that_is_down_is_one_message_without_its_password(orcha):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        orcha.manifest["pipelines"]["dev"]["database"] = (
            f"postgresql://u:hunter2@127.0.0.1:{unused.getsockname()[1]}/orcha"
        )
        result = run(orcha)
    result.assert_outcomes(failed=14)
    output = result.stdout.str()
    assert output.count("\n_____") == 1 and "hunter2" not in output and "Traceback" not in output
