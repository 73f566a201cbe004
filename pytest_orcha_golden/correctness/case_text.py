"""One case's result as text: what a failed test and `show` print."""

from collections.abc import Iterator

from pytest_orcha_golden.correctness.causes import Commands, describe_change, show_value
from pytest_orcha_golden.diff import format_changes, format_path
from pytest_orcha_golden.markup.terminal import plural, printable, shorten
from pytest_orcha_golden.runs.record import CaseRecord, CaseVerdict, RepeatedField, Update

PINNED_ADVICE = "No update changes a pinned field. Fix the pipeline, or edit the golden by hand."
_UPDATES_LISTED = 10


def describe_case(record: CaseRecord, commands: Commands | None) -> str:
    """Without `commands`, there is no stored result to accept."""
    return printable("\n".join(_lines(record, commands)))


def describe_repeat(field: RepeatedField) -> str:
    variants = ", ".join(f"{shorten(show_value(v.value), 60)} ×{v.count}" for v in field.variants)
    return f"{format_path(field.path)}: {variants}"


def describe_update(case_id: str, update: Update) -> Iterator[str]:
    if update.created:
        yield f"created  {case_id}"
    if update.accepted:
        yield f"updated  {case_id} ({plural(len(update.accepted), 'change')})"
        for change in update.accepted[:_UPDATES_LISTED]:
            yield f"  {format_path(change.path)}  {describe_change(change)}"
        if len(update.accepted) > _UPDATES_LISTED:
            yield f"  and {len(update.accepted) - _UPDATES_LISTED:,} more: see git diff"
    for why in update.refused[:_UPDATES_LISTED]:
        yield f"refused  {case_id}: {why}"
    if len(update.refused) > _UPDATES_LISTED:
        yield f"refused  {case_id}: and {len(update.refused) - _UPDATES_LISTED:,} more"


def _lines(record: CaseRecord, commands: Commands | None) -> Iterator[str]:
    reused = " (reused output)" if record.reused else ""
    if record.error:
        yield f"{record.id}: error in stage {record.error.stage}{reused}"
        yield record.error.message
    else:
        yield f"{record.id}: {record.label}{reused}"
    if record.verdict is CaseVerdict.NO_GOLDEN:
        yield f"There is no {record.golden_file}. Create it with: {(commands or Commands()).create_goldens()}"
    if record.material or record.trivial:
        yield format_changes(record.material, record.trivial, record.remarks)
    for heading, fields in repeat_groups(record):
        yield heading
        yield from (f"  {describe_repeat(field)}" for field in fields)
    for known in record.known_failures:
        if known.changes:
            yield f"KNOWN FAILURE {known.pattern}: {known.why}"
            yield from (
                f"  {format_path(change.path)}  {describe_change(change)}" for change in known.changes
            )
        else:
            yield f"FIXED {known.pattern}: remove it from known-failures"
    for why in record.update.refused if record.update else ():
        yield f"Not written: {why}"
    for tenant in record.kept_tenants:
        yield f"Kept tenant: {tenant}"
    if "pinned" in record.remarks.values():
        yield PINNED_ADVICE
    if commands and not record.update:
        yield from _accept_hint(record, commands)


def repeat_groups(record: CaseRecord) -> list[tuple[str, list[RepeatedField]]]:
    attempts = len(record.outputs)
    if record.verdict is CaseVerdict.NO_GOLDEN:
        groups = {f"DIFFERS BETWEEN THE {attempts} ATTEMPTS": list(record.repeats)}
    else:
        groups = {
            f"SOMETIMES WRONG in {attempts} attempts": [f for f in record.repeats if not f.always_wrong],
            f"ALWAYS WRONG in {attempts} attempts": [f for f in record.repeats if f.always_wrong],
        }
    return [(heading, fields) for heading, fields in groups.items() if fields]


def _accept_hint(record: CaseRecord, commands: Commands) -> Iterator[str]:
    if record.verdict is CaseVerdict.NO_GOLDEN and not (record.repeats or record.overridden):
        yield f"Or, with no pipeline call: {commands.for_case('accept', record.id)}"
    elif any(map(record.can_accept, record.material)):
        rest = "" if all(map(record.can_accept, record.material)) else "the rest "
        yield f"Accept {rest}with: {commands.for_case('accept', record.id)}"
