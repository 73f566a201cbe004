"""The summary that ends a run, and that `show` prints."""

import re
from collections.abc import Iterator, Sequence

from pytest_orcha_golden.correctness.case_text import describe_repeat, describe_update
from pytest_orcha_golden.correctness.causes import Commands, causes_of, example_of
from pytest_orcha_golden.markup.terminal import plural, shorten, table
from pytest_orcha_golden.runs.record import CaseRecord, CaseVerdict, count_labels

LONG_RUN = 25
_SENTENCE_END = re.compile(r"\. |\n")
_CAUSES_LISTED = 8
_LINES_LISTED = 40


def summary_lines(records: Sequence[CaseRecord], pipeline: str, commands: Commands) -> Iterator[str]:
    yield from _table(records, commands)
    yield from _causes(records, commands)
    yield from _section("Errors", _errors(records))
    flaky = [(r.id, f) for r in records for f in r.repeats if len(f.variants) > 1]
    yield from _section("Flaky fields", [f"{case_id}  {describe_repeat(field)}" for case_id, field in flaky])
    fixed = [f"{r.id}  {known.pattern}" for r in records for known in r.known_failures if not known.changes]
    yield from _section("Fixed, so remove from known-failures", fixed)
    yield from _section("Kept tenants", [f"{r.id}  {tenant}" for r in records for tenant in r.kept_tenants])
    # What was refused comes first, as it is what a long list must not hide.
    updates = sorted(((r.id, r.update) for r in records if r.update), key=lambda entry: not entry[1].refused)
    yield from _section("Goldens", [line for entry in updates for line in describe_update(*entry)], 400)
    if any(record.verdict is CaseVerdict.NO_GOLDEN and not record.update for record in records):
        yield ""
        yield f"Create the missing goldens with: {commands.create_goldens()} --golden-reuse"
    yield ""
    yield totals_line(records, pipeline)


def totals_line(records: Sequence[CaseRecord], pipeline: str) -> str:
    counts = ", ".join(f"{count:,} {label}" for label, count in count_labels(records).items())
    reused = sum(record.reused for record in records)
    return f"{counts or 'no cases'}; pipeline: {pipeline}{f'; {reused:,} reused' if reused else ''}"


def listed_cases(records: Sequence[CaseRecord]) -> Sequence[CaseRecord]:
    return records if len(records) <= LONG_RUN else [record for record in records if record.needs_attention]


def table_row(record: CaseRecord) -> tuple[object, ...]:
    verdict = f"error ({record.error.stage})" if record.error else record.label
    time = "reused" if record.reused else f"{record.seconds:.1f}s"
    return record.id, record.type or "-", verdict, len(record.material), len(record.trivial), time


def _table(records: Sequence[CaseRecord], commands: Commands) -> Iterator[str]:
    listed = listed_cases(records)
    rows = [table_row(record) for record in listed[:_LINES_LISTED]]
    if rows:
        yield from table(("case", "type", "verdict", "material", "trivial", "time"), rows, right=(3, 4, 5))
    if len(listed) > len(rows):
        yield f"and {len(listed) - len(rows):,} more. See all with: {commands.plain('report', '--html', 'report.html')}"


def _causes(records: Sequence[CaseRecord], commands: Commands) -> Iterator[str]:
    causes = causes_of(records)
    if not causes:
        return
    listed = causes[:_CAUSES_LISTED]
    cases = sum(not record.group for record in records) or len(records)
    rows = [
        (c.field, c.reason, f"{len(c.changes):,} of {plural(cases, 'case')}", "pinned" * c.pinned)
        for c in listed
    ]
    yield ""
    yield "Causes"
    for cause, heading in zip(listed, table((), rows), strict=True):
        case_id, change = cause.example
        yield f"  {heading}"
        yield f"    {case_id}: {example_of(cause)}{f'  ({change.note})' if change.note else ''}"
        if cause.acceptable:
            yield f"    {commands.for_cause(cause)}"
    if len(causes) > len(listed):
        yield f"  and {len(causes) - len(listed):,} more. Go through them with: {commands.plain('review')}"


def _errors(records: Sequence[CaseRecord]) -> list[str]:
    """Errors that several cases share, each once."""
    cases_by_error: dict[str, int] = {}
    for record in records:
        if record.error:
            first_line = f"{record.error.stage}: {_SENTENCE_END.split(record.error.message)[0]}"
            cases_by_error[first_line] = cases_by_error.get(first_line, 0) + 1
    return [f"{count:,} cases, {shorten(text, 100)}" for text, count in cases_by_error.items() if count > 1]


def _section(title: str, lines: Sequence[str], most: int = _LINES_LISTED) -> Iterator[str]:
    if lines:
        yield ""
        yield title
        yield from (f"  {line}" for line in lines[:most])
    if len(lines) > most:
        yield f"  and {len(lines) - most:,} more lines"
