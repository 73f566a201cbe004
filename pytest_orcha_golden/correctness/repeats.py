"""Several attempts at one case: which of them made which change."""

from collections.abc import Sequence

from msgspec import Struct

from pytest_orcha_golden.diff import Change, FieldPath, Reason, Rules
from pytest_orcha_golden.diff.places import equivalent, golden_paths
from pytest_orcha_golden.runs.record import RepeatedField, Variant


class Occurrence(Struct):
    """One change, as the first attempt to make it made it, and all the attempts that did."""

    change: Change
    attempts: set[int]


def occurrences(attempts: Sequence[Sequence[Change]], rules: Rules | None) -> list[Occurrence]:
    """Without `rules`, changes of one path and reason are the same change whatever their values."""
    by_place: dict[tuple[FieldPath, Reason], list[Occurrence]] = {}
    found = []
    for attempt, changes in enumerate(attempts):
        for change in changes:
            candidates = by_place.setdefault((_place(change), change.reason), [])
            # Trying the same label first spares most comparisons when many extra lines share a list.
            likely_first = (
                sorted(candidates, key=lambda seen: seen.change.label != change.label) if attempt else ()
            )
            for seen in likely_first:
                if attempt not in seen.attempts and (rules is None or _same(seen.change, change, rules)):
                    seen.attempts.add(attempt)
                    break
            else:
                candidates.append(Occurrence(change, {attempt}))
                found.append(candidates[-1])
    return found


def repeated_fields(found: Sequence[Occurrence], attempts: int) -> tuple[RepeatedField, ...]:
    by_field: dict[object, list[Occurrence]] = {}
    wrong_at: dict[FieldPath, set[int]] = {}
    for occurrence in found:
        change = occurrence.change
        by_field.setdefault(id(change) if change.reason is Reason.EXTRA_ITEM else change.path, []).append(
            occurrence
        )
        for path in golden_paths(change) if change.reason is not Reason.ORDER_CHANGED else ():
            wrong_at.setdefault(path, set()).update(occurrence.attempts)
    fields = []
    for group in by_field.values():
        first = group[0].change
        variants = [Variant(value=o.change.actual, count=len(o.attempts), wrong=True) for o in group]
        wrong = set().union(*(occurrence.attempts for occurrence in group))
        # An attempt that lost the field's whole line did not get the field right either.
        if first.reason is not Reason.EXTRA_ITEM:
            lost = (
                set().union(*(wrong_at.get(first.path[:n], ()) for n in range(len(first.path) + 1))) - wrong
            )
            variants += [Variant(value=None, count=len(lost), wrong=True)] if lost else []
            wrong |= lost
        if len(wrong) < attempts:
            variants.insert(0, Variant(value=first.expected, count=attempts - len(wrong), wrong=False))
        variants.sort(key=lambda variant: -variant.count)
        fields.append(RepeatedField(path=first.path, variants=tuple(variants), label=first.label))
    return tuple(fields)


def _place(change: Change) -> FieldPath:
    """An extra item's index is its place in one output, which says nothing about the next."""
    is_extra = change.reason is Reason.EXTRA_ITEM and isinstance(change.path[-1], int)
    return change.path[:-1] if is_extra else change.path


def _same(first: Change, second: Change, rules: Rules) -> bool:
    # The parts of a split item are a list of items, not one.
    path = first.path[:-1] if first.reason is Reason.SPLIT_ITEM else first.path
    return first.golden_items == second.golden_items and equivalent(path, first.actual, second.actual, rules)
