"""The items of two lists as one table, with a column for each compared field.

Working a column at a time keeps the loops in C, which is what makes long lists quick.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import chain, compress, count, islice, pairwise, repeat
from operator import ne, sub
from types import NoneType
from typing import Any, TypeAlias

from pytest_orcha_golden.diff.change import Json
from pytest_orcha_golden.diff.classes import Field
from pytest_orcha_golden.diff.paths import spelling
from pytest_orcha_golden.diff.scalars import ORDINARY, SLACK, plain_text

# Whether two values of a field have no material change between them.
Agree: TypeAlias = Callable[[Json, Json, Field], bool]

# Up to this length, trying every order of a list is quicker than aligning it.
SHORT_LIST = 4

_NO_MAP: dict[str, Json] = {}
_NUMBERS = {int, float}
_LARGEST = 1e300
# Past this many keys, those that few items have share one column, or the table would grow with the square.
_MOST_KEYS = 64
_RARE_SHARE = 16


@dataclass(slots=True)
class Column:
    """Two rows can agree only if their `keys` are equal. If `values` is None, that is also enough."""

    field: Field
    name: str
    keys: Sequence[Any]  # None where the row has nothing
    values: Sequence[Json] | None = None
    all_numbers: bool = False
    is_nested: bool = False  # the values are lists or maps

    def disagreeing(self, left: Sequence[int], right: Sequence[int], agree: Agree) -> list[int]:
        """Which pairs of rows, already equal in their keys, differ materially."""
        if self.values is None:
            return []
        a, b = list(map(self.values.__getitem__, left)), list(map(self.values.__getitem__, right))
        doubtful: Any = range(len(a))
        if self.all_numbers:
            safe_gap = 0.0 if self.field.tightens_fractions else max(self.field.tolerance - SLACK, 0.0)
            doubtful = compress(doubtful, map(safe_gap.__lt__, map(abs, map(sub, a, b))))
        return [pair for pair in doubtful if not agree(a[pair], b[pair], self.field)]


class Table:
    def __init__(self, rows: Sequence[Json], field: Field) -> None:
        self.size = len(rows)
        self.columns: list[Column] = []
        self._add(rows, field, "")

    @property
    def inexact_columns(self) -> list[Column]:
        return [column for column in self.columns if column.values is not None]

    def fingerprints(self) -> list[int]:
        """A number for each row, shared by the rows that may agree. It is 0 for a row with no content."""
        if not self.columns:
            return [0] * self.size
        numbers: dict[Hashable, int] = {(None,) * len(self.columns): 0}
        rows = zip(*(column.keys for column in self.columns), strict=True)
        return list(map(numbers.setdefault, rows, count(1)))

    def literal_fingerprints(self) -> list[int]:
        """As `fingerprints`, but shared only by rows whose compared values need no tolerance to agree."""
        numbers: dict[Hashable, int] = {}
        values = (map(repr, column.values) for column in self.columns if column.values is not None)
        return list(map(numbers.setdefault, zip(self.fingerprints(), *values, strict=True), count(1)))

    def disagreeing(self, pairs: dict[int, int], agree: Agree, *, nested: bool) -> set[int]:
        """The golden rows of those pairs that differ materially in the nested columns, or in the others."""
        left, right = list(pairs), list(pairs.values())
        columns = [column for column in self.columns if column.is_nested == nested]
        return {left[pair] for column in columns for pair in column.disagreeing(left, right, agree)}

    def _add(self, values: Sequence[Json], field: Field, name: str) -> None:
        kinds = set(map(type, values))
        if dict in kinds:
            self._add_maps(_only(values, kinds, dict, _NO_MAP), field, name)
        if list in kinds:
            self._add_lists(_only(values, kinds, list, ()), field, name)
        if field.ignored or kinds <= {dict, list, NoneType}:
            return
        if dict in kinds or list in kinds:
            values = [None if isinstance(value, dict | list) else value for value in values]
            kinds = set(map(type, values))
        self.columns.append(_plain_column(values, kinds, field, name))

    def _add_maps(self, maps: Sequence[dict[str, Json]], field: Field, name: str) -> None:
        keys = sorted(_NO_MAP.keys() | set().union(*maps))
        if field.kept and not _all_have(maps, keys, field.kept[0]):
            in_part = [field.for_maps(row) is field for row in maps]
            rest = [_NO_MAP if part else row for row, part in zip(maps, in_part, strict=True)]
            self._add_maps(rest, field.in_full, name)
            maps = [row if part else _NO_MAP for row, part in zip(maps, in_part, strict=True)]
        keys = [key for key in keys if not field.children[key].skipped]
        if len(keys) > _MOST_KEYS:
            uses = Counter(chain.from_iterable(maps))
            rare = {key for key in keys if uses[key] * _RARE_SHARE < len(maps)}
            self._add_rare_keys(maps, rare, field, name)
            keys = [key for key in keys if key not in rare]
        for key in keys:
            self._add(list(map(dict.get, maps, repeat(key))), field.children[key], f"{name}.{spelling(key)}")

    def _add_rare_keys(
        self, maps: Sequence[dict[str, Json]], rare: set[str], field: Field, name: str
    ) -> None:
        holders = defaultdict(list)
        for row, item in enumerate(maps):
            for key in rare.intersection(item):
                holders[key].append(row)
        found: list[list[tuple[str, int]]] = [[] for _ in maps]
        for key, rows in sorted(holders.items()):
            prints = Table([maps[row][key] for row in rows], field.children[key]).fingerprints()
            for row, fingerprint in zip(rows, prints, strict=True):
                if fingerprint:
                    found[row].append((key, fingerprint))
        if holders:
            self.columns.append(
                Column(field, f"{name}.*", [tuple(parts) or None for parts in found], maps, is_nested=True)
            )

    def _add_lists(self, lists: Sequence[Sequence[Json]], field: Field, name: str) -> None:
        if field.item.skipped and not field.depends_on_index:
            return
        inner = Table(list(chain.from_iterable(lists)), field.item)
        prints = iter(inner.fingerprints())
        keys = []
        for items in lists:
            own = [found for found in islice(prints, len(items)) if found or not field.item.ignored]
            keys.append(tuple(sorted(own) if field.unordered else own) or None)
        values = [items or None for items in lists] if inner.inexact_columns else None
        self.columns.append(Column(field, f"{name}[]", keys, values, is_nested=True))


def _only(values: Sequence[Json], kinds: set[type], kind: type, filler: object) -> Sequence[Json]:
    return values if len(kinds) == 1 else [value if type(value) is kind else filler for value in values]


def _all_have(maps: Sequence[dict[str, Json]], keys: list[str], name: str) -> bool:
    """A quick test for the usual case: every map has this key, with text that is not blank."""
    key = next((key for key in keys if spelling(key) == name), name)
    try:
        return all(map(str.strip, map(dict.get, maps, repeat(key))))  # type: ignore[arg-type]
    except TypeError:
        return False


def _plain_column(values: Sequence[Json], kinds: set[type], field: Field, name: str) -> Column:
    comparable = values
    if bool in kinds:  # as keys, true and 1 would be the same
        comparable = [(b"true" if value else b"false") if type(value) is bool else value for value in values]
    distinct = set(comparable)
    stand_ins: dict[Any, Any] = {}
    is_exact = True
    if str in kinds:
        texts = distinct if len(kinds) == 1 else [value for value in distinct if type(value) is str]
        stand_ins = {text: plain_text(text, field) or None for text in texts}
        if field.similar is not None:
            stand_ins = {text: plain and b"text" for text, plain in stand_ins.items()}
            is_exact = False
    all_numbers = False
    if not kinds.isdisjoint(_NUMBERS):
        if kinds == {float} and sum(map(abs, distinct)) < _LARGEST:  # the usual case, kept in C
            numbers = list(distinct)
        else:
            numbers = [it for it in distinct if type(it) in _NUMBERS and -_LARGEST < it < _LARGEST]
        if len(numbers) < len(distinct):
            stand_ins |= {value: b"nan" for value in distinct if value != value}
        numbers.sort()
        if groups := _close_numbers(numbers, field.tolerance):
            stand_ins |= groups
            is_exact = False
            all_numbers = len(numbers) == len(distinct) and max(-numbers[0], numbers[-1]) < ORDINARY
    is_changed = any(map(ne, stand_ins, stand_ins.values()))
    keys = list(map(stand_ins.get, comparable, comparable)) if is_changed else comparable
    return Column(field, name, keys, None if is_exact else values, all_numbers)


def _close_numbers(ordered: list[float], tolerance: float) -> dict[float, float]:
    """Map each number to the lowest that it is linked to by steps within the tolerance."""
    if len(ordered) < 2:
        return {}
    reach = tolerance + max(-ordered[0], ordered[-1], tolerance) * 1e-15
    if min(map(sub, ordered[1:], ordered)) > reach:
        return {}
    lowest: dict[float, float] = {}
    for low, high in pairwise(ordered):
        if high - low <= tolerance + max(-low, high, tolerance) * 1e-15:
            lowest[high] = lowest.get(low, low)
    return lowest
