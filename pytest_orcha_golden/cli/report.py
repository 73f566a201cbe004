"""`orcha-golden report`"""

import argparse
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from pytest_orcha_golden.cli.results import add_source_option, load_runs, pending_results
from pytest_orcha_golden.cli.shared import (
    add_json_option,
    add_manifest_options,
    manifest_of,
    manifest_path,
    print_json,
    print_lines,
)
from pytest_orcha_golden.correctness.causes import Commands
from pytest_orcha_golden.correctness.reports import write_reports
from pytest_orcha_golden.correctness.summary import summary_lines
from pytest_orcha_golden.errors import InputError
from pytest_orcha_golden.runs.merge import merge_runs, missing_shards
from pytest_orcha_golden.runs.record import Run


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "runs",
        nargs="*",
        metavar="RUN",
        help="ids, JSON reports or folders of them; default: each case's latest result",
    )
    parser.add_argument("--html", type=Path, metavar="PATH", help="write the HTML report")
    parser.add_argument("--markdown", type=Path, metavar="PATH", help="write the Markdown report")
    parser.add_argument(
        "--complete", action="store_true", help="fail if a case of the manifest has no result"
    )
    add_source_option(parser)
    add_manifest_options(parser)
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    root = Path.cwd()
    with suppress(InputError):
        root = manifest_path(args).parent
    if references := [*args.runs, *args.sources]:
        runs = load_runs(references, args.manifest)
        merged, problems = merge_runs(runs), list(missing_shards(runs))
        commands = Commands(("--manifest", str(args.manifest)) if args.manifest else ()).from_runs(references)
    else:
        pending, pipeline, commands = pending_results(args)
        merged, problems = (
            Run(id="latest", pipeline=pipeline, cases=tuple(map(pending.current, pending.records))),
            [],
        )
    if args.complete:
        manifest, seen = manifest_of(args), {*merged.skipped, *(record.id for record in merged.cases)}
        absent = [name for name in (*manifest.cases, *manifest.match_groups) if name not in seen]
        merged = replace(merged, unfinished=tuple(dict.fromkeys([*merged.unfinished, *absent])))
    if merged.unfinished:
        names = ", ".join(merged.unfinished[:10]) + (", …" if len(merged.unfinished) > 10 else "")
        problems.append(f"No result for {names}. Run them, and pass their JSON report too.")
    # A merged report must not look whole to whoever reads it later.
    merged = replace(merged, gaps=tuple(dict.fromkeys([*merged.gaps, *problems])))
    write_reports(
        merged, {kind: path for kind in ("html", "markdown") if (path := getattr(args, kind))}, root, commands
    )
    if args.json:
        print_json(merged)
    else:
        print_lines(summary_lines(merged.cases, merged.pipeline, commands))
    if merged.gaps:
        raise InputError("\n".join(merged.gaps))
    return int(any(record.status == "failed" for record in merged.cases))
