"""Function and command pipelines, and kinds from other packages."""

import sys

import psutil
import pytest
from support.project import wait_until

from pytest_orcha_golden import Document, PipelineError, Tenant
from pytest_orcha_golden.pipeline.command import CommandPipeline

FUNCTIONS = {
    "arguments": "def extract(path, *, case, tenant): return {'ok': (case.id, tenant.name) == (path.stem, 'Test GmbH')}",
    "async": """
        import asyncio
        arrived = asyncio.Barrier(3)
        async def extract(path):
            await arrived.wait()
            return {"ok": True}
        """,
    "wrapped async": "async def inner(): return {'ok': True}\ndef extract(path): return inner()",
    "dataclass": "import dataclasses\n@dataclasses.dataclass\nclass Data: ok: bool\ndef extract(path): return Data(True)",
    "bound to a thread": """
        import sqlite3
        db = sqlite3.connect(":memory:")
        def extract(path): return {"ok": db.execute("SELECT 1").fetchone() == (1,)}
        """,
    "signal handler": "import signal\nsignal.signal(signal.SIGUSR2, signal.SIG_DFL)\ndef extract(path): return {'ok': True}",
}


@pytest.mark.parametrize("source", FUNCTIONS.values(), ids=FUNCTIONS)
def test_functions_as_people_write_them(project, source):
    for name in "abc":
        project.add(name, {"ok": True})
    project.write("app.py", source)
    project.pytest("--golden-timeout", "30").assert_outcomes(passed=3)


def test_a_function_that_fills_one_object_again(project):
    for name in "abc":
        project.add(name, {"name": name})
    project.write("app.py", "data = {}\ndef extract(path):\n    data['name'] = path.stem\n    return data")
    project.pytest().assert_outcomes(passed=3)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("raise SystemExit(0)", "raised SystemExit"),
        ("return {'x': [object()]}", "x[0]"),
        ("d = {}; d['d'] = d; return d", "contains itself"),
    ],
)
@pytest.mark.parametrize("prefix", ["", "async "])
def test_a_function_that_goes_wrong_fails_its_case(project, prefix, body, message):
    project.add("a")
    project.write("app.py", f"{prefix}def extract(path): {body}")
    project.pytest().assert_outcomes(failed=1)
    assert message in project.records()["a"].error.message


def command(project, script):
    project.manifest["pipelines"]["mine"] = {
        "kind": "command",
        "run": [sys.executable, "-c", script, "{pdf}", "{id}"],
    }


def test_a_command_gets_the_path_as_one_argument_with_no_shell(project):
    name = "a b; touch $(x) {id}"
    project.add(name, {"text": f"document {name}", "id": name})
    command(
        project, "import json, sys; print(json.dumps({'text': open(sys.argv[1]).read(), 'id': sys.argv[2]}))"
    )
    project.pytest().assert_outcomes(passed=1)


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (
            "import sys; print('{}'); sys.exit('no licence')",
            "exited with status 1. Its standard error ends:\nno licence",
        ),
        ("pass", "empty"),
        ("print('starting'); print('{}')", "print one JSON value"),
        ("while True: print('x' * 100000)", "printed over 100 MB"),
    ],
)
def test_a_command_that_goes_wrong_fails_its_case(project, script, message):
    project.add("a")
    command(project, script)
    project.pytest().assert_outcomes(failed=1)
    assert message in project.records()["a"].error.message


def test_a_missing_program_is_one_message(project):
    project.add("a")
    project.add("b")
    project.manifest["pipelines"]["mine"] = {"kind": "command", "run": ["no-such-extractor", "{pdf}"]}
    assert project.pytest().stdout.str().count("Install it, or give its path") == 1


@pytest.mark.parametrize(
    ("own_session", "ending", "stage"), [(True, "time.sleep(600)", "timeout"), (False, "print('{}')", None)]
)
def test_no_child_of_a_command_is_left(project, own_session, ending, stage):
    project.add("a", {})
    start = f"child = subprocess.Popen(['sleep', '600'], start_new_session={own_session})"
    command(project, f"import subprocess, time; {start}; open('child', 'w').write(str(child.pid)); {ending}")
    project.pytest("--golden-timeout", "3")
    error = project.records()["a"].error
    assert (error and error.stage) == stage
    pid = int((project.root / "child").read_text())
    wait_until(lambda: not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE, 10)


def test_another_package_adds_a_kind(project):
    project.add("a", {"colour": "007"})
    project.write("paint-1.0.dist-info/METADATA", "Name: paint\nVersion: 1.0\n")
    project.write("paint-1.0.dist-info/entry_points.txt", "[orcha_golden.pipelines]\npaint = paint:Paint\n")
    project.write(
        "paint.py",
        """
        from pytest_orcha_golden import Output
        class Paint:
            def __init__(self, settings, context): self.options = settings.options
            def submit(self, document, tenant): return self
            def poll(self): return Output(self.options)
            def cancel(self): pass
        """,
    )
    project.manifest["pipelines"]["mine"] = {"kind": "paint", "colour": "007", "timeout": 5}
    project.pytest(subprocess=True).assert_outcomes(passed=1)


def test_time_behind_an_async_function_that_blocks_is_left_out(project):
    for name in "abcdefgh":
        project.add(name, {"ok": True})
    project.write(
        "app.py", "import time\nasync def extract(path):\n    time.sleep(0.3)\n    return {'ok': True}"
    )
    project.pytest("--golden-timeout", "2").assert_outcomes(passed=8)


@pytest.mark.parametrize("arguments", [(), ("-n", "1")])
def test_an_error_that_is_no_valid_text_fails_its_case(project, arguments):
    project.add("a")
    project.write("app.py", "def extract(path): raise OSError('M\\udcfcller.pdf')")
    project.pytest(*arguments).assert_outcomes(failed=1)


def test_a_decimal_quotient_is_a_number(project):
    project.add("a", {"share": 33.33})
    project.write("app.py", "import decimal\ndef extract(path): return {'share': decimal.Decimal(100) / 3}")
    project.pytest().assert_outcomes(passed=1)


def test_closing_ends_a_command_that_no_one_follows_yet_and_starts_no_other(tmp_path):
    pipeline = CommandPipeline(["sh", "-c", "sleep 600", "{pdf}"], tmp_path)
    job = pipeline.submit(Document(tmp_path), Tenant())
    pipeline.close()
    assert "signal 9" in str(job.future.exception(30))
    with pytest.raises(PipelineError, match="has ended"):
        pipeline.submit(Document(tmp_path), Tenant())
