"""Pairing twins: items that are alike but for values with a tolerance."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, reduce
from itertools import chain, permutations
from operator import and_, or_
from typing import Any

import numpy as np
from rapidfuzz.distance import JaroWinkler
from rapidfuzz.process import cdist

from pytest_orcha_golden.diff.assignment import Matrix, best_pairs, blocks, nearness
from pytest_orcha_golden.diff.classes import Field
from pytest_orcha_golden.diff.scalars import ORDINARY, SLACK, plain_text, tolerance_of
from pytest_orcha_golden.diff.table import SHORT_LIST, Agree, Column, Table

_MOST_TWINS = 4000
_MOST_DEEP_CHECKS = 40_000
_FEW_PAIRS = 100
_MOST_REPAIRS = 4


def pair_twins(table: Table, left: list[int], right: list[int], size: int, agree: Agree) -> dict[int, int]:
    """Among rows with one fingerprint, as many pairs without a material change as there can be."""
    rows = left + right
    if len(rows) > _MOST_TWINS:
        numbers = _number_columns(table)
        rank = {
            row: place / len(side) for side in (left, right) for place, row in enumerate(_by(side, numbers))
        }
        rows.sort(key=rank.__getitem__)
    pairs: dict[int, int] = {}
    for golden_rows, output_rows in blocks(rows, size, _MOST_TWINS):
        pairs |= _pair_block(table, golden_rows, output_rows, size, agree)
    for _ in range(_MOST_REPAIRS if len(rows) > _MOST_TWINS else 0):
        before = len(pairs)
        _repair(table, left, right, size, agree, pairs)
        if len(pairs) == before:
            break
    return pairs


def _pair_block(table: Table, left: list[int], right: list[int], size: int, agree: Agree) -> dict[int, int]:
    order = nearness(left, [row - size for row in right]) / (len(left) + 1)
    return {left[a]: right[b] for a, b in best_pairs(_agreeing(table, left, right, agree) * (1 + order))}


def _repair(
    table: Table, left: list[int], right: list[int], size: int, agree: Agree, pairs: dict[int, int]
) -> None:
    """Pair anew the rows that blocks left over, with the pairs that could make room for them."""
    owners = {b: a for a, b in pairs.items()}
    a = [row for row in left if row not in pairs][: _MOST_TWINS // 20]
    b = [row for row in right if row not in owners][: _MOST_TWINS // 20]
    if not (a and b and pairs):
        return
    paired = list(pairs)
    wanted = np.vstack(
        [_agreeing(table, a, list(pairs.values()), agree), _agreeing(table, paired, b, agree).T]
    )
    # Each left-over row gets its first few choices. Half the room is kept for pairs from all over the list.
    room = _MOST_TWINS // 2 - max(len(a), len(b))
    choices = np.where(wanted, wanted.cumsum(axis=1, dtype=np.int32), len(paired) + 1).min(axis=0)
    places = {*choices.argsort()[: room // 2].tolist(), *range(0, len(paired), 2 * len(paired) // room + 1)}
    chosen = [paired[place] for place in places]
    found = _pair_block(table, sorted(a + chosen), sorted(b + [pairs[row] for row in chosen]), size, agree)
    if len(found) > len(chosen):
        for row in chosen:
            del pairs[row]
        pairs |= found


def pair_in_order(
    table: Table, prints: list[int], size: int, agree: Agree, so_far: dict[int, int]
) -> dict[int, int]:
    """As many agreeing pairs as there can be without crossing. Too long a list keeps the pairs `so_far`."""
    if len(prints) > _MOST_TWINS:
        return so_far
    # Twins that disagree count for a little, so that a changed item holds its place.
    gain = np.equal.outer(prints[:size], prints[size:]) + np.int16(2) * _all_agreeing(
        table, prints, size, agree
    )
    best = np.zeros(np.add(gain.shape, 1), np.int16)
    for row in range(size):
        best[row + 1, 1:] = np.maximum.accumulate(np.maximum(best[row, 1:], best[row, :-1] + gain[row]))
    pairs = {}
    a, b = gain.shape
    while a and b:
        if best[a, b] == best[a - 1, b]:
            a -= 1
        elif best[a, b] == best[a, b - 1]:
            b -= 1
        else:
            a, b = a - 1, b - 1
            if gain[a, b] > 1:
                pairs[a] = b + size
    return pairs


def _all_agreeing(table: Table, prints: list[int], size: int, agree: Agree) -> Matrix:
    """Which golden rows have no material change from which output rows."""
    agreed = np.zeros((size, len(prints) - size), bool)
    rows_of = defaultdict(list)
    for row, fingerprint in enumerate(prints):
        rows_of[fingerprint].append(row)
    for rows in rows_of.values():
        for left, right in blocks(rows, size, len(rows)):
            agreed[np.ix_(left, [row - size for row in right])] = _agreeing(table, left, right, agree)
    return agreed


def _agreeing(table: Table, left: list[int], right: list[int], agree: Agree) -> Matrix:
    """Which rows of one fingerprint have no material change between them."""
    possible = np.ones((len(left), len(right)), bool)
    for column in table.columns:
        if (values := column.values) is not None:
            possible &= _agreement(
                column, [values[row] for row in left], [values[row] for row in right], agree
            )
    return possible


def _by(rows: Sequence[int], columns: list[Sequence[float]]) -> list[int]:
    return sorted(rows, key=lambda row: [values[row] for values in columns])


def _agreement(column: Column, a: list[Any], b: list[Any], agree: Agree) -> Matrix:
    (a_distinct, a_codes), (b_distinct, b_codes) = _distinct(a), _distinct(b)
    field = column.field
    if all(type(value) in (int, float) and abs(value) < ORDINARY for value in a_distinct + b_distinct):
        gaps = np.abs(np.subtract.outer(np.array(a_distinct, float), np.array(b_distinct, float)))
        tolerances = ([tolerance_of(number, field) for number in side] for side in (a_distinct, b_distinct))
        excess = gaps - np.maximum.outer(*tolerances)
        agreed, doubtful = excess < 0, np.abs(excess) <= SLACK
    elif field.similar is not None and all(type(value) is str for value in a_distinct + b_distinct):
        texts = ([plain_text(text, field) for text in side] for side in (a_distinct, b_distinct))
        excess = field.similar - cdist(*texts, scorer=JaroWinkler.normalized_similarity)
        agreed, doubtful = excess < 0, np.abs(excess) <= SLACK
    elif len(a_distinct) * len(b_distinct) > _FEW_PAIRS and _are_even_lists(a_distinct + b_distinct, field):
        agreed, doubtful = _agreement_by_item(a_distinct, b_distinct, field, agree)
    else:
        agreed = np.zeros((len(a_distinct), len(b_distinct)), bool)
        doubtful = _worth_checking(a_distinct, b_distinct)
    for i, j in np.argwhere(doubtful).tolist():
        agreed[i, j] = agree(a_distinct[i], b_distinct[j], field)
    return agreed[np.ix_(a_codes, b_codes)]  # type: ignore[no-any-return]


def _are_even_lists(values: list[Any], field: Field) -> bool:
    are_lists = all(type(value) is list and len(value) == len(values[0]) for value in values)
    return are_lists and field.counts_every_item


def _agreement_by_item(a: list[Any], b: list[Any], field: Field, agree: Agree) -> tuple[Matrix, Matrix]:
    """Which lists of one length agree, and which are in doubt. Each step takes one item of every list."""
    length = len(a[0])
    is_exact = not field.unordered or length <= SHORT_LIST
    lists = a + b if is_exact else _with_items_sorted(a + b, field)

    @cache
    def items_agree(i: int, j: int) -> Matrix:
        table = Table([items[i if row < len(a) else j] for row, items in enumerate(lists)], field.item)
        return _all_agreeing(table, table.fingerprints(), len(a), agree)

    if field.unordered and is_exact:
        orders = (map(items_agree, range(length), order) for order in permutations(range(length)))
        agreed = reduce(or_, (reduce(and_, order) for order in orders))
    else:
        agreed = reduce(and_, map(items_agree.__wrapped__, range(length), range(length)))
    # Sorting can pair the wrong items, so lists need a closer look unless all find a partner this way.
    if is_exact or len(best_pairs(agreed * 1.0)) == len(a) == len(b):
        return agreed, np.zeros_like(agreed)
    return agreed, ~agreed & _worth_checking(a, b)


def _with_items_sorted(lists: list[Any], field: Field) -> list[Any]:
    items = list(chain.from_iterable(lists))
    table, length = Table(items, field.item), len(lists[0])
    columns = [table.fingerprints(), *_number_columns(table)]
    runs = (range(start, start + length) for start in range(0, len(items), length))
    return [[items[row] for row in _by(run, columns)] for run in runs]


def _number_columns(table: Table) -> list[Sequence[float]]:
    """To sort by. Whatever is no number counts as 0."""
    columns = (column.values for column in table.inexact_columns if not column.is_nested)
    return [[value if type(value) in (int, float) else 0 for value in values or ()] for values in columns]


def _distinct(values: list[Any]) -> tuple[list[Any], list[int]]:
    """The distinct values in sorted order, and the place among them of each value."""
    texts = list(map(repr, values))
    by_text = dict(sorted(dict(zip(texts, values, strict=True)).items()))
    place = {text: number for number, text in enumerate(by_text)}
    return list(by_text.values()), [place[text] for text in texts]


def _worth_checking(a: list[Any], b: list[Any]) -> Matrix:
    """Every pair of values, or if those are too many, the pairs that sort near each other."""
    width = max(_MOST_DEEP_CHECKS // len(a), 2)
    if width >= len(b):
        return np.ones((len(a), len(b)), bool)
    places = np.searchsorted(np.array(list(map(repr, b)), object), np.array(list(map(repr, a)), object))
    return np.abs(np.subtract.outer(places, np.arange(len(b)))) <= width // 2
