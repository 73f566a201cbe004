"""Every command, option, report and public function of the review loop, at three sizes, with peak memory."""

import argparse
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from benchmarks.invoices import invoice, model_output
from benchmarks.processes import COMMAND, PYTEST, Cost, small_invoice, timed, write_suite
from pytest_orcha_golden.markup.terminal import table
from pytest_orcha_golden.runs.store import RUNS_KEPT, RunStore

PYTHON = (sys.executable, "-c")
# In this order, each finds the stored runs that it needs. Those that write goldens come last.
DOORS = {
    "pytest": PYTEST,
    "pytest -n 2": (*PYTEST, "-n", "2"),
    "pytest --golden-repeat 3": (*PYTEST, "--golden-repeat", "3"),
    "pytest --golden-shard 1/2": (*PYTEST, "--golden-shard", "1/2"),
    "pytest --junitxml": (*PYTEST, "--junitxml=../junit.xml"),
    "pytest --golden-reuse": (*PYTEST, "--golden-reuse", "--golden-json=../run.json"),
    "--help": (*COMMAND, "--help"),
    "diff": (*COMMAND, "diff", "golden/case-0.json", "documents/0.json"),
    "diff --raw": (*COMMAND, "diff", "--raw", "golden/case-0.json", "documents/0.json"),
    "show": (*COMMAND, "show"),
    "show CASE": (*COMMAND, "show", "case-0"),
    "runs": (*COMMAND, "runs"),
    "compare": (*COMMAND, "compare", "previous", "latest"),
    "report --json": (*COMMAND, "report", "latest", "--json"),
    "report --markdown": (*COMMAND, "report", "latest", "--markdown", "../run.md"),
    "report --html": (*COMMAND, "report", "latest", "--html", "../run.html"),
    "review, to its first question": (*COMMAND, "review"),
    "matrix": (*COMMAND, "matrix", "--shards", "4"),
    "doctor": (*COMMAND, "doctor"),
    "load_manifest": (*PYTHON, "import pytest_orcha_golden as golden; golden.load_manifest()"),
    "load_run": (*PYTHON, "import pytest_orcha_golden as golden; golden.load_run()"),
}
WRITING_DOORS = {
    "accept --field": (*COMMAND, "accept", "--field", "line-items[*].amount"),
    "accept --all --from": (*COMMAND, "accept", "--all", "--from", "../run.json"),
    "pytest --update-golden": (*PYTEST, "--update-golden"),
}


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10, 1_000, 10_000])
    parser.add_argument("--only", choices=("cases", "lines"))
    args = parser.parse_args(argv)
    print(f"A bare Python start: {timed([*PYTHON, 'pass'], Path.cwd(), repeats=5).seconds:.3f} s")
    for unit in [args.only] if args.only else ("cases", "lines"):
        columns = [_measure(*(_many_cases if unit == "cases" else _many_lines)(size)) for size in args.sizes]
        rows = [
            [name, *(f"{c[name].seconds:.2f} s, {c[name].megabytes:.0f} MB" for c in columns)]
            for name in columns[0]
        ]
        header = ["", *(f"{size:,} {unit}" for size in args.sizes)]
        print("", *table(header, rows, right=range(1, len(header))), sep="\n", flush=True)


def _many_cases(size: int) -> tuple[int, Callable[[int], tuple[object, object]]]:
    """Three lines each, and one case in ten is wrong."""
    return size, lambda number: (small_invoice(number), small_invoice(number + (number % 10 == 0)))


def _many_lines(size: int) -> tuple[int, Callable[[int], tuple[object, object]]]:
    """One case with model-like noise, in which 2% of the lines are wrong."""
    rng = random.Random(size)
    golden = invoice(size, rng)
    output = model_output(golden, rng, changed=max(0.02, 1 / size)).output
    return 1, lambda _: (golden, output)


def _measure(cases: int, documents: Callable[[int], tuple[object, object]]) -> dict[str, Cost]:
    costs = {}
    with tempfile.TemporaryDirectory() as folder:
        suite = write_suite(Path(folder, "suite"), cases, documents)
        timed(PYTEST, suite, statuses=(1,))
        _fill_store(RunStore(suite / "manifest.yaml"))
        for name, command in DOORS.items():
            costs[name] = timed(
                command, suite, statuses=(0, 1), repeats=3 if cases <= 10 and command[0] == COMMAND[0] else 1
            )
        for name, command in WRITING_DOORS.items():
            costs[name] = timed(command, suite)
            subprocess.run(["git", "checkout", "-q", "golden"], cwd=suite, check=True)
    return costs


def _fill_store(store: RunStore) -> None:
    run = store.run("latest")
    for number in range(RUNS_KEPT):
        store.save(replace(run, id=f"earlier-{number}"), run.cases)
        if len(store.runs()) <= number:
            break
        store.prune({record.id for record in run.cases})
