"""`orcha-golden clean`"""

import argparse
from collections import Counter
from typing import TYPE_CHECKING

from pytest_orcha_golden.cli import shared
from pytest_orcha_golden.markup.terminal import plural

if TYPE_CHECKING:
    from pytest_orcha_golden.orcha.leftovers import Leftover
    from pytest_orcha_golden.suite.model import Manifest


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--kept", action="store_true", help="also remove the tenants that --golden-keep kept")
    parser.add_argument("--fetched", action="store_true", help="also remove what `regress` copied or fetched")
    parser.add_argument("--dry-run", action="store_true", help="only say what would be removed")
    shared.add_manifest_options(parser)
    shared.add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    manifest = shared.manifest_of(args)
    entry = manifest.pipeline(args.pipeline)
    found = _clean(manifest, args) if entry.kind == "orcha" else []
    if args.json:
        shared.print_json(
            {
                "version": 1,
                "pipeline": entry.name,
                "dry_run": args.dry_run,
                "removed": [item for item in found if not item.remains],
                "remaining": [item for item in found if item.remains],
            }
        )
    elif entry.kind == "orcha":
        shared.print_lines(
            _lines(found, args.dry_run) or [f"Nothing to remove from pipeline {entry.name!r}."]
        )
    else:
        others = [other.name for other in manifest.pipelines.values() if other.kind == "orcha"]
        hint = f" For an Orcha, pass --pipeline {' or '.join(others)}." if others else ""
        shared.print_lines([f"Nothing to remove: pipeline {entry.name!r} is not of kind orcha.{hint}"])
    return 0


def _clean(manifest: "Manifest", args: argparse.Namespace) -> "list[Leftover]":
    with shared.connect(manifest, args.pipeline, read_only=args.dry_run) as pipeline:
        from pytest_orcha_golden.orcha.leftovers import clean
        from pytest_orcha_golden.orcha.pipeline import OrchaPipeline

        assert isinstance(pipeline, OrchaPipeline)
        return clean(pipeline.backend, kept=args.kept, fetched=args.fetched)


def _lines(found: "list[Leftover]", dry_run: bool) -> list[str]:
    counts: dict[tuple[str, str | None], Counter[str]] = {}
    for item in found:
        counts.setdefault((item.run, item.remains), Counter())[item.kind] += 1
    lines = []
    for (run_id, remains), kinds in counts.items():
        things = f"{' and '.join(plural(count, kind) for kind, count in kinds.items())} of run {run_id}"
        lines.append(
            f"Left {things}: {remains}."
            if remains
            else f"{'Would remove' if dry_run else 'Removed'} {things}."
        )
    return lines
