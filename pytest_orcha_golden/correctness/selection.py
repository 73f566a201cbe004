"""Which changes an `accept` command names."""

from collections.abc import Iterable, Sequence

from pytest_orcha_golden.diff import Change, Pattern, Reason, format_path
from pytest_orcha_golden.errors import InputError
from pytest_orcha_golden.runs.record import CaseRecord


class Selection:
    """A field selects all that is under it. With a reason, it selects changes at that very field."""

    def __init__(self, fields: Sequence[str], reasons: Sequence[str], changes: Sequence[str]) -> None:
        self._patterns = [Pattern.parse(field) for field in fields]
        self._reasons = set(reasons)
        self._changes = set(changes)
        self.is_everything = not (fields or reasons or changes)

    def __call__(self, change: Change) -> bool:
        if self._reasons and change.reason not in self._reasons:
            return False
        if not (self._patterns or self._changes):
            return True
        return name_of(change) in self._changes or any(self._selects(p, change) for p in self._patterns)

    def require_matches(self, records: Iterable[CaseRecord]) -> None:
        """A mistyped field must not pass for one that has nothing to accept."""
        patterns, names = list(self._patterns), set(self._changes)
        for record in records:
            names -= set(map(name_of, record.material)) if names else set()
            patterns = [
                pattern
                for pattern in patterns
                if not any(self._selects(pattern, change) for change in record.material)
                and not any(pattern.find(value) for value in (record.golden, *record.outputs))
            ]
        if patterns:
            raise InputError(
                f"--field {patterns[0].text} selects nothing in any golden or output. See: orcha-golden show"
            )
        if names:
            raise InputError(
                f"--change {min(names)} is not pending. See what is with: orcha-golden show CASE"
            )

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


def name_of(change: Change) -> str:
    return f"{format_path(change.path)}={change.reason}"
