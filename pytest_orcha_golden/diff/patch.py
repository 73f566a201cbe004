"""Writing some of a diff's changes into a copy of the golden."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pytest_orcha_golden.diff.arrange import Arrangement
from pytest_orcha_golden.diff.change import ITEM_REASONS, Change, FieldPath, Json, Reason
from pytest_orcha_golden.diff.classes import Field
from pytest_orcha_golden.diff.paths import spelling
from pytest_orcha_golden.diff.result import Diff, compare
from pytest_orcha_golden.diff.rules import RulesLike


class Patched(NamedTuple):
    value: Json
    applied: tuple[Change, ...]
    refused: tuple[Change, ...]


def apply_changes(
    expected: object,
    actual: object,
    changes: Iterable[Change],
    rules: RulesLike = None,
    anchors: Sequence[FieldPath] = (),
) -> Patched:
    """Accept some of `compare(expected, actual, rules).material`, and leave all else as it is.

    The list items on the paths in `anchors` keep their index. A change that would move or remove one is
    refused, as is a change that the diff does not have.
    """
    changes = list(changes)
    diff = compare(expected, actual, rules)
    wanted = {(change.path, change.reason) for change in changes}
    patch = _Patch(
        diff, [change for change in diff.material if (change.path, change.reason) in wanted], anchors
    )
    value = patch.build(*diff.locate(()), ())
    return Patched(
        value,
        tuple(change for change in changes if (change.path, change.reason) in patch.applied),
        tuple(change for change in changes if (change.path, change.reason) not in patch.applied),
    )


class _Patch:
    def __init__(self, diff: Diff, changes: list[Change], anchors: Sequence[FieldPath]) -> None:
        self._diff = diff
        self.applied: set[tuple[FieldPath, Reason]] = set()
        self._anchored: dict[FieldPath, set[int]] = defaultdict(set)
        for anchor in anchors:
            for length, step in enumerate(anchor):
                if isinstance(step, int):
                    self._anchored[anchor[:length]].add(step)
        holds_anchor = {path[:length] for path in self._anchored for length in range(len(path) + 1)}

        self._replaced: set[FieldPath] = set()
        self._of_list: dict[FieldPath, list[Change]] = defaultdict(list)
        for change in changes:
            if change.reason in ITEM_REASONS:
                self._of_list[change.path[:-1]].append(change)
            elif change.reason is Reason.ORDER_CHANGED:
                self._of_list[change.path].append(change)
            elif change.path not in holds_anchor or not isinstance(change.expected, dict | list):
                self._replaced.add(change.path)
                self.applied.add((change.path, change.reason))
        self._touched = {
            path[:length] for path in (*self._replaced, *self._of_list) for length in range(len(path) + 1)
        }

    def build(self, a: Json, b: Json, field: Field, path: FieldPath) -> Json:
        if path not in self._touched:
            return a
        if path in self._replaced:
            return b
        return (
            self._map(a, b, field.for_maps(a, b), path)
            if isinstance(a, dict)
            else self._list(a, b, field, path)
        )

    def _map(self, a: Json, b: Json, field: Field, path: FieldPath) -> Json:
        keys = a | b
        taken = {key for key in keys if (*path, key) in self._replaced}
        changed = {spelling(key) for key in keys if (*path, key) in self._touched}
        # A new number brings its name and confidence. And a map that loses its deciding key is
        # compared in full from then on, so what was left out has to come along too.
        if changed.intersection(field.kept[:1]) and (field.is_assignment or field.for_maps(b) is not field):
            others = ((key, field.children[key]) for key in keys if spelling(key) not in changed)
            taken |= {key for key, child in others if child.ignored or child.is_confidence}

        followers, previous = defaultdict(list), None
        for key in b:
            if key in a:
                previous = key
            elif key in taken:
                followers[previous].append(key)
        result = {key: b[key] for key in followers[None]}
        for key, value in a.items():
            if key not in taken:
                result[key] = self.build(value, b.get(key), field.children[key], (*path, key))
            elif key in b:
                result[key] = b[key]
            result.update((follower, b[follower]) for follower in followers.get(key, ()))
        return result

    def _list(self, a: Json, b: Json, field: Field, path: FieldPath) -> Json:
        partners = self._diff.align(a, b, field).partners
        arrangement = Arrangement(len(a), partners, field.unordered, self._anchored.get(path, ()))
        slots, accepted = arrangement.accept(self._of_list.get(path, []))
        self.applied.update((change.path, change.reason) for change in accepted)
        items = []
        for index, other in slots:
            if index is None or other is None:
                items.append(b[other] if index is None else a[index])
            else:
                items.append(self.build(a[index], b[other], field.item_at(index), (*path, index)))
        return items
