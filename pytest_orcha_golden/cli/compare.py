"""`orcha-golden compare`"""

import argparse

from pytest_orcha_golden.cli.results import load_runs
from pytest_orcha_golden.cli.shared import (
    add_json_option,
    add_manifest_options,
    manifest_of,
    print_json,
    print_lines,
)
from pytest_orcha_golden.correctness.comparison import compare_runs, comparison_lines
from pytest_orcha_golden.correctness.pending import Pending
from pytest_orcha_golden.errors import InputError
from pytest_orcha_golden.runs.merge import merge_runs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    run_help = "a run's id, `latest`, `previous`, a JSON report or a folder of them"
    parser.add_argument("old", metavar="OLD", help=run_help)
    parser.add_argument("new", metavar="NEW", help=run_help)
    add_manifest_options(parser, pipeline_help="not needed: each run names its own")
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    manifest = manifest_of(args)
    # Both are judged by today's goldens, as an accept between the runs would otherwise count as a fix.
    sides = [
        Pending(manifest, merge_runs(load_runs([name], manifest.path)).cases) for name in (args.old, args.new)
    ]
    comparison = compare_runs(*({name: side.current(name) for name in side.records} for side in sides))
    if not comparison.cases and not comparison.new_errors:
        raise InputError(
            "These runs have no case in common that has a golden and a result in both. See: orcha-golden runs"
        )
    if args.json:
        print_json(comparison)
    else:
        print_lines(comparison_lines(comparison))
    return int(comparison.regressed)
