"""A change as two rival readings. Evidence treats both alike, so that being new counts for nothing."""

from collections.abc import Iterator

from msgspec import Struct

from pytest_orcha_golden.diff import Change, FieldPath, Json, Reason
from pytest_orcha_golden.regression.verdicts import Direction


class Side(Struct, frozen=True):
    name: str
    if_right: Direction
    data: Json
    value: Json
    paths: tuple[FieldPath, ...]
    """Where the value stands in `data`: nowhere for an item that it lacks, in several places for a merge."""


class Dispute(Struct, frozen=True):
    change: Change
    old: Side
    new: Side

    @classmethod
    def of(cls, change: Change, old: Json, new: Json) -> "Dispute":
        old_path = None if change.reason is Reason.EXTRA_ITEM else change.path
        return cls(
            change,
            Side("old", Direction.WORSE, old, change.expected, _paths(old_path, change.golden_items)),
            Side(
                "new", Direction.BETTER, new, change.actual, _paths(change.output_path, change.output_items)
            ),
        )

    def both_ways(self) -> Iterator[tuple[Side, Side]]:
        """Each side as the one to be shown right, with its rival."""
        yield self.old, self.new
        yield self.new, self.old


def _paths(path: FieldPath | None, items: tuple[int, ...]) -> tuple[FieldPath, ...]:
    if path is None:
        return ()
    return tuple((*path[:-1], index) for index in items) or (path,)
