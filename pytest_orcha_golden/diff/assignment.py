"""Optimal assignment between rows of a table, in bounded memory."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import lap
import numpy as np
from numpy.typing import ArrayLike, NDArray

Matrix: TypeAlias = NDArray[Any]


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
