"""Where the commands of the review loop get their results from: the store, or reports."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from pytest_orcha_golden.cli.shared import manifest_of
from pytest_orcha_golden.correctness.causes import Commands
from pytest_orcha_golden.correctness.pending import Pending
from pytest_orcha_golden.correctness.policy import sandbox_refusal
from pytest_orcha_golden.errors import InputError
from pytest_orcha_golden.runs.merge import merge_runs
from pytest_orcha_golden.runs.record import Run
from pytest_orcha_golden.runs.store import RunStore, load_run


def add_source_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--from",
        dest="sources",
        action="append",
        default=[],
        metavar="PATH",
        help="a JSON report, or a folder of them, in place of the latest stored results",
    )


def load_runs(references: Sequence[str], manifest: Path | None) -> list[Run]:
    runs = []
    for reference in references:
        if not Path(reference).is_dir():
            runs.append(load_run(reference, manifest))
        elif not (reports := sorted(Path(reference).rglob("*.json"))):
            raise InputError(
                f"There is no JSON report in {reference}. Check that it was downloaded and unpacked."
            )
        else:
            runs += map(load_run, reports)
    return runs


def pending_results(args: argparse.Namespace, case_ids: Sequence[str] = ()) -> tuple[Pending, str, Commands]:
    """The results of these cases, or of all; their pipeline's name; and the commands that go on from them."""
    manifest = manifest_of(args)
    for case_id in case_ids:
        if manifest.subject(case_id) is None:
            manifest.case(case_id)
    if args.sources:
        run = merge_runs(load_runs(args.sources, manifest.path))
        if args.pipeline not in (None, run.pipeline):
            raise InputError(
                f"That report is from the pipeline {run.pipeline!r}. Name that one, or leave --pipeline out."
            )
        pipeline, records, place = run.pipeline, list(run.cases), "That report"
    else:
        pipeline = manifest.pipeline_or_fixture(args.pipeline).name
        records = RunStore(manifest.path).latest(pipeline, case_ids)
        place = f"The pipeline {pipeline!r}"
    pending = Pending(manifest, [record for record in records if not case_ids or record.id in case_ids])
    absent = [case_id for case_id in case_ids if case_id not in pending.records]
    if absent or not pending.records:
        what = repr(absent[0]) if absent else "any case of this manifest"
        raise InputError(f"{place} has no result for {what}. Run pytest first.")
    return pending, pipeline, Commands.for_suite(manifest, pipeline, Path.cwd()).from_runs(args.sources)


def require_real_output(pending: Pending, args: argparse.Namespace) -> None:
    for name, kind in {(record.pipeline, record.pipeline_kind) for record in pending.records.values()}:
        if refusal := sandbox_refusal(
            pending.manifest, name, kind, named=args.pipeline == name, option="--pipeline"
        ):
            raise InputError(refusal)
