"""`orcha-golden diff`"""

import argparse
from pathlib import Path

from pytest_orcha_golden.cli.shared import add_json_option, print_json, print_lines
from pytest_orcha_golden.diff import Rules, compare, format_path, format_value, raw_differences, read_json
from pytest_orcha_golden.errors import RulesError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("expected", type=Path, metavar="EXPECTED")
    parser.add_argument("actual", type=Path, metavar="ACTUAL")
    how = parser.add_mutually_exclusive_group()
    how.add_argument("--rules", type=Path, metavar="FILE", help="YAML or JSON with rules, or a manifest")
    how.add_argument("--raw", action="store_true", help="list every literal difference, with no rules")
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    expected, actual = read_json(args.expected), read_json(args.actual)
    if args.raw:
        changes = raw_differences(expected, actual)
        if args.json:
            print_json({"differences": changes})
        else:
            lines = [
                f"{format_path(c.path)}  {format_value(c.expected)} → {format_value(c.actual)}  ({c.reason})"
                for c in changes
            ]
            print_lines(lines or ["no differences"])
        return int(bool(changes))
    diff = compare(expected, actual, args.rules and _read_rules(args.rules))
    if args.json:
        print_json(diff.to_json())
    else:
        print_lines([str(diff)])
    return int(bool(diff.material))


def _read_rules(path: Path) -> Rules:
    from pytest_orcha_golden.suite.yaml_nodes import as_text, read_yaml

    mapping = as_text(read_yaml(path))
    if isinstance(mapping, dict) and not mapping.keys().isdisjoint(("rules", "cases", "pipelines")):
        mapping = mapping.get("rules")
    try:
        return Rules.from_mapping(mapping or {})
    except RulesError as error:
        raise RulesError(f"{path}: {error}") from error
