"""`orcha-golden evaluate`: score account and cost-centre assignment against what was booked."""

import argparse
import sys
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from pytest_orcha_golden.cli import shared
from pytest_orcha_golden.errors import InputError, OrchaGoldenError

if TYPE_CHECKING:
    from pytest_orcha_golden.evaluation.results import Evaluation
    from pytest_orcha_golden.evaluation.run import Options
    from pytest_orcha_golden.suite.model import Manifest


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("truth", nargs="?", type=Path, metavar="TRUTH.csv", help="what was booked; default: evaluation.truth")
    add("--bookings", type=Path, metavar="PATH", help="earlier bookings; default: evaluation.bookings")
    add("--matcher", help="history, llm or module:name; default: llm if a model is configured, else history")
    add("--limit", type=_count, metavar="N", help="take the first N invoices")
    add(
        "--min-accuracy",
        type=_share,
        metavar="X",
        help="exit 1 if either accuracy per line is under X (0 to 1)",
    )
    add("--html", type=Path, metavar="PATH", help="write a report with every answer")
    add("--k", type=_count, metavar="N", help="similar bookings for each line; default: 10")
    add("--threshold", type=_share, metavar="X", help="the least similarity of a booking (0 to 1)")
    add("--accounts-prompt", type=Path, metavar="PATH", help="a template in place of the built-in one")
    add("--cost-centers-prompt", type=Path, metavar="PATH", help="a template in place of the built-in one")
    add(
        "--master-data",
        choices=["tenant", "manifest"],
        default="tenant",
        help="whose accounts and cost centres to choose from; default: those of each invoice's tenant",
    )
    add("--no-cache", action="store_true", help="ask the model again, and replace its cached answers")
    shared.add_json_option(parser)
    shared.add_manifest_options(parser)


def run(args: argparse.Namespace) -> int:
    from pytest_orcha_golden.evaluation.run import evaluate
    from pytest_orcha_golden.evaluation.scores import shortfalls
    from pytest_orcha_golden.evaluation.summary import summary_lines

    manifest = shared.manifest_of(args)
    options = _options(args, manifest)
    inputs = (manifest.path, options.truth, options.bookings, *options.prompts.values())
    if args.html and (
        args.html.suffix.lower() == ".csv" or args.html.resolve() in {p.resolve() for p in inputs if p}
    ):
        raise InputError(
            f"--html would overwrite {args.html} with the report. Name a file such as report.html."
        )
    # What a user's matcher prints must not get into the JSON.
    with redirect_stdout(sys.stderr):
        evaluation = evaluate(
            manifest,
            options,
            lambda: shared.connect(manifest, args.pipeline, read_only=True, needs_history=True),
            _show_progress if sys.stderr.isatty() else None,
        )
    if args.json:
        shared.print_json(evaluation)
    else:
        shared.print_lines(summary_lines(evaluation))
    if args.html:
        from pytest_orcha_golden.evaluation.report import render_report
        from pytest_orcha_golden.files import write_atomically

        write_atomically(args.html, render_report(evaluation))
    with redirect_stdout(sys.stderr if args.json else sys.stdout):
        if args.html:
            shared.print_lines([f"Report: {args.html}"])
        _require_answers(evaluation)
        if missed := shortfalls(evaluation, args.min_accuracy or 0):
            shared.print_lines(missed)
    return 1 if missed else 0


def _options(args: argparse.Namespace, manifest: "Manifest") -> "Options":
    from pytest_orcha_golden.evaluation.protocol import Field
    from pytest_orcha_golden.evaluation.run import Options

    settings = manifest.evaluation

    def path(given: Path | None, listed: str | None) -> Path | None:
        return given or (manifest.root / listed if listed else None)

    truth = path(args.truth, settings.truth)
    if truth is None:
        raise InputError(
            "There is no truth file. Name one (orcha-golden evaluate TRUTH.csv), or add to the manifest: "
            "evaluation: {truth: evaluation/truth.csv, bookings: evaluation/bookings.csv}"
        )
    return Options(
        truth=truth,
        pipeline=manifest.pipeline(args.pipeline).name,
        bookings=path(args.bookings, settings.bookings),
        matcher=args.matcher or settings.matcher,
        k=args.k or settings.k,
        threshold=settings.threshold if args.threshold is None else args.threshold,
        prompts={
            Field.ACCOUNT: path(args.accounts_prompt, settings.accounts_prompt),
            Field.COST_CENTER: path(args.cost_centers_prompt, settings.cost_centers_prompt),
        },
        limit=args.limit,
        manifest_master_data=args.master_data == "manifest",
        fresh=args.no_cache,
    )


def _require_answers(evaluation: "Evaluation") -> None:
    from pytest_orcha_golden.evaluation.summary import first_failure

    if not evaluation.invoices:
        first = evaluation.errors[0]
        raise OrchaGoldenError(f"No invoice could be scored. {first.number}: {first.error}")
    if evaluation.usage.failed_calls == sum(len(invoice.lines[0].fields) for invoice in evaluation.invoices):
        raise OrchaGoldenError(f"Every call failed, so the scores say nothing. {first_failure(evaluation)}")


def _show_progress(done: int, total: int) -> None:
    print(
        f"\r\x1b[K{f'{done} of {total} answers' if done < total else ''}", end="", file=sys.stderr, flush=True
    )


def _count(text: str) -> int:
    if text.isdecimal() and int(text) > 0:
        return int(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1")


def _share(text: str) -> float:
    with suppress(ValueError):
        share = float(f"{text[:-1]}e-2") if text.endswith("%") else float(text)
        if 0 <= share <= 1:
            return share
    raise argparse.ArgumentTypeError(f"{text!r} is not from 0 to 1. For 80 percent, write 0.8")
