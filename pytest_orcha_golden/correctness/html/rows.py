"""A golden beside its output, as a tree of rows: fields, lists, and the aligned lines of a list.

Values are formatted here, since a browser would round large integers and reorder keys.
"""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from pytest_orcha_golden.correctness.html.marks import Level, Mark, Marks
from pytest_orcha_golden.diff import Diff, FieldPath, Json, assignment_of, format_path, format_value
from pytest_orcha_golden.diff.classes import Field
from pytest_orcha_golden.diff.paths import visible
from pytest_orcha_golden.markup.terminal import shorten

_LONGEST_FACT = 40


class Row(Struct, kw_only=True, omit_defaults=True, tag_field="kind", tag=str.lower, gc=False):
    level: Level = Level.SAME
    marks: Sequence[Mark] = ()


class Value(Row, kw_only=True):
    """A side that lacks the field is None."""

    name: str
    golden: str | None = None
    output: str | None = None


class Item(Struct, gc=False):
    index: int
    title: str | None
    facts: list[tuple[str, str]]


class Line(Row, kw_only=True):
    """A pair, a missing or an extra item, a merge or a split."""

    golden: list[Item]
    output: list[Item]
    rows: list[Row]


class Listing(Row, kw_only=True):
    name: str
    sizes: tuple[int, int]
    rows: list[Row]


def value_row(name: str, golden: Json, output: Json, marks: Sequence[Mark] = ()) -> Value:
    return Value(name=name, golden=_text(golden), output=_text(output), marks=marks, level=_level(marks))


class Layout:
    def __init__(self, diff: Diff, marks: Marks) -> None:
        self._diff, self._marks = diff, marks

    def rows(self) -> list[Row]:
        return list(self._rows(*self._diff.locate(()), (), 0))

    def _rows(self, a: Json, b: Json, field: Field, path: FieldPath, start: int) -> Iterator[Row]:
        """A row is named by its path from step `start` on."""
        marks = self._marks.take(path, a, b) if a is not None or b is not None else []
        both_lists = isinstance(a, list) and isinstance(b, list)
        if _holds(list, a, b) and (both_lists or not marks or _has_maps(a or b)):
            yield self._listing(a or [], b or [], field, path, format_path(path[start:]), marks)
        elif _holds(dict, a, b) and not marks:
            yield from self._map(a or {}, b or {}, field, path, start)
        else:
            yield value_row(format_path(path[start:]), a, b, marks)

    def _map(self, a: Json, b: Json, field: Field, path: FieldPath, start: int) -> list[Row]:
        children = field.for_maps(a, b).children
        rows = [
            row
            for key in a | b
            for row in self._rows(a.get(key), b.get(key), children[key], (*path, key), start)
        ]
        if _level(rows) is Level.MATERIAL and assignment_of(path) == path:
            # An account's name and the reasoning behind it help to judge a changed number.
            for row in rows:
                row.level = Level.MATERIAL
        return rows

    def _listing(
        self, a: list[Json], b: list[Json], field: Field, path: FieldPath, name: str, marks: list[Mark]
    ) -> Listing:
        rows = [self._line(a, b, field, path, *sides) for sides in self._aligned(a, b, field, path)]
        level = max(_level(marks), _level(rows))
        if not (a and b) or _level(marks) is Level.MATERIAL:
            # The change is the list as a whole, so its lines are what there is to see.
            for row in rows:
                row.level = max(row.level, _level(marks))
        return Listing(name=name, sizes=(len(a), len(b)), rows=rows, marks=marks, level=level)

    def _aligned(
        self, a: list[Json], b: list[Json], field: Field, path: FieldPath
    ) -> Iterator[tuple[Sequence[int], Sequence[int]]]:
        """The golden's and the output's indexes of each line."""
        if not (a and b):
            # The list may be in an extra item, to which no path of the golden leads.
            yield from (((index,), ()) for index in range(len(a)))
            yield from (((), (index,)) for index in range(len(b)))
            return
        regroupings = self._diff.align(a, b, field).regroupings
        by_golden = {index: it for it in regroupings for index in it.golden_items}
        regrouped_output = {index for it in regroupings for index in it.output_items}
        for left, right in self._diff.alignment(path):
            if left is not None and left in by_golden:
                if left == by_golden[left].golden_items[0]:
                    yield by_golden[left].golden_items, by_golden[left].output_items
            elif right not in regrouped_output:
                yield () if left is None else (left,), () if right is None else (right,)

    def _line(
        self,
        a: list[Json],
        b: list[Json],
        field: Field,
        path: FieldPath,
        left: Sequence[int],
        right: Sequence[int],
    ) -> Row:
        index = (left or right)[0]
        here, item_field = (*path, index), field.item_at(index) if left else field.item
        golden, output = [a[i] for i in left], [b[i] for i in right]
        expected, actual = _one_or_all(golden), _one_or_all(output)
        is_pair = len(left) == len(right) == 1
        if is_pair and _holds(list, expected, actual):
            return next(self._rows(expected, actual, item_field, here, len(path)))
        marks = self._marks.take(here, expected, actual)
        if not all(isinstance(item, dict) and item for item in (*golden, *output)):
            row = value_row(f"[{index}]", expected, actual, marks)
            if None in (*golden, *output) and not is_pair:
                row.golden, row.output = (
                    format_value(side[0]) if side else None for side in (golden, output)
                )
            return row
        if is_pair:
            rows = self._map(expected, actual, item_field, here, len(here))
        else:
            rows = self._unpaired([(i, a[i], None) for i in left] + [(i, None, b[i]) for i in right], field)
        return Line(
            golden=[_item(i, a[i], field) for i in left],
            output=[_item(i, b[i], field) for i in right],
            rows=rows,
            marks=marks,
            level=max(_level(marks), _level(rows)),
        )

    def _unpaired(self, items: list[tuple[int, Json, Json]], field: Field) -> list[Row]:
        """The fields of items that were not compared one by one, and so have no marks."""
        plain = Layout(self._diff, Marks())
        start = 1 if len(items) == 1 else 0
        return [row for i, a, b in items for row in plain._rows(a, b, field.item, (i,), start)]


def _item(index: int, item: dict[str, Json], field: Field) -> Item:
    """A line at a glance: its label, its plain values, and the numbers of its assignments."""
    title, facts = field.label(item), []
    for key, value in item.items():
        plain = value.get("number") if isinstance(value, dict) else value
        if plain is None or isinstance(plain, dict | list) or field.item.children[key].ignored:
            continue
        if isinstance(plain, str) and plain == title:
            continue
        text = visible(plain) if isinstance(plain, str) else format_value(plain)
        facts.append((key, shorten(text, _LONGEST_FACT)))
    return Item(index, title and visible(title), facts)


def _holds(kind: type, a: Json, b: Json) -> bool:
    """Whether there is something of this kind to go through, and nothing of another."""
    return (isinstance(a, kind) or a is None) and (isinstance(b, kind) or b is None) and bool(a or b)


def _has_maps(items: list[Json]) -> bool:
    return isinstance(items[0], dict)


def _one_or_all(items: list[Json]) -> Json:
    """As a change holds them."""
    return items[0] if len(items) == 1 else items or None


def _level(parts: Sequence[Row | Mark]) -> Level:
    return max([part.level for part in parts]) if parts else Level.SAME


def _text(value: Json) -> str | None:
    return None if value is None else format_value(value)
