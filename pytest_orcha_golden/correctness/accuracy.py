"""How many of the compared fields are right, wrong, missing or extra."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec import Struct

from pytest_orcha_golden.diff import Change, FieldPath, Reason, Rules, compared_fields, generalize
from pytest_orcha_golden.diff.places import golden_paths, nested, starts_with
from pytest_orcha_golden.runs.record import CaseRecord, CaseVerdict

_ABSENT = (Reason.MISSING_VALUE, Reason.MISSING_ITEM, Reason.MERGED_ITEMS, Reason.SPLIT_ITEM)
_ADDED = (Reason.EXTRA_VALUE, Reason.EXTRA_ITEM, Reason.MERGED_ITEMS, Reason.SPLIT_ITEM)


class Tally(Struct):
    right: int = 0
    wrong: int = 0
    missing: int = 0
    extra: int = 0

    @classmethod
    def total(cls, tallies: Iterable["Tally"]) -> "Tally":
        total = cls()
        for tally in tallies:
            total.right += tally.right
            total.wrong += tally.wrong
            total.missing += tally.missing
            total.extra += tally.extra
        return total

    @property
    def mistakes(self) -> int:
        return self.wrong + self.missing + self.extra

    @property
    def accuracy(self) -> float | None:
        return self._share(self.mistakes)

    @property
    def precision(self) -> float | None:
        return self._share(self.wrong + self.extra)

    @property
    def recall(self) -> float | None:
        return self._share(self.wrong + self.missing)

    def _share(self, against: int) -> float | None:
        return self.right / (self.right + against) if self.right + against else None


def is_scored(record: CaseRecord) -> bool:
    """An error is not a wrong answer, and without a golden nothing is right or wrong."""
    return not record.group and record.verdict not in (CaseVerdict.ERROR, CaseVerdict.NO_GOLDEN)


def wrong_changes(record: CaseRecord) -> list[Change]:
    """A known failure is still a wrong value."""
    known = {(c.path, c.reason): c for failure in record.known_failures for c in failure.changes}
    return [*record.material, *known.values()]


def field_accuracy(records: Iterable[CaseRecord]) -> dict[str, Tally]:
    """By field, with indexes as `[*]`."""
    tallies: dict[FieldPath, Tally] = defaultdict(Tally)
    rule_sets: dict[str, Rules] = {}
    for record in filter(is_scored, records):
        if (key := repr(record.rules)) not in rule_sets:
            rule_sets[key] = Rules.from_mapping(record.rules or {})
        for path, state in _states(record, rule_sets[key]):
            tally = tallies[tuple([0 if type(step) is int else step for step in path])]
            setattr(tally, state, getattr(tally, state) + 1)
    return {generalize(path): tally for path, tally in tallies.items()}


def _states(record: CaseRecord, rules: Rules) -> Iterator[tuple[FieldPath, str]]:
    touched: dict[FieldPath, str] = {}
    for change in wrong_changes(record):
        if change.reason is Reason.ORDER_CHANGED:
            yield change.path, "wrong"
            continue
        if change.reason is not Reason.EXTRA_VALUE:
            touched |= dict.fromkeys(golden_paths(change), "missing" if change.reason in _ABSENT else "wrong")
        if change.reason in _ADDED:
            place = change.path[:-1] if change.reason is Reason.SPLIT_ITEM else change.path
            first = tuple(0 if isinstance(step, int) else step for step in place)
            added = [p for p in compared_fields(nested(first, change.actual), rules) if starts_with(p, first)]
            yield from ((path, "extra") for path in added or [change.path])
    unseen = dict(touched)
    for path in compared_fields(record.golden, rules):
        holder = (
            next((path[:n] for n in range(len(path) + 1) if path[:n] in touched), None) if touched else None
        )
        yield path, "right" if holder is None else touched[holder]
        unseen.pop(holder, None)  # type: ignore[arg-type]
    # A change to a value that is empty in the golden is a mistake all the same.
    yield from unseen.items()
