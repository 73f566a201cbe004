"""`orcha-golden matrix`"""

import argparse
import json
import sys
from typing import TYPE_CHECKING

from pytest_orcha_golden.cli import shared
from pytest_orcha_golden.errors import InputError
from pytest_orcha_golden.markup.terminal import plural

if TYPE_CHECKING:
    from pytest_orcha_golden.suite.model import Case, MatchGroup

MAX_JOBS = 256
_DEFAULT_SHARDS = 4
_OPERATORS = ("and", "or", "not")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    split = parser.add_mutually_exclusive_group()
    split.add_argument("--shards", type=int, metavar="N", help=f"N even parts (default: {_DEFAULT_SHARDS})")
    split.add_argument(
        "--by", choices=("shard", "tag"), help="tag: a job for each tag, and one for the cases that have none"
    )
    shared.add_manifest_options(parser)
    parser.add_argument("--json", action="store_true", help="changes nothing: the matrix is always JSON")


def run(args: argparse.Namespace) -> int:
    manifest = shared.manifest_of(args)
    subjects = manifest.subjects
    if not subjects:
        raise InputError(f"{manifest.path} has no case, and GitHub refuses an empty matrix. Add a case.")
    if args.by == "tag":
        jobs = _by_tag(subjects)
    else:
        jobs = _by_shard(_DEFAULT_SHARDS if args.shards is None else args.shards, len(subjects))
    include = [
        {"id": number, "name": name, "select": select} for number, (name, select) in enumerate(jobs, 1)
    ]
    # One line, as $GITHUB_OUTPUT wants it.
    print(json.dumps({"include": include}))
    return 0


def _by_shard(wanted: int, tests: int) -> list[tuple[str, str]]:
    if wanted < 1:
        raise InputError(f"--shards needs a number from 1 to {MAX_JOBS}, not {wanted}.")
    count = min(wanted, tests, MAX_JOBS)
    if count < wanted:
        why = f"the suite has {plural(tests, 'test')}" if count == tests else "GitHub allows no more"
        print(f"orcha-golden: {plural(count, 'shard')} in place of {wanted}, as {why}", file=sys.stderr)
    return [(f"shard {index}/{count}", f"--golden-shard={index}/{count}") for index in range(1, count + 1)]


def _by_tag(subjects: "list[Case | MatchGroup]") -> list[tuple[str, str]]:
    """Only marker names get into the matrix, so a tag brings nothing but letters, digits and `_`."""
    from pytest_orcha_golden.suite.names import marker_name

    markers = {marker_name(tag) for subject in subjects for tag in subject.tags}
    if unusable := markers.intersection(_OPERATORS):
        raise InputError(
            f"pytest -m takes the tag {min(unusable)!r} for an operator. Rename it, or use --shards."
        )
    jobs = [(marker, f"-m={marker}") for marker in sorted(markers)]
    # A case's type is a marker too, so a tag of that name selects it.
    if any(not it.tags and marker_name(getattr(it, "type", None) or "") not in markers for it in subjects):
        others = " or ".join(sorted(markers))
        jobs.append(("no tag", f"-m=not ({others})" if markers else "--golden-shard=1/1"))
    if len(jobs) > MAX_JOBS:
        raise InputError(f"By tag there are {len(jobs)} jobs, and GitHub allows {MAX_JOBS}. Use --shards.")
    return jobs
