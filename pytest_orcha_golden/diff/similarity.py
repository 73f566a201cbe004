"""Pairing the items that differ, by how much they have in common.

A shared value counts by how rare it is in its column. Similarity only pairs: it excuses no change.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from pytest_orcha_golden.diff.assignment import Matrix, best_pairs, blocks, nearness
from pytest_orcha_golden.diff.classes import Field
from pytest_orcha_golden.diff.evidence import Evidence
from pytest_orcha_golden.diff.table import Table

# The share of their weight that two items must have in common to pair.
_ENOUGH = 0.36
_ENOUGH_DESPITE_LABELS = 0.5
_CONVINCING = 0.6  # enough even without a look at every rival
_LEAST_LABEL_LIKENESS = 0.1
_TELLING_RARITY = 0.2
# This many shared values that hardly any other item has identify an item, however much else is wrong.
_IDENTIFIERS = 3
_IDENTIFYING_RARITY = 0.7
_LEAST_ITEMS_TO_IDENTIFY = 8

_MOST_CELLS = 1_000_000
_BLOCK_ROWS = 300
_MOST_SORT_COLUMNS = 4


def pair_similar(
    table: Table, size: int, left: list[int], right: list[int], field: Field, expected_rows: list[int]
) -> dict[int, int]:
    """`expected_rows` says where each golden row would be had nothing moved, and settles ties."""
    rows = left + right
    names = {column.name for column in table.columns}
    label = next((f".{key}" for key in field.label_keys if f".{key}" in names), None)
    evidence = [
        Evidence(column, size, rows, column.name == label)
        for column in table.columns
        if any(column.keys[row] is not None for row in rows)
    ]
    positions = np.array([expected_rows[row] for row in left] + right)
    scorer = _Scorer(evidence, positions, size >= _LEAST_ITEMS_TO_IDENTIFY)

    # From here on a row is known by its place in `rows`.
    pairs: dict[int, int] = {}
    waiting = list(range(len(rows)))
    passes = _passes(evidence, positions)
    while (len(left) - len(pairs)) * (len(right) - len(pairs)) > _MOST_CELLS:
        order, is_strict = next(passes, ((), False))
        if not order:
            break
        for a, b in blocks(sorted(waiting, key=order.__getitem__), len(left), _BLOCK_ROWS):
            pairs |= scorer.pair(a, b, is_strict)
        paired = {*pairs, *pairs.values()}
        waiting = [place for place in waiting if place not in paired]
    else:
        for a, b in blocks(waiting, len(left), len(rows)):
            pairs |= scorer.pair(a, b, is_strict=False)
    return {rows[a]: rows[b] for a, b in pairs.items()}


def _passes(evidence: list[Evidence], positions: Matrix) -> Iterator[tuple[Sequence[int], bool]]:
    """Too many rows for one matrix are sorted in several ways, and compared with their neighbours in each."""
    telling = sorted(evidence, key=lambda column: -column.weights.mean())[: 2 * _MOST_SORT_COLUMNS]
    orders = []
    for first in range(min(len(telling), _MOST_SORT_COLUMNS)):
        codes = [column.codes for column in telling[first:] + telling[:first]]
        orders.append(np.lexsort([positions, *reversed(codes)]).argsort().tolist())
        yield orders[-1], True
    for column in [column for column in telling if any(column.texts)][:1]:
        texts = np.array([str(text) for text in column.texts])
        yield texts.argsort().argsort()[column.places].tolist(), True
    for order in (*orders[:2], positions.tolist()):
        yield order, False


class _Scorer:
    def __init__(self, evidence: list[Evidence], positions: Matrix, can_identify: bool) -> None:
        self._evidence, self._positions, self._can_identify = evidence, positions, can_identify
        self._weights = sum((column.weights for column in evidence), np.zeros(len(positions), np.float32))

    def pair(self, left: list[int], right: list[int], is_strict: bool) -> dict[int, int]:
        gains = self._gains(np.array(left), np.array(right), is_strict)
        return {left[a]: right[b] for a, b in best_pairs(gains)}

    def _gains(self, left: Matrix, right: Matrix, is_strict: bool) -> Matrix:
        shape = len(left), len(right)
        shared, agreeing, differing, identifiers = np.zeros((4, *shape), np.float32)
        same_label, other_label = np.zeros((2, *shape), bool)
        for column in self._evidence:
            equal = np.equal.outer(column.codes[left], column.codes[right])
            likeness = column.likeness(left, right)
            credit = equal if likeness is None else np.maximum(likeness, equal)
            weights = np.minimum.outer(column.weights[left], column.weights[right])
            shared += credit * weights
            if column.is_confidence:
                continue
            rarity = column.rarity[left][:, None]
            agreeing += equal & (rarity > 0)
            differing += ~equal
            identifiers += equal & (rarity >= _IDENTIFYING_RARITY)
            if column.is_label:
                same_label = equal & (rarity >= _TELLING_RARITY)
                other_label = (credit < _LEAST_LABEL_LIKENESS) & (weights > 0)

        score = 2 * shared / (np.add.outer(self._weights[left], self._weights[right]) + 1e-9)
        if is_strict:
            may_pair = score >= _CONVINCING
        else:
            may_pair = score >= np.where(other_label, _ENOUGH_DESPITE_LABELS, _ENOUGH)
            may_pair |= same_label | ((differing <= 1) & (agreeing > 0))
            may_pair |= (identifiers >= _IDENTIFIERS) & self._can_identify
        # Squares, so that one good pair outweighs two poor ones.
        gain = score**2 + (agreeing / np.maximum(agreeing + differing, 1)) ** 2
        tie_break = 1e-3 * (1 + nearness(self._positions[left], self._positions[right]))
        return np.where(may_pair, gain + tie_break, 0)
