"""`orcha-golden doctor`"""

import argparse
from collections import Counter
from typing import TYPE_CHECKING

from pytest_orcha_golden.cli import shared
from pytest_orcha_golden.markup.terminal import plural

if TYPE_CHECKING:
    from pytest_orcha_golden.cli.checks import Finding


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_manifest_options(parser)
    shared.add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    from pytest_orcha_golden.cli.checks import FAILED, WARNING, Examination

    findings = Examination(args).run()
    counts = Counter(finding.status for finding in findings)
    if args.json:
        shared.print_json({"version": 1, "ok": not counts[FAILED], "checks": findings})
    else:
        warnings = plural(counts[WARNING], "warning")
        total = f"{plural(len(findings), 'check')}: {counts[FAILED]} failed, {warnings}."
        shared.print_lines([*_lines(findings), "", total])
    return 1 if counts[FAILED] else 0


def _lines(findings: "list[Finding]") -> list[str]:
    width = max(len(finding.subject) for finding in findings)
    lines = []
    for finding in findings:
        label = finding.status if finding.status == "ok" else finding.status.upper()
        head = f"{label:<7}  {finding.subject:<{width}}  "
        if finding.status == "ok":
            lines.append(f"{head}{finding.detail}")
        else:
            lines += [head.rstrip(), *(f"{'':<11}{line}" for line in finding.detail.splitlines())]
    return lines
