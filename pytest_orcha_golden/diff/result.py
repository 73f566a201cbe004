"""`compare`, and the `Diff` that it returns."""

from functools import cached_property

import msgspec

from pytest_orcha_golden.diff.align import Alignment
from pytest_orcha_golden.diff.change import Change, FieldPath, Json, Verdict
from pytest_orcha_golden.diff.classes import Field, root_field
from pytest_orcha_golden.diff.rules import RulesLike
from pytest_orcha_golden.diff.text import format_changes
from pytest_orcha_golden.diff.values import identical, to_json
from pytest_orcha_golden.diff.walk import Alignments, Walk


class Diff:
    """The changes from a golden to an output, in the golden's order.

    It holds copies of both, so the harmless changes of long lists can wait until someone asks for them.
    """

    def __init__(self, expected: object, actual: object, rules: RulesLike = None) -> None:
        self.expected, self.actual = to_json(expected), to_json(actual)
        self._root = root_field(rules)
        self._alignments = Alignments()
        self._walked = self._walk(thorough=False)
        self.material: tuple[Change, ...] = tuple(self._walked.material)

    @property
    def verdict(self) -> Verdict:
        if self.material:
            return Verdict.MATERIAL_DIFF
        return Verdict.TRIVIAL_ONLY if self._walked.trivial or self.trivial else Verdict.IDENTICAL

    @cached_property
    def trivial(self) -> tuple[Change, ...]:
        walk = self._walked if self._walked.is_complete else self._walk(thorough=True)
        return tuple(walk.trivial)

    @cached_property
    def ignored(self) -> tuple[Change, ...]:
        return tuple(self._walk(thorough=True, with_ignored=True).ignored)

    def alignment(self, list_path: FieldPath) -> list[tuple[int | None, int | None]]:
        """Each item of a list once, as (golden index, output index), in the golden's order.

        The first items of a merge or split stand side by side. Empty if neither side has a list there.
        """
        a, b, field = self.locate(list_path)
        a, b = (side if isinstance(side, list) else [] for side in (a, b))
        if not a or not b:
            return [*((index, None) for index in range(len(a))), *((None, index) for index in range(len(b)))]
        found = self.align(a, b, field)
        partners = found.partners | {it.golden_items[0]: it.output_items[0] for it in found.regroupings}
        followers = {it.golden_items[0]: list(it.output_items[1:]) for it in found.regroupings}
        owners, extra, owner = {b: a for a, b in partners.items()}, set(found.extra), -1
        for index in range(len(b)):
            owner = owners.get(index, owner)
            if index in extra:
                followers.setdefault(owner, []).append(index)
        rows: list[tuple[int | None, int | None]] = []
        for index in range(-1, len(a)):
            rows += [(index, partners.get(index))] if index >= 0 else []
            rows += [(None, other) for other in followers.get(index, ())]
        return rows

    def locate(self, path: FieldPath) -> tuple[Json, Json, Field]:
        """The golden's value at a path, the output's that corresponds to it, and how they are compared."""
        a, b, field = self.expected, self.actual, self._root
        for step in path:
            if isinstance(step, str):
                field = field.for_maps(a, b).children[step]
                a, b = (side.get(step) if isinstance(side, dict) else None for side in (a, b))
            elif isinstance(a, list) and 0 <= step < len(a):
                other = self.align(a, b, field).partners.get(step) if isinstance(b, list) else None
                a, b, field = a[step], None if other is None else b[other], field.item_at(step)
            else:
                return None, None, field
        return a, b, field

    def align(self, golden: list[Json], output: list[Json], field: Field) -> Alignment:
        """The alignment of two lists that `locate` gave."""
        return self._alignments.of(golden, output, field)

    def to_json(self) -> dict[str, Json]:
        kinds = {"material": self.material, "trivial": self.trivial, "ignored": self.ignored}
        return to_json({"verdict": self.verdict, **msgspec.to_builtins(kinds)})  # type: ignore[no-any-return]

    def __str__(self) -> str:
        return f"{self.verdict}\n{format_changes(self.material, self.trivial)}".rstrip()

    def __repr__(self) -> str:
        return f"<Diff {self.verdict}: {len(self.material)} material, {len(self.trivial)} trivial>"

    def __reduce__(self) -> tuple[type["Diff"], tuple[Json, Json, RulesLike]]:
        # Alignments know lists by their identity, which a copy does not keep.
        return Diff, (self.expected, self.actual, self._root.rules)

    def _walk(self, thorough: bool, with_ignored: bool = False) -> Walk:
        walk = Walk(self._alignments, thorough, with_ignored)
        if not identical(self.expected, self.actual):
            walk.visit(self.expected, self.actual, self._root, (), (), None)
        return walk


def compare(expected: object, actual: object, rules: RulesLike = None) -> Diff:
    """Compare an output with its golden. `rules` is a `Rules`, or the mapping that a manifest would hold."""
    return Diff(expected, actual, rules)


def assert_matches(expected: object, actual: object, rules: RulesLike = None) -> None:
    """Raise AssertionError, with the whole diff, if any change is material."""
    __tracebackhide__ = True
    diff = compare(expected, actual, rules)
    if diff.material:
        raise AssertionError(str(diff))
