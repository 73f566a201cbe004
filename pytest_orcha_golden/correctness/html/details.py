"""What the page shows of a case once it is opened."""

from collections.abc import Iterator

from msgspec import Struct

from pytest_orcha_golden.correctness.case_text import PINNED_ADVICE, describe_repeat, repeat_groups
from pytest_orcha_golden.correctness.causes import describe_change
from pytest_orcha_golden.correctness.html.marks import Marks
from pytest_orcha_golden.correctness.html.rows import Layout, Row, value_row
from pytest_orcha_golden.diff import FieldPath, compare, format_path
from pytest_orcha_golden.markup.terminal import plural
from pytest_orcha_golden.runs.record import CaseRecord, CaseVerdict


class Notice(Struct):
    tone: str
    heading: str
    lines: list[str] = []
    """Shown as code."""


class Details(Struct, rename="camel"):
    golden_file: str
    document: str | None
    commit: str | None
    notices: list[Notice]
    compared: bool
    """If not, the rows hold the output alone."""
    rows: list[Row]
    other_rows: list[Row]
    """Changes that the output on show does not have: those of other attempts."""


def details_of(record: CaseRecord, with_rows: bool = True) -> Details:
    if not with_rows:
        notice = Notice(
            "neutral", "It passed. In so large a run its data is left out; `orcha-golden show` has it."
        )
        return Details(record.golden_file, record.document, record.commit_sha, [notice], True, [], [])
    marks = Marks(record)
    compared = record.verdict not in (CaseVerdict.ERROR, CaseVerdict.NO_GOLDEN)
    rows: list[Row] = []
    if record.group and compared:
        rows = _edge_rows(record, marks)
    elif record.outputs:
        diff = compare(record.golden if compared else None, record.output, record.rules)
        rows = Layout(diff, marks).rows()
    return Details(
        golden_file=record.golden_file,
        document=record.document,
        commit=record.commit_sha,
        notices=list(_notices(record)),
        compared=compared,
        rows=rows,
        other_rows=[
            value_row(format_path(change.path), change.expected, change.actual, [mark])
            for change, mark in marks.rest()
        ],
    )


def _edge_rows(record: CaseRecord, marks: Marks) -> list[Row]:
    """An edge that is no change was expected, or is allowed by the group's golden."""
    changes = (*record.material, *record.trivial)
    rows: list[Row] = [
        value_row(
            _edge_name(it.path[1:]), it.expected, it.actual, marks.take(it.path, it.expected, it.actual)
        )
        for it in changes
    ]
    changed = {change.path[1:] for change in changes}
    for edge in record.output["edges"] if record.output else ():
        if (ends := tuple(sorted((edge["a"], edge["b"])))) not in changed:
            rows.append(value_row(_edge_name(ends), "a match", {"score": edge.get("score")}))
    return rows


def _edge_name(ends: FieldPath) -> str:
    return " ↔ ".join(map(str, ends))


def _notices(record: CaseRecord) -> Iterator[Notice]:
    if record.error:
        heading = f"Error in stage {record.error.stage}. Nothing was compared."
        yield Notice("warn", heading, record.error.message.splitlines())
    if record.verdict is CaseVerdict.NO_GOLDEN:
        yield Notice(
            "accent", f"There is no {record.golden_file} yet. Check the output against the document."
        )
    if record.marked_xfail:
        yield Notice("neutral", "The test is marked xfail, so its output is not accepted.")
    if record.non_finite:
        yield Notice("warn", "The output holds NaN or infinity, which no golden can. Fix the pipeline.")
    if "pinned" in record.remarks.values():
        yield Notice("bad", PINNED_ADVICE)
    if fixed := [known.pattern for known in record.known_failures if not known.changes]:
        yield Notice("good", "Fixed, so remove from known-failures:", fixed)
    yield from _repeats(record)
    yield from _update(record)
    if record.kept_tenants:
        yield Notice("neutral", "Kept tenants:", list(record.kept_tenants))


def _repeats(record: CaseRecord) -> Iterator[Notice]:
    for heading, fields in repeat_groups(record):
        tone = "bad" if fields[0].always_wrong else "warn"
        yield Notice(tone, f"{heading.capitalize()}:", [describe_repeat(field) for field in fields])


def _update(record: CaseRecord) -> Iterator[Notice]:
    if not (update := record.update):
        return
    if update.refused:
        yield Notice("warn", "Not written to the golden:", list(update.refused))
    if update.created:
        yield Notice("accent", "This run created the golden.")
    if update.accepted:
        lines = [f"{format_path(change.path)}  {describe_change(change, 80)}" for change in update.accepted]
        yield Notice("accent", f"This run wrote {plural(len(lines), 'change')} to the golden:", lines)
