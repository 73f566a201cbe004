"""Pairing the items that differ, by how much they have in common.

A shared value counts by how rare it is in its column. Similarity only pairs: it never makes a change trivial.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from rapidfuzz.distance import Indel, JaroWinkler
from rapidfuzz.process import cdist

from pytest_orcha_golden.diff.assignment import Matrix, best_pairs, blocks, nearness
from pytest_orcha_golden.diff.classes import Field
from pytest_orcha_golden.diff.notes import numbers_in
from pytest_orcha_golden.diff.scalars import plain_text
from pytest_orcha_golden.diff.table import Column, Table

# The share of their weight that two items must have in common to pair, and to pair without seeing all rivals.
_ENOUGH = 0.36
_CONVINCING = 0.6
_LABEL_WEIGHT = 2.0
_CONFIDENCE_WEIGHT = 0.02
_LEAST_RARITY = 0.05
_TELLING_RARITY = 0.2
_LEAST_RELIABILITY = 0.25
_LONGEST_TEXT = 120
_MOST_CELLS = 1_000_000
_BLOCK_ROWS = 300
_MOST_ORDERS = 4


class _Evidence:
    """What one column says about which of the unpaired rows belong together."""

    def __init__(self, column: Column, size: int, rows: list[int], is_label: bool) -> None:
        self.is_label, self.is_confidence = is_label, column.field.is_confidence
        keys = column.keys
        if column.field.similar is not None and column.values is not None:
            keys = [
                plain_text(value, column.field) or None if type(value) is str else key
                for key, value in zip(keys, column.values, strict=True)
            ]
        own = [keys[row] for row in rows]
        uses = Counter(keys[:size]), Counter(keys[size:])
        scale = math.log(max(size, len(keys) - size) + 1)

        self.distinct: list[Any] = list(dict.fromkeys([None, *own]))
        place = {key: number for number, key in enumerate(self.distinct)}
        self.places = np.array([place[key] for key in own])
        codes: dict[Any, int] = {}
        self.codes = np.array([codes.setdefault(_loosely(key), len(codes)) for key in self.distinct])[
            self.places
        ]
        counts = np.array([max(uses[0].get(key, 1), uses[1].get(key, 1)) for key in self.distinct])
        self.rarity = np.maximum(1 - np.log(counts) / scale, _LEAST_RARITY)[self.places] * (self.places > 0)

        # A field that the output gets wrong throughout says little against any one pair.
        split = sum(row < size for row in rows)
        shorter = min(size, len(keys) - size)
        in_golden, in_output = (
            np.bincount(side, minlength=len(codes)) for side in np.split(self.codes, [split])
        )
        lost = min(split, len(rows) - split) - int(np.minimum(in_golden, in_output).sum())
        reliability = max(1 - lost / (shorter + 4), _LEAST_RELIABILITY)
        self.weight = reliability * (
            _CONFIDENCE_WEIGHT if self.is_confidence else _LABEL_WEIGHT if is_label else 1
        )

        self.scorer: Any = JaroWinkler.normalized_similarity if is_label else Indel.normalized_similarity
        self.texts = [key[:_LONGEST_TEXT] if type(key) in (str, tuple) else "" for key in self.distinct]
        # Texts built on one template are all alike, so only likeness beyond the usual counts.
        sample = [key[:_LONGEST_TEXT] for key in dict.fromkeys(keys[: min(size, 9)]) if type(key) is str]
        usual = sorted(self.scorer(a, b) for a, b in pairwise(sample))
        self.usual_likeness = min(max(0.7 if is_label else 0.4, *usual[len(usual) // 2 :][:1], 0), 0.99)

    def likeness(self, left: Matrix, right: Matrix) -> Matrix | None:
        """Partial credit, from 0 to 1, for texts and lists that are not equal."""
        if not any(self.texts):
            return None
        (a, a_places), (b, b_places) = (
            np.unique(self.places[side], return_inverse=True) for side in (left, right)
        )
        a_texts, b_texts = [self.texts[place] for place in a], [self.texts[place] for place in b]
        scores = cdist(a_texts, b_texts, scorer=self.scorer, dtype=np.float32)
        scores[[not text for text in a_texts]] = 0
        credit = np.maximum(scores - self.usual_likeness, 0) * (0.8 / (1 - self.usual_likeness))
        return credit[a_places][:, b_places]  # type: ignore[no-any-return]


def _loosely(key: Any) -> Any:
    """A number that arrived as text still shows which item it belongs to."""
    return next(iter(numbers_in(key)), key) if type(key) is str and len(key) < 15 else key


def pair_similar(
    table: Table, size: int, left: list[int], right: list[int], field: Field, expected_rows: list[int]
) -> dict[int, int]:
    rows = left + right
    names = {column.name for column in table.columns}
    label = next((f".{key}" for key in field.label_keys if f".{key}" in names), None)
    evidence = [_Evidence(column, size, rows, column.name == label) for column in table.columns]
    evidence = [column for column in evidence if len(column.distinct) > 1]
    positions = np.array([expected_rows[row] for row in left] + right)

    # From here on a row is known by its place in `rows`.
    pairs: dict[int, int] = {}
    waiting = list(range(len(rows)))
    for order, least in _passes(evidence, positions):
        golden_count = sum(place < len(left) for place in waiting)
        is_last = golden_count * (len(waiting) - golden_count) <= _MOST_CELLS
        ordered = waiting if is_last else sorted(waiting, key=order.__getitem__)
        for a, b in blocks(ordered, len(left), len(waiting) + 1 if is_last else _BLOCK_ROWS):
            gain = _gains(evidence, np.array(a), np.array(b), positions, _ENOUGH if is_last else least)
            pairs |= {a[i]: b[j] for i, j in best_pairs(gain)}
        if is_last:
            break
        paired = {*pairs, *pairs.values()}
        waiting = [place for place in waiting if place not in paired]
    return {rows[a]: rows[b] for a, b in pairs.items()}


def _passes(evidence: list[_Evidence], positions: Matrix) -> Iterator[tuple[Sequence[int], float]]:
    """Too many rows for one matrix are sorted in several ways, and compared with their neighbours in each."""
    by_position = positions.tolist()
    telling = sorted(evidence, key=lambda column: -column.weight * column.rarity.mean())[:8]
    orders = []
    for first in range(min(len(telling), _MOST_ORDERS)):
        codes = [column.codes for column in telling[first:] + telling[:first]]
        orders.append(np.lexsort([positions, *reversed(codes)]).argsort().tolist())
        yield orders[-1], _CONVINCING
    for column in [column for column in telling if any(column.texts)][:1]:
        texts = np.array([str(text) for text in column.texts])
        yield texts.argsort().argsort()[column.places].tolist(), _CONVINCING
    for order in (*orders[:2], by_position):
        yield order, _ENOUGH


def _gains(evidence: list[_Evidence], left: Matrix, right: Matrix, positions: Matrix, least: float) -> Matrix:
    shape = len(left), len(right)
    shared, agreeing, differing = (
        np.zeros(shape, np.float32),
        np.zeros(shape, np.int32),
        np.zeros(shape, np.int32),
    )
    same_label = np.zeros(shape, bool)
    total = np.zeros(len(positions), np.float32)
    for column in evidence:
        weights = (column.rarity * column.weight).astype(np.float32)
        total += weights
        equal = np.equal.outer(column.codes[left], column.codes[right])
        likeness = column.likeness(left, right)
        credit = equal if likeness is None else np.maximum(likeness, equal)
        shared += credit * np.minimum.outer(weights[left], weights[right])
        if not column.is_confidence:
            agreeing += equal & (weights[left] > 0)[:, None]
            differing += ~equal
        if column.is_label:
            same_label = equal & (column.rarity[left] >= _TELLING_RARITY)[:, None]
    score = 2 * shared / (np.add.outer(total[left], total[right]) + 1e-9)
    may_pair = score >= least
    if least == _ENOUGH:
        may_pair |= same_label | ((differing <= 1) & (agreeing > 0))
    # Squares, so that one good pair outweighs two poor ones.
    gain = score**2 + (agreeing / np.maximum(agreeing + differing, 1)) ** 2
    return may_pair * (gain + 1e-3 * (1 + nearness(positions[left], positions[right])))  # type: ignore[no-any-return]
