"""Optimal assignment between rows of a table, in bounded memory."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import lap
import numpy as np
from numpy.typing import ArrayLike, NDArray
from rapidfuzz.distance import JaroWinkler
from rapidfuzz.process import cdist

from pytest_orcha_golden.diff.scalars import ORDINARY, SLACK, plain_text, tolerance_of
from pytest_orcha_golden.diff.table import Agree, Column, Table

Matrix: TypeAlias = NDArray[Any]

_MOST_TWINS = 4000
_MOST_DEEP_CHECKS = 40_000


def best_pairs(gain: Matrix) -> list[tuple[int, int]]:
    """The pairing with the greatest total gain. A gain of 0 means that the two must not be paired."""
    rows, columns = np.flatnonzero(gain.any(axis=1)), np.flatnonzero(gain.any(axis=0))
    if not len(rows):
        return []
    chosen = gain[rows].argmax(axis=1)
    # Usually every row has a favourite of its own, and then there is nothing to weigh up.
    if len(set(chosen.tolist())) < len(rows):
        cost = np.zeros((max(len(rows), len(columns)),) * 2)
        cost[: len(rows), : len(columns)] = -gain[np.ix_(rows, columns)]
        assigned = lap.lapjv(cost - cost.min(), return_cost=False)[0][: len(rows)]
        is_real = assigned < len(columns)
        rows, chosen = rows[is_real], columns[assigned[is_real]]
    return [(a, b) for a, b in zip(rows.tolist(), chosen.tolist(), strict=True) if gain[a, b] > 0]


def nearness(left: ArrayLike, right: ArrayLike) -> Matrix:
    """From 0 to 1. Its sum is greatest for pairs that do not cross."""
    distance = np.subtract.outer(np.array(left, float), np.array(right, float)) ** 2
    return 1 - distance / (distance.max() + 1)  # type: ignore[no-any-return]


def blocks(rows: Sequence[int], size: int, length: int) -> Iterator[tuple[list[int], list[int]]]:
    """Cut rows of both sides into runs, each as its golden rows and its output rows."""
    for start in range(0, len(rows), length):
        block = sorted(rows[start : start + length])
        left, right = [row for row in block if row < size], [row for row in block if row >= size]
        if left and right:
            yield left, right


def pair_twins(table: Table, left: list[int], right: list[int], size: int, agree: Agree) -> dict[int, int]:
    """Among rows with one fingerprint, as many pairs without a material change as there can be."""
    columns = [(column, column.values) for column in table.columns if column.values is not None]
    rows = left + right
    if len(rows) > _MOST_TWINS:
        numbers = [values for column, values in columns if column.all_numbers]
        rank = {
            row: place / len(side) for side in (left, right) for place, row in enumerate(_by(side, numbers))
        }
        rows.sort(key=rank.__getitem__)
    pairs: dict[int, int] = {}
    for golden_rows, output_rows in blocks(rows, size, _MOST_TWINS):
        possible = np.ones((len(golden_rows), len(output_rows)), bool)
        for column, values in columns:
            a, b = [values[row] for row in golden_rows], [values[row] for row in output_rows]
            possible &= _agreement(column, a, b, agree)
        order = nearness(golden_rows, [row - size for row in output_rows]) / (len(golden_rows) + 1)
        pairs |= {golden_rows[a]: output_rows[b] for a, b in best_pairs(possible * (1 + order))}
    return pairs


def _by(rows: list[int], columns: list[Sequence[float]]) -> list[int]:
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
    else:
        agreed = np.zeros((len(a_distinct), len(b_distinct)), bool)
        doubtful = _worth_checking(a_distinct, b_distinct)
    for i, j in np.argwhere(doubtful).tolist():
        agreed[i, j] = agree(a_distinct[i], b_distinct[j], field)
    return agreed[np.ix_(a_codes, b_codes)]  # type: ignore[no-any-return]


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
