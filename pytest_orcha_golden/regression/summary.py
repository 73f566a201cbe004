"""A run's results for the terminal, and as JSON."""

import os
from collections.abc import Iterator, Sequence

from pytest_orcha_golden.diff import Json, format_path, format_value
from pytest_orcha_golden.markup.terminal import plural, shorten, table
from pytest_orcha_golden.regression.fetching import Wanted
from pytest_orcha_golden.regression.folder import ReportFolder
from pytest_orcha_golden.regression.verdicts import (
    Direction,
    DocumentResult,
    JudgedChange,
    Verdict,
    count_verdicts,
)

_VERSION = 1
_NAME_WIDTH = 60
_CHANGES_SHOWN = 3
_DOCUMENTS_EXPLAINED = 25


def selection_lines(wanted: Sequence[Wanted], pipeline: str) -> list[str]:
    rows = [
        (it["id"], shorten(it["filename"] or "", _NAME_WIDTH), it["type"] or "", it["where"])
        for it in _selected(wanted)
    ]
    total = f"{plural(len(wanted), 'document')} for pipeline {pipeline}. Nothing was fetched or ingested."
    return [*table(("document", "file name", "type", "where"), rows), "", total]


def selection_json(wanted: Sequence[Wanted], pipeline: str) -> Json:
    return {"version": _VERSION, "pipeline": pipeline, "dry-run": True, "documents": _selected(wanted)}


def result_lines(results: Sequence[DocumentResult], pipeline: str, folder: ReportFolder) -> Iterator[str]:
    order = [Verdict.REGRESSED, Verdict.MIXED, Verdict.FAILED, Verdict.UNCLEAR]
    failing = sorted((it for it in results if not it.verdict.passes), key=lambda it: order.index(it.verdict))
    for result in failing[:_DOCUMENTS_EXPLAINED]:
        yield from _explanation(result)
    rows = [(it.id, shorten(it.filename or "", _NAME_WIDTH), it.verdict) for it in results]
    yield from table(("document", "file name", "verdict"), rows)
    counts = ", ".join(f"{count:,} {verdict}" for verdict, count in count_verdicts(results).items() if count)
    yield ""
    yield f"{plural(len(results), 'document')} on pipeline {pipeline}: {counts}"
    yield f"Reports: {min(str(folder.path), os.path.relpath(folder.path), key=len)}"


def result_json(results: Sequence[DocumentResult], pipeline: str, folder: ReportFolder) -> Json:
    documents = [
        {
            "id": result.id,
            "filename": result.filename,
            "verdict": result.verdict,
            "baseline-commit": result.baseline_commit,
            "new-commit": result.new_commit,
            "report": str(folder.report_path(result)),
            "file": result.file and str(result.file),
            "error": result.error,
            "notes": result.notes,
            "changes": [_change_json(judged) for judged in result.changes],
            "inspection": result.inspection,
        }
        for result in results
    ]
    counts = {str(verdict): count for verdict, count in count_verdicts(results).items()}
    return {"version": _VERSION, "pipeline": pipeline, "counts": counts, "documents": documents}


def _selected(wanted: Sequence[Wanted]) -> list[Json]:
    return [
        {
            "id": it.id,
            "filename": it.document and it.document.filename,
            "type": it.document and it.document.type,
            "where": it.place,
        }
        for it in wanted
    ]


def _change_json(judged: JudgedChange) -> Json:
    change = judged.change
    return {
        "path": change.path,
        "field": format_path(change.path),
        "label": change.label,
        "reason": change.reason,
        "note": change.note,
        "old": change.expected,
        "new": change.actual,
        "direction": judged.direction,
        "evidence": judged.evidence,
    }


def _explanation(result: DocumentResult) -> Iterator[str]:
    yield f"{shorten(' '.join((result.filename or result.id).split()), _NAME_WIDTH)}: {result.verdict}"
    for judged in result.changes[:_CHANGES_SHOWN]:
        change = judged.change
        old, new = (
            "(none)" if it is None else shorten(format_value(it), 50)
            for it in (change.expected, change.actual)
        )
        yield f"  {judged.direction}: {format_path(change.path)}  {old} → {new}"
        for it in judged.evidence:
            if it.decisive or judged.direction is Direction.UNKNOWN:
                yield f"      {it.heading}: {shorten(it.detail, 160)}"
    if len(result.changes) > _CHANGES_SHOWN:
        yield f"  … and {len(result.changes) - _CHANGES_SHOWN:,} more in the report"
    messages = [result.error, *result.notes]
    if result.inspection and result.inspection.error:
        messages.append(f"Inspection: {result.inspection.error}")
    for message in filter(None, messages):
        yield from (f"  {line}" for line in message.splitlines())
    yield ""
