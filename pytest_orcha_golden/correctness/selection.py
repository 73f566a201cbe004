"""Which changes an `accept` command names."""

from collections import defaultdict
from collections.abc import Sequence

from pytest_orcha_golden.diff import Change, Pattern, Reason, format_path, generalize
from pytest_orcha_golden.errors import InputError
from pytest_orcha_golden.runs.inputs import content_hash
from pytest_orcha_golden.runs.record import CaseRecord


class Selection:
    """A field selects all that is under it. With a reason, it selects changes at that very field."""

    def __init__(self, fields: Sequence[str], reasons: Sequence[str], changes: Sequence[str]) -> None:
        self._patterns = [Pattern.parse(field) for field in fields]
        self._reasons = set(reasons)
        self._changes = set(changes)
        self._resolved: set[str] = set()
        self.is_everything = not (fields or reasons or changes)

    def __call__(self, change: Change) -> bool:
        if self._reasons and change.reason not in self._reasons:
            return False
        if not (self._patterns or self._changes):
            return True
        return (bool(self._resolved) and name_of(change) in self._resolved) or any(
            self._selects(p, change) for p in self._patterns
        )

    def resolve(self, records: Sequence[CaseRecord]) -> None:
        """Find the changes that are named. A mistyped field must not pass for one with nothing to accept."""
        for pattern in self._patterns:
            if not any(self._is_known(pattern, record) for record in records):
                raise InputError(
                    f"--field {pattern.text} selects nothing in any golden or output. See: orcha-golden show"
                )
        pending = (
            [name_of(change) for record in records for change in record.material] if self._changes else []
        )
        by_place, by_content = defaultdict(set), defaultdict(set)
        for name in pending:
            place, _, content = name.rpartition("@")
            by_place[place].add(name)
            by_content[content].add(name)
        for name in sorted(self._changes):
            # An earlier accept may have moved the line, and then its content finds it.
            alike = by_content[name.rpartition("@")[2]]
            found = {name} & alike or by_place[name] or (alike if len(alike) == 1 else set())
            if not found:
                raise InputError(f"--change {name} is not pending. See what is with: orcha-golden show CASE")
            self._resolved |= found

    def _is_known(self, pattern: Pattern, record: CaseRecord) -> bool:
        is_changed = any(self._selects(pattern, change) for change in record.material)
        return is_changed or any(pattern.find(value) for value in (record.golden, *record.outputs))

    def _selects(self, pattern: Pattern, change: Change) -> bool:
        if not self._reasons:
            return pattern.selects_change(change)
        ends_here = pattern.is_open_ended or not change.path or not pattern.selects(change.path[:-1])
        named = (
            pattern.selects(change.path)
            if change.reason is Reason.EXTRA_ITEM
            else pattern.selects_change(change)
        )
        return ends_here and named


def identity_of(change: Change) -> str:
    """The same for the same change, whatever index its line has by now."""
    return content_hash(
        [generalize(change.path), change.reason, change.label, change.expected, change.actual]
    )


def name_of(change: Change) -> str:
    return f"{format_path(change.path)}={change.reason}@{identity_of(change)[:8]}"
