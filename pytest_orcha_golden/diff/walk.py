"""Walking a golden and an output side by side, and noting each change."""

# ruff: noqa: RUF005
# Paths are built by adding tuples, which is quicker than unpacking them.

from itertools import pairwise, permutations, repeat

from pytest_orcha_golden.diff.align import Alignment, align
from pytest_orcha_golden.diff.change import HARMLESS, Change, FieldPath, Json, Reason
from pytest_orcha_golden.diff.classes import Field
from pytest_orcha_golden.diff.jsontext import format_value
from pytest_orcha_golden.diff.notes import likely_cause
from pytest_orcha_golden.diff.paths import generalize
from pytest_orcha_golden.diff.regroup import Regrouping
from pytest_orcha_golden.diff.scalars import judge_numbers, judge_texts
from pytest_orcha_golden.diff.table import SHORT_LIST
from pytest_orcha_golden.diff.values import identical, is_empty

_NUMBERS = {int, float}
_CONTAINERS = {dict, list}
_IGNORED = Reason.IGNORED_KEY  # looking up a member of an enum is slow
# In a shorter list, putting off the harmless changes would cost more than it saves.
_LONG_LIST = 32
# Noise in the first few items settles the verdict with no need to look at the rest.
_SAMPLE = 4


class Alignments:
    """Aligns each pair of lists once. The lists must outlive this, since they are known by their identity."""

    def __init__(self) -> None:
        self._known: dict[tuple[int, int, Field], Alignment] = {}
        self._agreed: dict[tuple[int, int, Field], bool] = {}

    def of(self, golden: list[Json], output: list[Json], field: Field) -> Alignment:
        key = id(golden), id(output), field
        if key not in self._known:
            if identical(golden, output):
                self._known[key] = Alignment({index: index for index in range(len(golden))}, [], [], [])
            else:
                self._known[key] = align(golden, output, field, self._agree)
        return self._known[key]

    def _agree(self, a: Json, b: Json, field: Field) -> bool:
        if type(a) is not type(b) or type(a) not in _CONTAINERS:
            return (reason := _judge(a, b, field)) is None or reason in HARMLESS
        key = id(a), id(b), field
        if key not in self._agreed:
            agreed = self._evidently_agree(a, b, field) if type(a) is list else None
            if agreed is None:
                walk = Walk(self, thorough=False)
                walk.visit(a, b, field, (), (), None)
                agreed = not walk.material
            self._agreed[key] = agreed
        return self._agreed[key]

    def _evidently_agree(self, a: list[Json], b: list[Json], field: Field) -> bool | None:
        """Twins are tried against each other by the thousand. None if it takes an alignment to tell."""
        item = field.item
        if not field.counts_every_item:
            return None
        if len(a) != len(b):
            return False
        is_short = len(a) <= SHORT_LIST
        orders = permutations(b) if field.unordered and is_short else [b]
        if any(all(map(self._agree, a, order, repeat(item))) for order in orders):
            return True
        return None if field.unordered and not is_short else False


class Walk:
    """Finds every material change. Unless `thorough`, it may pass over items that have only harmless ones.

    Unless `with_ignored`, it passes over ignored keys.
    """

    def __init__(self, alignments: Alignments, thorough: bool, with_ignored: bool = False) -> None:
        self._alignments = alignments
        self._thorough, self._with_ignored = thorough, with_ignored
        self.material: list[Change] = []
        self.trivial: list[Change] = []
        self.ignored: list[Change] = []
        self.is_complete = True

    def visit(
        self, a: Json, b: Json, field: Field, path: FieldPath, there: FieldPath, label: str | None
    ) -> None:
        """`path` leads to `a` in the golden, and `there` to `b` in the output."""
        kind = type(a)
        if kind not in _CONTAINERS or kind is not type(b) or field.skipped:
            # Drifting confidences are most of the changes, so they take the short way.
            are_floats = kind is float and type(b) is float and not field.ignored
            if (reason := judge_numbers(a, b, field) if are_floats else _judge(a, b, field)) is None:
                return
            if reason in HARMLESS:
                found = self.ignored if reason is _IGNORED else self.trivial
                found.append(Change(path, a, b, reason, None, label, there))
            else:
                self.material.append(Change(path, a, b, reason, likely_cause(a, b), label, there))
        elif kind is list:
            self._lists(a, b, field, path, there, label)
        else:
            children = (field.for_maps(a, b) if field.kept else field).children
            for key, x in a.items():
                y = b.get(key)
                if (kind := type(x)) in _CONTAINERS or x != y or kind is not type(y):
                    child, step = children[key], (key,)
                    if not child.skipped or self._with_ignored:
                        self.visit(x, y, child, path + step, there + step, label)
            for key in b:
                if key not in a:
                    self.visit(None, b[key], children[key], path + (key,), there + (key,), label)

    def _lists(
        self, a: Json, b: Json, field: Field, path: FieldPath, there: FieldPath, label: str | None
    ) -> None:
        if identical(a, b):
            return
        alignment = self._alignments.of(a, b, field)
        if not field.unordered and (moved := _moved(a, alignment, field)):
            self.material.append(
                Change(path, a, b, Reason.ORDER_CHANGED, _order_note(path, *moved), label, there)
            )

        regroupings = {index: it for it in alignment.regroupings for index in it.golden_items}
        is_brief = not self._thorough and len(a) >= _LONG_LIST and not field.depends_on_index
        self.is_complete &= not is_brief
        for index in sorted({*range(_SAMPLE), *alignment.unsettled}) if is_brief else range(len(a)):
            item, here = a[index], path + (index,)
            own_label = field.label(item) or label
            if (other := alignment.partners.get(index)) is not None:
                self.visit(item, b[other], field.item_at(index), here, there + (other,), own_label)
            elif index not in regroupings:
                self._lone_item(
                    Change(here, item, None, Reason.MISSING_ITEM, None, own_label), field.item_at(index)
                )
            elif index == regroupings[index].golden_items[0]:
                self.material.append(_regrouped(a, b, regroupings[index], here, there, own_label))
        for index in alignment.extra:
            own_label = field.label(b[index]) or label
            change = Change(
                (*path, index), None, b[index], Reason.EXTRA_ITEM, None, own_label, (*there, index)
            )
            self._lone_item(change, field.item)

    def _lone_item(self, change: Change, field: Field) -> None:
        path, a, b = change.path, change.expected, change.actual
        if field.counts_as_item(b if a is None else a):
            self.material.append(change)
        else:
            self.ignored.append(
                Change(path, a, b, Reason.IGNORED_KEY, None, change.label, change.output_path)
            )


def _judge(a: Json, b: Json, field: Field) -> Reason | None:
    """The change between two values that are not walked any further, or None if there is none."""
    kind, other_kind = type(a), type(b)
    if field.ignored:
        if a == b and (kind is bool) == (other_kind is bool):
            return None
        if field.skipped:
            return Reason.IGNORED_KEY
    elif kind in _NUMBERS and other_kind in _NUMBERS:
        return judge_numbers(a, b, field)
    elif kind is other_kind:
        return judge_texts(a, b, field) if kind is str else None if a == b else Reason.VALUE_MISMATCH
    if not field.has_content(a) and not field.has_content(b):
        return Reason.EMPTY_VALUE if is_empty(a) and is_empty(b) and not field.ignored else Reason.IGNORED_KEY
    return Reason.MISSING_VALUE if b is None else Reason.EXTRA_VALUE if a is None else Reason.TYPE_MISMATCH


def _moved(golden: list[Json], alignment: Alignment, field: Field) -> tuple[int, int] | None:
    """The first golden item that the output has before an earlier one, and that earlier one."""
    partners = alignment.partners
    order = sorted(partners)
    if not field.counts_every_item:
        order = [index for index in order if field.item_at(index).counts_as_item(golden[index])]
    return next(((b, a) for a, b in pairwise(order) if partners[a] > partners[b]), None)


def _order_note(path: FieldPath, later: int, earlier: int) -> str:
    rule = f"fields: {{{format_value(generalize(path))}: unordered}}"
    return f"item {later} now comes before item {earlier}; to allow any order, add the rule {rule}"


def _regrouped(
    golden: list[Json],
    output: list[Json],
    regrouping: Regrouping,
    path: FieldPath,
    there: FieldPath,
    label: str | None,
) -> Change:
    before, after = regrouping
    a, b = [golden[index] for index in before], [output[index] for index in after]
    there = (*there, after[0])
    if len(before) > 1:
        note = f"items {', '.join(map(str, before))} became one, and the amounts add up"
        return Change(path, a, b[0], Reason.MERGED_ITEMS, note, label, there, before, after)
    note = f"one item became {len(after)}, and the amounts add up"
    return Change(path, a[0], b, Reason.SPLIT_ITEM, note, label, there, before, after)
