"""What a case's pins, known failures and alternatives do to a diff."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from pytest_orcha_golden.diff import Change, Diff, FieldPath, Json, Pattern, Reason, assignment_of
from pytest_orcha_golden.diff.places import (
    assignment_numbered_at,
    golden_paths,
    starts_with,
)
from pytest_orcha_golden.errors import InputError
from pytest_orcha_golden.runs.record import KnownFailure
from pytest_orcha_golden.suite.alternatives import covers, is_alternative
from pytest_orcha_golden.suite.model import Case


class Sorted(Struct, frozen=True):
    material: tuple[Change, ...]
    trivial: tuple[Change, ...]
    known_failures: tuple[KnownFailure, ...] = ()


def require_selections(case: Case, values: Sequence[Json]) -> None:
    """A mistyped pin would protect nothing, so a pattern must select something in the golden or the output."""
    may_be_absent = [("alternatives", p) for p, allowed in case.expectations.alternatives if None in allowed]
    idle = [
        f"{key}: {pattern.text}"
        for key, pattern in case.expectations.patterns()
        if (key, pattern) not in may_be_absent and not any(pattern.find(value) for value in values)
    ]
    if idle:
        raise InputError(
            f"This selects nothing in the golden or the output: {'; '.join(idle)}. "
            f"Correct or remove it in the manifest (the case starts in line {case.line}). "
            "If the field is rightly absent, a known failure on it is fixed; to go on naming it, give it "
            "the value null in the golden."
        )


def sort_changes(case: Case, diff: Diff) -> Sorted:
    """Move what is an allowed alternative to the trivial changes, and set known failures apart."""
    expectations = case.expectations
    if not (expectations.alternatives or expectations.known_failures):
        return Sorted(tuple(diff.material), tuple(diff.trivial))
    allowed, material = _split(diff.material, [is_alternative(case, diff, c) for c in diff.material])
    trivial = (*diff.trivial, *(replace(change, reason=Reason.ALTERNATIVE) for change in allowed))
    known, excused = [], set()
    for pattern, why in expectations.known_failures:
        changes, others = _split(material, [covers(pattern, change) for change in material])
        excused |= set(map(id, changes))
        # A field whose whole line is gone is not fixed, though that change counts as a failure of its own.
        if changes or not any(pattern.may_select_under(path) for c in others for path in golden_paths(c)):
            known.append(KnownFailure(pattern=pattern.text, why=why, changes=changes))
    return Sorted(tuple(change for change in material if id(change) not in excused), trivial, tuple(known))


class Protection:
    """The fields of one golden that no update writes."""

    def __init__(self, case: Case, golden: Json, material: Sequence[Change]) -> None:
        self._patterns = case.expectations.patterns()
        self._keys: dict[FieldPath, str] = {}
        self._holders: dict[FieldPath, str] = {}
        for key, pattern in reversed(self._patterns):
            for path in pattern.find(golden):
                self._keys[assignment_numbered_at(path) or path] = key
                self._holders.update((path[:length], key) for length in range(len(path)))
        losses = (Reason.MISSING_ITEM, Reason.MERGED_ITEMS, Reason.SPLIT_ITEM)
        self._lists_with_kept_lines = {c.path[:-1] for c in material if c.reason in losses and self.of(c)}

    def of(self, change: Change) -> str | None:
        """The manifest key that keeps this change from being written, if any does."""
        if not self._patterns:
            return None
        for path in golden_paths(change) or [change.path[:-1]]:
            for length in range(len(path) + 1):
                if path[:length] in self._keys:
                    return self._keys[path[:length]]
            if path in self._holders and change.reason not in (Reason.EXTRA_ITEM, Reason.ORDER_CHANGED):
                return self._holders[path]
        # A new number would bring the rest of its assignment along.
        if (assignment := assignment_numbered_at(change.path)) and assignment in self._holders:
            return self._holders[assignment]
        for key, pattern in self._patterns:
            if pattern.selects_change(change) or _brings_selected_field(pattern, change):
                return key
            # It may be the kept line, misread. Once written, the same pattern would lock it in.
            is_suspect = (
                change.reason is Reason.EXTRA_ITEM and change.path[:-1] in self._lists_with_kept_lines
            )
            if is_suspect and not pattern.has_index and pattern.may_select_under(change.path):
                return key
        return None


def _brings_selected_field(pattern: Pattern, change: Change) -> bool:
    """Whether a value that the golden lacks holds a field that the pattern selects."""
    if not pattern.may_select_under(change.path):
        return False
    if change.reason not in (Reason.EXTRA_VALUE, Reason.TYPE_MISMATCH):
        return False
    value = change.actual
    for step in reversed(change.path):
        value = [None] * step + [value] if isinstance(step, int) else {step: value}
    return any(starts_with(path, change.path) for path in pattern.find(value))


def _split(changes: Sequence[Change], chosen: list[bool]) -> tuple[tuple[Change, ...], tuple[Change, ...]]:
    """The chosen changes and the rest. The confidence of another account goes with that account's number."""
    reassigned = {
        assignment_numbered_at(change.path) for change, flag in zip(changes, chosen, strict=True) if flag
    } - {None}
    sides: tuple[list[Change], list[Change]] = ([], [])
    for change, flag in zip(changes, chosen, strict=True):
        follows = change.reason is Reason.CONFIDENCE_SHIFT and assignment_of(change.path) in reassigned
        sides[0 if flag or follows else 1].append(change)
    return tuple(sides[0]), tuple(sides[1])
