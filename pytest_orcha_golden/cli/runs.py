"""`orcha-golden runs`"""

import argparse

from pytest_orcha_golden.cli.shared import (
    add_json_option,
    add_manifest_options,
    manifest_path,
    print_json,
    print_lines,
)
from pytest_orcha_golden.markup.terminal import table
from pytest_orcha_golden.runs.store import RunStore


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_manifest_options(parser, pipeline_help="only this pipeline's runs")
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    runs = [
        entry for entry in RunStore(manifest_path(args)).runs() if args.pipeline in (None, entry[0].pipeline)
    ]
    if args.json:
        keys = ("id", "pipeline", "started", "seconds", "commit")
        print_json({"runs": [{key: getattr(run, key) for key in keys} | {"verdicts": n} for run, n in runs]})
    elif runs:
        rows = [
            (
                run.id,
                run.pipeline,
                (run.commit or "-")[:8],
                f"{run.seconds:.1f}s",
                ", ".join(f"{n} {label}" for label, n in counts.items()),
            )
            for run, counts in runs
        ]
        print_lines(table(("run (UTC)", "pipeline", "commit", "time", "verdicts"), rows, right=(3,)))
    else:
        print_lines(["No run is stored yet. Run pytest first."])
    return 0
