"""`orcha-golden review`"""

import argparse

from pytest_orcha_golden.cli.results import add_source_option, pending_results, require_real_output
from pytest_orcha_golden.cli.shared import add_manifest_options, print_lines
from pytest_orcha_golden.correctness.review import Review


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("cases", nargs="*", metavar="CASE", help="only these cases")
    parser.add_argument("--again", action="store_true", help="also ask about changes that were rejected")
    parser.add_argument("--force", action="store_true", help="also accept empty or collapsed output")
    add_source_option(parser)
    add_manifest_options(parser)


def run(args: argparse.Namespace) -> int:
    pending, _, _ = pending_results(args, args.cases)
    require_real_output(pending, args)
    return int(not Review(pending, input, print_lines, force=args.force, again=args.again).run())
