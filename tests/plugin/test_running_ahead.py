"""Documents are submitted ahead of their tests, within one limit, and that never changes a result."""

import os
import signal
import sys

import pexpect
import psutil
import pytest
from support.project import invoice, wait_until

NAMES = [f"case-{number:02}" for number in range(12)]
AUTOUSE = "import pytest\n@pytest.fixture(autouse=True, scope={scope!r})\ndef prepare():\n    import app\n    app.READY = True\n"


@pytest.mark.parametrize("arguments", [("-v",), ("-n", "3")])
def test_the_limit_is_reached_and_holds_and_each_document_goes_once(project, arguments):
    for name in NAMES:
        project.add(name, company=4, sleep=0.03)
    project.pipeline["concurrency"] = 2
    result = project.pytest("--golden-concurrency", "4", *arguments)
    result.assert_outcomes(passed=12)
    assert (project.calls(), project.most_in_flight()) == (NAMES, 4)
    assert list(project.records()) == NAMES or "-n" in arguments


def test_tests_report_in_order_and_a_straggler_holds_only_its_own_slot(project):
    for name in NAMES:
        project.add(name, company=12 if name == NAMES[0] else 0)
    result = project.pytest("-v", "--golden-concurrency", "2")
    result.stdout.fnmatch_lines([f"manifest.yaml::{name} PASSED*" for name in NAMES])


def test_a_plain_function_runs_alone_and_the_summary_says_what_would_help(project):
    for name in NAMES[:4]:
        project.add(name, sleep=0.4)
    project.pytest().stdout.fnmatch_lines(["This run mostly waited*--golden-concurrency 8."])
    assert project.most_in_flight() == 1


def test_the_limit_also_holds_for_tests_that_run_inline_in_workers(project):
    for name in NAMES:
        project.add(name, company=2, sleep=0.05)
    project.write("conftest.py", AUTOUSE.format(scope="function"))
    project.pytest("-n", "3", "--golden-concurrency", "2").assert_outcomes(passed=12)
    assert (project.calls(), project.most_in_flight()) == (NAMES, 2)


@pytest.mark.parametrize(
    "conftest",
    [
        "def pytest_collection_modifyitems(items):\n    items[1].add_marker(pytest.mark.skipif(True, reason='no'))",
        "def pytest_runtest_setup(item):\n    if item.name == 'b':\n        pytest.skip('no')",
        "@pytest.fixture(autouse=True)\ndef gate(request):\n    if request.node.name == 'b':\n        pytest.skip('no')",
    ],
)
def test_a_skipped_case_is_not_submitted(project, conftest):
    for name in "abc":
        project.add(name)
    project.write("conftest.py", f"import pytest\n{conftest}")
    project.pytest("--golden-concurrency", "8").assert_outcomes(passed=2, skipped=1)
    assert project.calls() == ["a", "c"]


def test_nothing_is_paid_for_past_the_first_failure(project):
    for name in NAMES:
        project.add(name, output=invoice(total=1) if name == NAMES[2] else ...)
    project.pytest("-x", "--golden-concurrency", "8").stdout.fnmatch_lines(
        ["*not submitted ahead: the run may stop*"]
    )
    assert project.calls() == NAMES[:3]


@pytest.mark.parametrize("arguments", [(), ("-n", "2")])
@pytest.mark.parametrize("scope", ["function", "session"])
def test_a_users_fixture_is_set_up_before_the_pipeline_is_called(project, scope, arguments):
    for name in "abc":
        project.add(name, {"ready": True})
    project.write("app.py", "READY = False\ndef extract(path): return {'ready': READY}")
    project.write("conftest.py", AUTOUSE.format(scope=scope))
    result = project.pytest(*arguments)
    result.assert_outcomes(passed=3)
    assert ("not submitted ahead" in result.stdout.str()) == (scope == "function" or bool(arguments))


def test_hand_written_tests_run_ahead_only_if_they_start_by_ingesting(project):
    for name in "abc":
        project.add(name, company=3)
    project.write(
        "test_own.py",
        """
        import pytest

        @pytest.mark.orcha_case
        def test_ahead(orcha_ingest):
            "Documented."
            assert len(orcha_ingest()["line-items"]) == 3

        @pytest.mark.orcha_case
        def test_skips(orcha_ingest):
            pytest.skip("not today")
            orcha_ingest()
        """,
    )
    result = project.pytest("test_own.py", "--golden-concurrency", "3")
    result.assert_outcomes(passed=3, skipped=3)
    assert project.calls() == ["a", "b", "c"]


def test_nothing_is_in_flight_while_another_test_patches_the_pipeline(project):
    project.add("a", {"model": "real"})
    project.write(
        "app.py",
        "import time\nMODEL = 'real'\ndef extract(path):\n    time.sleep(0.05)\n    return {'model': MODEL}",
    )
    project.write(
        "test_own.py",
        """
        import time, pytest

        @pytest.mark.orcha_case("a")
        def test_before(orcha_ingest, orcha_golden):
            assert orcha_ingest() == orcha_golden

        def test_patches(monkeypatch):
            monkeypatch.setattr("app.MODEL", "fake")
            time.sleep(0.3)

        @pytest.mark.orcha_case("a")
        def test_after(orcha_ingest, orcha_golden):
            assert orcha_ingest() == orcha_golden
        """,
    )
    project.pytest("test_own.py").assert_outcomes(passed=3)


def test_a_timeout_fails_that_case_alone_and_frees_its_slot(project):
    project.add("stuck", sleep=600)
    project.add("a")
    project.add("b")
    result = project.pytest("--golden-timeout", "1", subprocess=True)
    result.assert_outcomes(passed=2, failed=1)
    result.stdout.fnmatch_lines(
        ["stuck: error in stage timeout", "No result after 1 s: app:extract has not returned*"]
    )


def test_a_thread_pool_of_an_abandoned_call_does_not_hold_the_process(project):
    project.add("a")
    project.write(
        "app.py",
        "import asyncio, time\nasync def extract(path):\n    await asyncio.to_thread(time.sleep, 600)",
    )
    result = project.pytest("--golden-timeout", "0.5", subprocess=True)
    assert result.ret == 1
    result.assert_outcomes(failed=1)


def test_a_crashed_worker_loses_no_other_case(project):
    for name in NAMES:
        project.add(name)
    project.write(
        "crash.py",
        "import os\ndef pytest_runtest_makereport(item, call):\n    if item.name == 'case-03' and call.when == 'call':\n        os._exit(9)",
    )
    result = project.pytest("-n", "2", "-p", "crash", "--golden-concurrency", "4")
    result.assert_outcomes(passed=11, failed=1)
    assert project.calls() == NAMES
    assert "crashed" in project.records()["case-03"].error.message


def test_a_crashed_worker_gives_its_slot_back(project):
    for name in "abcd":
        project.add(name, {"total": 1})
    project.write(
        "app.py",
        "import os\ndef extract(path):\n    return os._exit(9) if path.stem == 'a' else {'total': 1}",
    )
    project.write("conftest.py", AUTOUSE.format(scope="function"))
    project.pytest("-n", "2").assert_outcomes(passed=3, failed=1)


@pytest.mark.parametrize("arguments", [(), ("-n", "2"), ("-n", "2", "--maxfail", "9")])
@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_run_and_its_commands(project, signal_number, arguments):
    for name in "abc":
        project.add(name)
    project.manifest["pipelines"]["mine"] = {
        "kind": "command",
        "run": ["sh", "-c", 'sleep 600 & echo $! > "$0.pid"; wait', "{pdf}"],
    }
    with project.spawn("--golden-json", "run.json", *arguments) as run:
        marker = project.root / "pdfs/a.pdf.pid"
        wait_until(lambda: marker.exists() and marker.read_text())
        family = psutil.Process(run.pid).children(recursive=True)
        run.send_signal(signal_number)
        output = run.communicate(timeout=8)[0]
    assert run.returncode == 2, output
    wait_until(lambda: all(not p.is_running() or p.status() == psutil.STATUS_ZOMBIE for p in family), 8)
    report = project.cli("report", "run.json")
    assert report.status == 2 and "No result for a, b, c" in report.err


def test_a_terminal_shows_live_progress(project):
    project.add("a")
    project.add("b", company=3)
    project.save()
    terminal = pexpect.spawn(sys.executable, ["-m", "pytest"], env=os.environ | {"TERM": "xterm"}, timeout=60)
    terminal.expect(r"1/2 done, 1 in flight, 0:\d\d elapsed")
    with (project.desk / "calls").open("a") as calls:
        calls.write("start release\n")
    terminal.expect("2 passed")
    terminal.close()


def test_a_log_gets_plain_lines(project):
    project.add("a", sleep=0.5)
    project.write(
        "conftest.py", "from pytest_orcha_golden.plugin import progress\nprogress._LOG_SECONDS = 0.1"
    )
    result = project.pytest(subprocess=True)
    result.stdout.fnmatch_lines(["orcha-golden: 0/1 done, 1 in flight, 0:0? elapsed"])
    assert "\x1b" not in result.stdout.str()


def test_a_setup_method_comes_before_the_pipeline(project):
    project.add("a", {"model": "new"})
    project.write("app.py", "MODEL = 'old'\ndef extract(path): return {'model': MODEL}")
    project.write(
        "test_own.py",
        """
        import time, app, pytest
        class TestNewModel:
            def setup_method(self):
                time.sleep(0.1)
                app.MODEL = "new"
            def teardown_method(self):
                app.MODEL = "old"
            @pytest.mark.orcha_case
            def test_it(self, orcha_ingest, orcha_golden):
                assert orcha_ingest() == orcha_golden
        """,
    )
    project.add("a2", {"model": "new"})
    result = project.pytest("test_own.py")
    result.assert_outcomes(passed=2)
    result.stdout.fnmatch_lines(["2 tests not submitted ahead: *_xunit_setup_method*"])


def test_a_case_that_a_local_plugin_skips_is_not_submitted(project):
    for name in "abc":
        project.add(name)
    project.write(
        "helpers.py",
        "import pytest\ndef pytest_runtest_setup(item):\n    if item.name == 'b':\n        pytest.skip('no')",
    )
    project.write("conftest.py", "pytest_plugins = ['helpers']")
    project.pytest().assert_outcomes(passed=2, skipped=1)
    assert project.calls() == ["a", "c"]
