"""Which items a list has, and in what order, once some of its changes are accepted."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from pytest_orcha_golden.diff.change import Change, Reason


class Slot(NamedTuple):
    """An item of the new list: its index in the golden, in the output, or in both."""

    golden: int | None
    output: int | None


class Arrangement:
    """`anchors` are the golden items that must keep their index."""

    def __init__(self, size: int, partners: dict[int, int], unordered: bool, anchors: Iterable[int]) -> None:
        self._slots = [Slot(index, partners.get(index)) for index in range(size)]
        self._partners = partners
        self._unordered = unordered
        self._anchors = sorted({index for index in anchors if 0 <= index < size})

    def accept(self, changes: list[Change]) -> tuple[list[Slot], list[Change]]:
        """The new list, and those of the changes that went into it."""
        anchors = set(self._anchors)
        changes = [change for change in changes if anchors.isdisjoint(_dropped(change))]
        if self._unordered:
            changes = self._long_enough(changes)
            return self._around_anchors(self._arrange(changes)), changes
        if not self._holds(changes):
            accepted: list[Change] = []
            for group in self._by_stretch(changes):
                if self._holds(accepted + group):
                    accepted += group
            changes = accepted
        return self._arrange(changes), changes

    def _arrange(self, changes: list[Change]) -> list[Slot]:
        dropped = {index for change in changes for index in _dropped(change)}
        # Where order is free, a merged or split line stays where it was.
        in_place = {
            change.golden_items[0]: change.output_items
            for change in changes
            if change.golden_items and self._unordered
        }
        slots = []
        for index, slot in enumerate(self._slots):
            slots += [Slot(None, other) for other in in_place.get(index, ())] if index in dropped else [slot]
        if any(change.reason is Reason.ORDER_CHANGED for change in changes):
            paired = iter(
                sorted((slot for slot in slots if slot.output is not None), key=lambda it: it.output or 0)
            )
            slots = [slot if slot.output is None else next(paired) for slot in slots]

        # A new item follows the one that it follows in the output.
        present = sorted(slot.output for slot in slots if slot.output is not None)
        followers = defaultdict(list)
        for index in sorted({index for change in changes for index in _added(change)}.difference(present)):
            place = bisect_left(present, index)
            followers[present[place - 1] if place else -1].append(Slot(None, index))
        arranged = followers[-1]
        for slot in slots:
            arranged += [slot, *(() if slot.output is None else followers.get(slot.output, ()))]
        return arranged

    def _holds(self, changes: list[Change]) -> bool:
        slots = self._arrange(changes) if self._anchors else []
        return all(index < len(slots) and slots[index].golden == index for index in self._anchors)

    def _by_stretch(self, changes: list[Change]) -> list[list[Change]]:
        """The changes between one anchor and the next belong together: an insert can make up for a loss."""
        outputs = sorted(self._partners[index] for index in self._anchors if index in self._partners)
        stretches = defaultdict(list)
        for change in changes:
            if dropped := _dropped(change):
                stretches[bisect_left(self._anchors, dropped[0])].append(change)
            elif added := _added(change):
                stretches[bisect_left(outputs, added[0])].append(change)
            else:
                stretches[-1].append(change)
        return list(stretches.values())

    def _long_enough(self, changes: list[Change]) -> list[Change]:
        """Give up as few removals as leave the list long enough to reach its last anchor."""
        if not self._anchors:
            return changes
        spare = len(self._slots) + sum(map(_growth, changes)) - self._anchors[-1] - 1
        refused = set()
        for change in sorted((change for change in changes if _growth(change) < 0), key=_dropped):
            if spare < 0:
                spare -= _growth(change)
                refused.add(id(change))
        return [change for change in changes if id(change) not in refused]

    def _around_anchors(self, slots: list[Slot]) -> list[Slot]:
        anchors = set(self._anchors)
        others = (slot for slot in slots if slot.golden not in anchors)
        return [self._slots[index] if index in anchors else next(others) for index in range(len(slots))]


def _dropped(change: Change) -> tuple[int, ...]:
    return (int(change.path[-1]),) if change.reason is Reason.MISSING_ITEM else change.golden_items


def _added(change: Change) -> tuple[int, ...]:
    return (int(change.path[-1]),) if change.reason is Reason.EXTRA_ITEM else change.output_items


def _growth(change: Change) -> int:
    return len(_added(change)) - len(_dropped(change))
