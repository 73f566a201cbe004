"""`orcha-golden show`"""

import argparse

from pytest_orcha_golden.cli.results import add_source_option, pending_results
from pytest_orcha_golden.cli.shared import add_json_option, add_manifest_options, print_json, print_lines
from pytest_orcha_golden.correctness.case_text import describe_case
from pytest_orcha_golden.correctness.summary import summary_lines
from pytest_orcha_golden.runs.record import Run


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "cases", nargs="*", metavar="CASE", help="show the diff of these; default: the summary"
    )
    add_source_option(parser)
    add_manifest_options(parser)
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    pending, pipeline, commands = pending_results(args, args.cases)
    records = tuple(map(pending.current, pending.records))
    if args.json:
        print_json(Run(id="latest", pipeline=pipeline, cases=records))
    elif args.cases:
        print_lines(describe_case(record, commands) for record in records)
    else:
        print_lines(summary_lines(records, pipeline, commands))
        if absent := len(pending.manifest.subjects) - len(records):
            print_lines([f"{absent:,} more of the manifest's cases and groups have no result yet."])
    return int(any(record.status == "failed" for record in records))
