"""Changes as text for a terminal."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from os.path import commonprefix
from typing import TypeAlias

from pytest_orcha_golden.diff.change import Change, FieldPath, Json, Reason
from pytest_orcha_golden.diff.jsontext import format_value
from pytest_orcha_golden.diff.paths import format_path, generalize, visible

_Causes: TypeAlias = dict[tuple[str, str], list[Change]]

_SHORT_LIST = 12
_FEW_REPEATS = 3
_LONGEST_LABEL = 60
_LONGEST_LINE = 200
_CONTEXT = 20
# Both values say it all for these. Other reasons are named beside the path.
_EVIDENT = (Reason.VALUE_MISMATCH,)

# By reason too, as a missing item and an extra one can share a path.
Remarks = Mapping[tuple[FieldPath, Reason], str]


def format_changes(
    material: Sequence[Change], trivial: Sequence[Change], remarks: Remarks | None = None
) -> str:
    """Every material change, and the trivial ones in full or by cause. A remark prints beside its path."""
    lines = []
    if material:
        lines += [f"MATERIAL ({len(material)})", *_material(material, remarks or {})]
    if trivial:
        lines += [f"TRIVIAL ({len(trivial)})", *_trivial(trivial, remarks or {})]
    return "\n".join(lines)


def _material(changes: Sequence[Change], remarks: Remarks) -> Iterator[str]:
    """In a long list the rare causes come first, since they are the easiest to miss."""
    causes = _by_cause(changes) if len(changes) > _SHORT_LIST else {}
    repeated = {cause: group for cause, group in causes.items() if len(group) > _FEW_REPEATS}
    repeated = dict(sorted(repeated.items(), key=lambda entry: len(entry[1])))
    in_bulk = {id(change) for group in repeated.values() for change in group}
    for change in changes:
        if id(change) not in in_bulk:
            yield from _in_full(change, remarks)
    if len(repeated) > 1:
        yield "  Repeated causes, each listed below:"
        yield from (f"    {len(group):>5} × {field}  {reason}" for (field, reason), group in repeated.items())
    for (field, reason), group in repeated.items():
        yield f"  {field}  {reason} × {len(group)}"
        yield from _in_bulk(group, remarks)


def _in_full(change: Change, remarks: Remarks) -> Iterator[str]:
    reason = "" if change.reason in _EVIDENT else f"   {change.reason}"
    yield f"  {format_path(change.path)}{_label(change)}{reason}{_remark(change, remarks)}"
    expected, actual = _sides(change)
    if change.reason is Reason.MERGED_ITEMS:
        expected = "\n              ".join(map(format_value, change.expected))
    elif change.reason is Reason.SPLIT_ITEM:
        actual = "\n              ".join(map(format_value, change.actual))
    # The items of a reordered list are unchanged, or have changes of their own.
    if change.reason is not Reason.ORDER_CHANGED or len(expected) <= _LONGEST_LINE:
        yield f"    expected: {expected}"
        yield f"    actual:   {actual}"
    if type(change.expected) is type(change.actual) is str:
        yield from _first_difference(change.expected, change.actual)
    if change.note:
        yield f"    note:     {visible(change.note)}"


def _first_difference(expected: str, actual: str) -> Iterator[str]:
    """Deep in a long text, a reader would have to hunt for it."""
    if (place := len(commonprefix([expected, actual]))) >= _LONGEST_LINE:  # noqa: RUF071 (no paths)
        a, b = (format_value(text[place - _CONTEXT : place + _CONTEXT]) for text in (expected, actual))
        yield f"    differs:  from character {place + 1:,} on, around {a} → {b}"


def _in_bulk(changes: list[Change], remarks: Remarks) -> Iterator[str]:
    """A line for each different change, with all the items that have it."""
    alike = defaultdict(list)
    for change in changes:
        alike[_arrow(change) + _remark(change, remarks)].append(change)
    for text, group in alike.items():
        yield f"    {_positions(group)}{_label(group[0]) if len(group) == 1 else ''}  {text}"


def _positions(changes: list[Change]) -> str:
    """The indexes that stand for the `[*]`s, with runs shortened: `[0-3, 7]`, or `[2][0-1] [3][0]`."""
    indexes = [[step for step in change.path if isinstance(step, int)] for change in changes]
    parts = []
    for outer, group in groupby(indexes, key=lambda steps: steps[:-1]):
        numbered = enumerate(index for steps in group for index in steps[-1:])
        runs = [[index for _, index in run] for _, run in groupby(numbered, key=lambda it: it[1] - it[0])]
        inner = ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
        parts.append("".join(f"[{step}]" for step in (*outer, inner)))
    return " ".join(parts)


def _trivial(changes: Sequence[Change], remarks: Remarks) -> Iterator[str]:
    is_short = len(changes) <= _SHORT_LIST
    for first, *others in [[change] for change in changes] if is_short else _by_cause(changes).values():
        if others:
            yield f"  {generalize(first.path)}  {first.reason} × {len(others) + 1}, such as {_arrow(first)}"
        else:
            yield f"  {format_path(first.path)}  {_arrow(first)}  ({first.reason}){_remark(first, remarks)}"


def _by_cause(changes: Sequence[Change]) -> _Causes:
    causes: _Causes = defaultdict(list)
    for change in changes:
        # One wrong number must not hide among a thousand that merely arrived as text.
        is_diagnosed = change.note and change.reason in (Reason.VALUE_MISMATCH, Reason.TYPE_MISMATCH)
        note = f" ({visible(str(change.note))})" if is_diagnosed else ""
        causes[generalize(change.path), change.reason + note].append(change)
    return causes


def _arrow(change: Change) -> str:
    expected, actual = _sides(change)
    if change.reason in (Reason.MISSING_ITEM, Reason.EXTRA_ITEM):
        return expected if change.reason is Reason.MISSING_ITEM else actual
    if change.reason is Reason.ORDER_CHANGED:
        return visible(str(change.note))
    return f"{expected} → {actual}"


def _sides(change: Change) -> tuple[str, str]:
    return (
        _side(change.expected, change.reason in (Reason.EXTRA_ITEM, Reason.EXTRA_VALUE)),
        _side(change.actual, change.reason in (Reason.MISSING_ITEM, Reason.MISSING_VALUE)),
    )


def _side(value: Json, is_absent: bool) -> str:
    return "(none)" if is_absent else format_value(value)


def _label(change: Change) -> str:
    if change.label is None:
        return ""
    label = " ".join(change.label.split())
    return f"   ({visible(label if len(label) <= _LONGEST_LABEL else label[: _LONGEST_LABEL - 1] + '…')})"


def _remark(change: Change, remarks: Remarks) -> str:
    remark = remarks.get((change.path, change.reason))
    return f"   [{visible(remark)}]" if remark else ""
