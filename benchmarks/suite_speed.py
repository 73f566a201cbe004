"""Whole pytest processes: waiting cases, the sandbox, instant cases, and the plugin when it is unused."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.processes import PYTEST, small_invoice, timed, write_suite

CHECKOUT = Path(__file__).parents[1]
SYRUPY_TESTS = """
import pathlib, pytest
from syrupy.extensions.json import JSONSnapshotExtension
from app import extract

@pytest.mark.parametrize("number", range({cases}))
def test_case(number, snapshot):
    data = extract(pathlib.Path(f"documents/{{number}}.json"))
    assert data == snapshot.use_extension(JSONSnapshotExtension)
"""
NO_OP_TESTS = (
    "import pytest\n@pytest.mark.parametrize('number', range({cases}))\ndef test_nothing(number): pass\n"
)
WITHOUT_US = ("-p", "no:orcha_golden")


def main(argv: list[str]) -> None:
    parts = {"waiting": _waiting, "sandbox": _sandbox, "instant": _instant, "unused": _unused}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    only = parser.parse_args(argv).only
    for name in [only] if only else parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))


def _report(what: str, ours: float, peer: str, theirs: float, goal: float, *, faster: bool = False) -> None:
    ratio = theirs / ours if faster else ours / theirs
    met = "met" if (ratio >= goal if faster else ratio <= goal) else "MISSED"
    relation = f"{ratio:.2f}× faster (goal ≥ {goal})" if faster else f"{ratio:.2f}× (goal ≤ {goal})"
    print(f"{what}: {ours:.2f} s; {peer}: {theirs:.2f} s; {relation}, {met}", flush=True)


def _same(number: int) -> tuple[object, object]:
    return small_invoice(number), small_invoice(number)


def _empty_run(folder: Path, *options: str, repeats: int = 5) -> float:
    (folder / "empty").mkdir(exist_ok=True)
    (folder / "empty/test_nothing.py").write_text("def test_nothing(): pass\n")
    return timed([*PYTEST, *options], folder / "empty", repeats=repeats).seconds


def _with_syrupy(suite: Path, cases: int) -> list[str]:
    (suite / "test_syrupy.py").write_text(SYRUPY_TESTS.format(cases=cases))
    command = [*PYTEST, *WITHOUT_US, "test_syrupy.py"]
    app = (suite / "app.py").read_text()
    (suite / "app.py").write_text(app.replace("time.sleep", "float"))
    timed([*command, "--snapshot-update"], suite)
    (suite / "app.py").write_text(app)
    return command


def _waiting(folder: Path) -> None:
    suite = write_suite(folder / "suite", 200, _same, seconds=1, concurrency=50)
    plain = timed(PYTEST, suite, repeats=3).seconds
    _report(
        "200 cases of 1 s, 50 in flight",
        plain,
        "4.0 s + an empty run",
        4 + _empty_run(folder, *WITHOUT_US),
        1.15,
    )
    _report("The same with -n 2", timed([*PYTEST, "-n", "2"], suite, repeats=3).seconds, "plain", plain, 1.5)
    syrupy = _with_syrupy(suite, 200)
    best, workers = min((timed([*syrupy, "-n", str(count)], suite).seconds, count) for count in (16, 25, 50))
    _report("The same, plain", plain, f"syrupy at its best (-n {workers})", best, 4, faster=True)


def _sandbox(folder: Path) -> None:
    import yaml

    for name in ("pdfs", "golden", "master-data"):
        shutil.copytree(CHECKOUT / name, folder / name)
    manifest = yaml.safe_load((CHECKOUT / "manifest.yaml").read_text(encoding="utf-8"))
    originals = [case for case in manifest["cases"] if "ocr" not in case["id"] and "multi" not in case["id"]]
    cases = [originals[n % len(originals)] | {"id": f"case-{n}"} for n in range(100)]
    for number, case in enumerate(cases):
        shutil.copy(
            folder / f"golden/{originals[number % len(originals)]['id']}.json",
            folder / f"golden/{case['id']}.json",
        )

    def run(latency: float, *options: str) -> float:
        pipelines = {"sandbox": {"kind": "sandbox", "latency": latency, "concurrency": 50}}
        suite = {"pipelines": pipelines, "defaults": manifest["defaults"], "cases": cases}
        (folder / "manifest.yaml").write_text(json.dumps(suite))
        return timed([*PYTEST, *options], folder, repeats=2).seconds

    start_up = run(0, "manifest.yaml::case-0")
    _report(
        f"100 sandbox cases of 5 s, 50 in flight, less {start_up:.1f} s start-up",
        run(5) - start_up,
        "ideal",
        10,
        1.4,
    )


def _instant(folder: Path) -> None:
    for cases in (1_000, 10_000):
        suite = write_suite(folder / str(cases), cases, _same)
        ours = timed([*PYTEST, "--golden-json", str(folder / "run.json")], suite, repeats=3).seconds
        with_all = [f"--golden-{kind}={folder / f'run.{kind}'}" for kind in ("json", "markdown", "html")]
        reported = timed([*PYTEST, *with_all], suite, repeats=3).seconds
        (suite / "test_nothing.py").write_text(NO_OP_TESTS.format(cases=cases))
        nothing = timed([*PYTEST, *WITHOUT_US, "test_nothing.py"], suite, repeats=3).seconds
        _report(f"{cases:,} instant cases, JSON report", ours, "no-op tests", nothing, 3)
        _report(f"{cases:,} instant cases, all three reports", reported, "no-op tests", nothing, 3)
        if cases == 1_000:
            theirs = timed(_with_syrupy(suite, cases), suite).seconds
            print(
                f"{cases:,} instant cases with syrupy: {theirs:.2f} s; {theirs / nothing:.2f}× no-op tests",
                flush=True,
            )


def _unused(folder: Path) -> None:
    pairs = [(_empty_run(folder, repeats=1), _empty_run(folder, *WITHOUT_US, repeats=1)) for _ in range(15)]
    installed, absent = map(min, zip(*pairs, strict=True))
    _report("An empty run, plugin installed", installed, "switched off", absent, 1.10)
    script = "import sys, pytest; pytest.main(['-q']); print(*sorted(sys.modules))"
    modules = subprocess.run(
        [sys.executable, "-c", script], cwd=folder / "empty", capture_output=True, text=True
    ).stdout
    heavy = {"boto3", "psycopg", "numpy", "deepdiff", "jinja2", "rich"} & set(modules.split())
    print(f"Heavy modules that it imported: {', '.join(sorted(heavy)) or 'none'}")
