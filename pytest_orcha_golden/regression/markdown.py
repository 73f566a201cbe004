"""One document's report."""

from collections import Counter
from collections.abc import Iterator

from pytest_orcha_golden.diff import Json, Reason, format_path, format_value
from pytest_orcha_golden.markup.markdown import block, code, table, text
from pytest_orcha_golden.markup.terminal import plural, shorten
from pytest_orcha_golden.regression.verdicts import (
    Direction,
    DocumentResult,
    Inspection,
    JudgedChange,
    Source,
    Verdict,
)

_LONGEST_VALUE = 1000


def render(result: DocumentResult) -> str:
    return "\n\n".join(_sections(result)) + "\n"


def _sections(result: DocumentResult) -> Iterator[str]:
    yield f"# Regression report: {text(result.filename or result.id)}"
    facts = {
        "Verdict": f"**{result.verdict}**",
        "Document": code(result.id),
        "Baseline commit": code(result.baseline_commit) if result.baseline_commit else "unknown",
        "New commit": code(result.new_commit) if result.new_commit else "unknown",
    }
    if result.file:
        facts["Saved file"] = f"[{text(result.file.name)}]({result.file.name})"
    yield "\n".join(f"- {name}: {value}" for name, value in facts.items())
    if result.error:
        yield block(result.error)
    elif result.verdict is Verdict.IDENTICAL:
        yield "No material change."
    else:
        counts = Counter(judged.direction for judged in result.changes)
        yield "## Changes"
        yield f"{', '.join(f'{counts[it]:,} {it}' for it in Direction if counts[it])}."
        yield from (f"Note: {text(note)}" for note in result.notes)
        yield table(("Field", "Old", "New", "Direction", "Evidence"), [_row(it) for it in result.changes])
    if result.inspection:
        yield from _inspection(result, result.inspection)


def _row(judged: JudgedChange) -> tuple[str, ...]:
    change = judged.change
    field = [_field(judged)]
    if change.reason is not Reason.VALUE_MISMATCH:
        field.append(change.reason)
    if change.note:
        field.append(text(change.note))
    evidence = [f"{it.heading}: {text(shorten(it.detail, _LONGEST_VALUE))}" for it in judged.evidence]
    return (
        "<br>".join(field),
        _value(change.expected),
        _value(change.actual),
        judged.direction,
        "<br>".join(evidence) or "none",
    )


def _field(judged: JudgedChange) -> str:
    label = judged.change.label
    return code(format_path(judged.change.path)) + (f" ({text(shorten(label, 80))})" if label else "")


def _value(value: Json) -> str:
    return "none" if value is None else code(shorten(format_value(value), _LONGEST_VALUE))


def _inspection(result: DocumentResult, inspection: Inspection) -> Iterator[str]:
    yield "## Visual inspection"
    if inspection.error:
        yield f"The inspection by {code(inspection.model)} gave no answer, so the verdict stays Unclear."
        yield block(inspection.error)
        return
    yield (
        f"The evidence left this document Unclear. {code(inspection.model)} was shown "
        f"{inspection.pages_sent} of {plural(inspection.pages, 'page')} and both values of each field, "
        "and was not told which is new."
    )
    rows = [
        (_field(judged), text(it.detail), it.direction)
        for judged in result.changes
        for it in judged.evidence
        if it.source is Source.INSPECTION
    ]
    yield table(("Field", "Reading", "Direction"), rows)
