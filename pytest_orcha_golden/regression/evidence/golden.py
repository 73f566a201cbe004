"""Evidence from the golden of a case with the same file content."""

from collections import Counter
from collections.abc import Iterator

from pytest_orcha_golden.diff import Change, FieldPath, Json, Reason, compare, format_value, value_at
from pytest_orcha_golden.regression.evidence.sides import Dispute, Side
from pytest_orcha_golden.regression.verdicts import Direction, Evidence, Source
from pytest_orcha_golden.suite.alternatives import is_alternative
from pytest_orcha_golden.suite.model import Case


class _Standing:
    """Where one side differs from the golden. Paths are the side's own, unless they are called golden."""

    def __init__(self, case: Case, golden: Json, data: Json) -> None:
        self._diff = compare(golden, data, case.rules)
        self._partners: dict[FieldPath, dict[int | None, int | None]] = {}
        self._wrong: dict[FieldPath, Change] = {}
        self._above_wrong: set[FieldPath] = set()
        self.alternatives: set[FieldPath] = set()
        self.disordered: set[FieldPath | None] = set()
        self.missing: Counter[str] = Counter()
        self.incomplete_lists: set[FieldPath] = set()
        for change in self._diff.material:
            if change.reason is Reason.ORDER_CHANGED:
                self.disordered.add(change.output_path)
            elif change.output_path is None:
                # By content, as it is chance which of two equal lines counts as the missing one.
                self.missing[format_value(change.expected)] += 1
                self.incomplete_lists.add(change.path[:-1])
            elif is_alternative(case, self._diff, change):
                self.alternatives.add(change.output_path)
            else:
                for path in Dispute.of(change, golden, data).new.paths:
                    self._wrong[path] = change
                    self._above_wrong.update(path[:length] for length in range(len(path)))

    def fault_at(self, path: FieldPath) -> Change | None:
        """The difference that is this field, or holds it."""
        return next(filter(None, (self._wrong.get(path[:length]) for length in range(len(path) + 1))), None)

    def agrees(self, side: Side) -> bool:
        return not any(
            self.fault_at(path)
            or path in self._above_wrong
            or self.golden_path(path) in self.incomplete_lists
            for path in side.paths
        )

    def golden_path(self, path: FieldPath) -> FieldPath | None:
        found: FieldPath = ()
        for step in path:
            if isinstance(step, int):
                if found not in self._partners:
                    self._partners[found] = {own: golden for golden, own in self._diff.alignment(found)}
                if (index := self._partners[found].get(step)) is None:
                    return None
                step = index
            found = (*found, step)
        return found


class Golden:
    """A known failure is judged like any field: it says that the golden is right and the pipeline is not."""

    def __init__(self, case: Case, golden: Json, old: Json, new: Json) -> None:
        self._name = f"case {case.id}"
        self._golden = golden
        self._standing = {"old": _Standing(case, golden, old), "new": _Standing(case, golden, new)}

    def evidence(self, dispute: Dispute) -> Iterator[Evidence]:
        if dispute.change.reason is Reason.MISSING_ITEM:
            yield from self._item(dispute.old, dispute.new)
        elif dispute.change.reason is Reason.EXTRA_ITEM:
            yield from self._item(dispute.new, dispute.old)
        else:
            yield from self._value(dispute)

    def _value(self, dispute: Dispute) -> Iterator[Evidence]:
        sides = dispute.old, dispute.new
        if dispute.change.reason is Reason.ORDER_CHANGED:
            right = [side for side in sides if side.paths[0] not in self._standing[side.name].disordered]
        else:
            right = [side for side in sides if self._standing[side.name].agrees(side)]
        if len(right) == 1:
            yield self._says(right[0].if_right, f"agrees with the {right[0].name} value")
        elif right:
            if any(side.paths[0] in self._standing[side.name].alternatives for side in sides):
                yield self._says(Direction.UNKNOWN, "allows both values as alternatives")
        # A golden that is older than the field knows nothing about it.
        elif not all(self._is_beyond_golden(side) for side in sides):
            yield self._says(Direction.UNKNOWN, "agrees with neither value")

    def _is_beyond_golden(self, side: Side) -> bool:
        fault = self._standing[side.name].fault_at(side.paths[0])
        return fault is not None and fault.reason is Reason.EXTRA_VALUE

    def _item(self, holder: Side, other: Side) -> Iterator[Evidence]:
        """An item that only one side has."""
        holding, lacking = self._standing[holder.name], self._standing[other.name]
        path = holder.paths[0]
        if fault := holding.fault_at(path):
            if fault.reason is not Reason.EXTRA_ITEM or fault.output_path != path:
                return
            if holding.golden_path(path[:-1]) in lacking.incomplete_lists:
                yield self._says(
                    Direction.UNKNOWN, f"has no such item, but has one that the {other.name} side lacks"
                )
            else:
                yield self._says(other.if_right, "has no such item")
        elif (golden_path := holding.golden_path(path)) is not None:
            item = format_value(value_at(self._golden, golden_path))
            if lacking.missing[item] <= holding.missing[item]:
                return
            # Losing a flawed line is worse, but gaining one must not pass as an improvement.
            if holder.if_right is Direction.WORSE or holding.agrees(holder):
                yield self._says(holder.if_right, "has this item")
            else:
                yield self._says(Direction.UNKNOWN, "has this item, with other values")

    def _says(self, direction: Direction, detail: str) -> Evidence:
        return Evidence(Source.GOLDEN, direction, f"{self._name} {detail}")
