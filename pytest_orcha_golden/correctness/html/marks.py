"""A record's changes, as the remarks that stand in the rows of its comparison."""

from collections import defaultdict
from collections.abc import Iterator
from enum import IntEnum

from msgspec import Struct

from pytest_orcha_golden.correctness.html.locks import lock_of
from pytest_orcha_golden.diff import Change, FieldPath, Json
from pytest_orcha_golden.runs.record import CaseRecord


class Level(IntEnum):
    """How much a row matters. The page folds the rows under the level that the reader chose."""

    SAME = 0
    TRIVIAL = 1
    MATERIAL = 2


class Mark(Struct, omit_defaults=True):
    kind: str
    """material, known or trivial."""
    reason: str
    note: str | None = None
    change: int | None = None
    """Its position among the record's material changes."""
    lock: str | None = None

    @property
    def level(self) -> Level:
        return Level.TRIVIAL if self.kind == "trivial" else Level.MATERIAL


class Marks:
    """Hands out each change once, so that those which found no row can be shown as well."""

    def __init__(self, record: CaseRecord | None = None) -> None:
        self._waiting: dict[FieldPath, list[tuple[Change, Mark]]] = defaultdict(list)
        if record is None:
            return
        for number, change in enumerate(record.material):
            self._add(change, Mark("material", change.reason, change.note, number, lock_of(record, change)))
        for known in record.known_failures:
            for change in known.changes:
                self._add(change, Mark("known", change.reason, known.why, lock="known failure"))
        for change in record.trivial:
            self._add(change, Mark("trivial", change.reason, change.note))

    def take(self, path: FieldPath, expected: Json, actual: Json) -> list[Mark]:
        """The values tell an extra item from the golden's of that index, and one attempt from another."""
        if path not in self._waiting:
            return []
        taken, waiting = [], self._waiting.pop(path)
        for change, mark in waiting:
            if change.expected == expected and change.actual == actual:
                taken.append(mark)
            else:
                self._add(change, mark)
        return taken

    def rest(self) -> Iterator[tuple[Change, Mark]]:
        for waiting in self._waiting.values():
            yield from waiting

    def _add(self, change: Change, mark: Mark) -> None:
        self._waiting[change.path].append((change, mark))
