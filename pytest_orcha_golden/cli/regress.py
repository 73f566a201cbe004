"""`orcha-golden regress`: re-ingest existing documents, and judge the change."""

import argparse
import sys
from collections.abc import Callable
from contextlib import ExitStack, closing
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from pytest_orcha_golden.cli import shared
from pytest_orcha_golden.errors import InputError, ManifestError
from pytest_orcha_golden.files import decode_text, read_text, self_ignoring_folder
from pytest_orcha_golden.markup.terminal import plural, printable

if TYPE_CHECKING:
    from pytest_orcha_golden.llm import Model
    from pytest_orcha_golden.pipeline.history import History, Selection
    from pytest_orcha_golden.regression.verdicts import DocumentResult
    from pytest_orcha_golden.suite.model import Manifest
    from pytest_orcha_golden.suite.spec import PipelineSettings

_MOST_ID_BYTES = 10_000_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("selection (the filters combine)").add_argument
    add("ids", nargs="*", metavar="DOC-ID", help="document ids, text that holds some, or a file that does")
    add("--ids-from", type=Path, metavar="FILE", help="take the ids in this file; - is standard input")
    add("--commit", metavar="SHA", help="documents last ingested by a commit that starts so")
    add("--type", help="such as invoice or purchase-order")
    add("--since", metavar="WHEN", help="last ingested since a date (2026-04-18) or an age (12h, 7d, 2w)")
    add("--supplier", metavar="NAME", help="part of the issuer's name")
    add("--limit", type=int, metavar="N", help="at most N documents, the most recently ingested first")
    add("--source", metavar="NAME", help="select in this pipeline, and copy from it; it is only read")
    add("--dry-run", action="store_true", help="list the selection, and stop")
    add("--yes", action="store_true", help="allow more than 25 documents")
    add = parser.add_argument
    add("--baseline", metavar="SHA", help="compare with this commit's ingestion; default: the latest")
    add(
        "--inspect",
        action=argparse.BooleanOptionalAction,
        help="send the pages of Unclear documents to the manifest's model; default: llm.inspect",
    )
    add("--reports", type=Path, metavar="FOLDER", help="default: docs/regression-reports beside the manifest")
    add("--concurrency", type=int, metavar="N", help="documents in flight; default: the pipeline's")
    add("--timeout", "--golden-timeout", type=float, metavar="S", help="for one; default: the pipeline's")
    shared.add_json_option(parser)
    shared.add_manifest_options(parser)


def run(args: argparse.Namespace) -> int:
    from pytest_orcha_golden.pipeline.kinds import concurrency_of
    from pytest_orcha_golden.regression import summary
    from pytest_orcha_golden.regression.fetching import Fetcher
    from pytest_orcha_golden.regression.folder import DEFAULT_FOLDER, ReportFolder
    from pytest_orcha_golden.regression.run import Regression
    from pytest_orcha_golden.regression.selection import require_consent
    from pytest_orcha_golden.runs.scheduler import Scheduler

    selection, manifest = _selection(args), shared.manifest_of(args)
    name = manifest.pipeline(args.pipeline).name
    if args.source and manifest.pipeline(args.source).name == name:
        raise InputError(
            f"--source {name} is the pipeline that re-ingests. Name the one that has the documents."
        )
    settings, model = _settings(args, manifest), _model(args, manifest)
    with ExitStack() as stack:
        history = _history(stack, manifest, name, read_only=args.dry_run)
        if not args.dry_run:
            history.require_writable()
        source = _history(stack, manifest, args.source, read_only=True) if args.source else None
        fetcher = Fetcher(manifest, name, settings, history, source)
        wanted = fetcher.find(selection)
        if args.dry_run:
            if args.json:
                shared.print_json(summary.selection_json(wanted, name))
            else:
                shared.print_lines(summary.selection_lines(wanted, name))
            return 0
        require_consent(sum(not it.error for it in wanted), args.yes)
        folder = ReportFolder((args.reports or manifest.root / DEFAULT_FOLDER).absolute())
        _tell(f"Re-ingesting {plural(len(wanted), 'document')} on pipeline {name}")
        wanted = fetcher.bring(wanted, selection)
        queues_jobs = getattr(history, "queues_jobs", False)
        scheduler = Scheduler(concurrency_of(history, settings), settings.timeout, queues_jobs=queues_jobs)
        regression = Regression(
            manifest, history, folder, baseline=args.baseline, model=model, progress=_progress(len(wanted))
        )
        results = regression.run(wanted, stack.enter_context(closing(scheduler)))
    if args.json:
        shared.print_json(summary.result_json(results, name, folder))
    else:
        shared.print_lines(summary.result_lines(results, name, folder))
    return 0 if all(result.verdict.passes for result in results) else 1


def _selection(args: argparse.Namespace) -> "Selection":
    import os

    from pytest_orcha_golden.regression.selection import build_selection

    for option in ("baseline", "source"):
        if getattr(args, option) == "":
            raise InputError(f"--{option} is empty. Give it a value, or leave it out.")
    files = [Path(word) for word in args.ids if os.path.isfile(word)]  # noqa: PTH113 (pasted text is too long for Path)
    words = [word for word in args.ids if Path(word) not in files]
    texts = [(" ".join(words), "the arguments")] if words else []
    for path in [*files, *filter(None, [args.ids_from])]:
        if str(path) == "-":
            texts.append(
                (decode_text(sys.stdin.buffer.read(_MOST_ID_BYTES), "standard input"), "standard input")
            )
        else:
            texts.append((read_text(path, _MOST_ID_BYTES), str(path)))
    return build_selection(
        texts, commit=args.commit, type=args.type, since=args.since, supplier=args.supplier, limit=args.limit
    )


def _settings(args: argparse.Namespace, manifest: "Manifest") -> "PipelineSettings":
    from msgspec.structs import replace

    given = {name: value for name in ("concurrency", "timeout") if (value := getattr(args, name)) is not None}
    for name, value in given.items():
        if not value > 0:
            raise InputError(f"--{name} is {value:g}. Give a number above 0.")
    return replace(manifest.pipeline(args.pipeline).settings(), **given)


def _model(args: argparse.Namespace, manifest: "Manifest") -> "Model | None":
    from pytest_orcha_golden.llm import open_model

    if args.inspect is False or args.dry_run:
        return None
    try:
        settings = manifest.llm()
    except ManifestError as error:
        if args.inspect:
            raise
        # A model's variables need not be set for a run that has not asked for one.
        _tell(f"No document will be inspected: {error}")
        return None
    if not (args.inspect or settings.inspect):
        return None
    if not settings.model:
        raise InputError(
            "Inspection needs a vision model. Set llm.model in the manifest, or ORCHA_LLM_MODEL."
        )
    return open_model(settings, self_ignoring_folder(manifest.state_folder))


def _history(stack: ExitStack, manifest: "Manifest", name: str, *, read_only: bool) -> "History":
    from pytest_orcha_golden.pipeline.history import History

    pipeline = stack.enter_context(shared.connect(manifest, name, read_only=read_only, needs_history=True))
    if not isinstance(pipeline, History):
        raise InputError(
            f"Pipeline {name!r} (kind {manifest.pipeline(name).kind}) keeps no history of documents, which "
            "regress needs. Pick one of kind orcha or sandbox."
        )
    return pipeline


def _progress(total: int) -> Callable[["DocumentResult"], None]:
    done = count(1)

    def show(result: "DocumentResult") -> None:
        if sys.stderr.isatty():
            _tell(f"[{next(done)}/{total}] {result.id}  {result.verdict}")

    return show


def _tell(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)
