"""`orcha-golden import-edn`"""

import argparse
import shlex
from pathlib import Path

from pytest_orcha_golden.cli import shared
from pytest_orcha_golden.markup.terminal import plural, shorten

_USUAL_NAME = "manifest.edn"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source",
        nargs="?",
        type=Path,
        default=Path(_USUAL_NAME),
        metavar="MANIFEST",
        help=f"the EDN manifest, or its folder (default: {_USUAL_NAME}). New files go beside their sources",
    )


def run(args: argparse.Namespace) -> int:
    from pytest_orcha_golden.suite.edn_import import import_edn

    imported = import_edn(args.source / _USUAL_NAME if args.source.is_dir() else args.source)
    manifest, path = imported.manifest, imported.files[0]
    lines = [
        f"Wrote {path} with {plural(len(manifest.cases), 'case')} and "
        f"{plural(len(manifest.match_groups), 'match group')}, and "
        f"{plural(len(imported.files) - 1, 'JSON file')}. The EDN files are as they were."
    ]
    if missing := [case.id for case in manifest.cases.values() if not case.golden.exists()]:
        lines.append(
            f"No golden was found for {shorten(', '.join(missing), 200)}. --create-golden writes them."
        )
    quoted = shlex.quote(str(path))
    if imported.added_pipeline:
        lines += [
            "It named no pipeline, so a local Orcha was filled in. Set ORCHA_DATABASE_URL, then:",
            f"  orcha-golden doctor --manifest {quoted}",
        ]
    else:
        lines.append("Next:")
    shared.print_lines([*lines, f"  pytest {quoted}"])
    return 0
