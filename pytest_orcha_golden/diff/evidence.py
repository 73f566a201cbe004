"""What one column of a table says about which of its unpaired rows belong together."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from rapidfuzz.distance import Indel, JaroWinkler
from rapidfuzz.process import cdist

from pytest_orcha_golden.diff.assignment import Matrix
from pytest_orcha_golden.diff.notes import numbers_in
from pytest_orcha_golden.diff.scalars import plain_text
from pytest_orcha_golden.diff.table import Column

_LABEL_WEIGHT = 2.0
_CONFIDENCE_WEIGHT = 0.02
_LEAST_RARITY = 0.05
_LEAST_RELIABILITY = 0.25
_LONGEST_TEXT = 120
_SAMPLE_SIZE = 9
# Each measure, with the score that unrelated texts reach by chance. Indel sees past a changed beginning.
_INDEL: tuple[Any, float] = (Indel.normalized_similarity, 0.4)
_JARO_WINKLER: tuple[Any, float] = (JaroWinkler.normalized_similarity, 0.7)
_SHARED_ITEMS: tuple[Any, float] = (Indel.normalized_similarity, 0.0)


class Evidence:
    """Its arrays have an entry for each of `rows`: the golden's first, then the output's."""

    def __init__(self, column: Column, size: int, rows: list[int], is_label: bool) -> None:
        self.is_label, self.is_confidence = is_label, column.field.is_confidence
        keys = _keys(column)
        distinct = list(dict.fromkeys([None, *(keys[row] for row in rows)]))
        place = {key: number for number, key in enumerate(distinct)}
        self.places = np.array([place[keys[row]] for row in rows])
        codes: dict[Any, int] = {}
        self.codes = np.array([codes.setdefault(_loosely(key), len(codes)) for key in distinct])[self.places]

        # 1 for a value that no other item has, near 0 for one that nearly all have, 0 for no value.
        in_golden, in_output = Counter(keys[:size]), Counter(keys[size:])
        uses = np.array([max(in_golden.get(key, 1), in_output.get(key, 1)) for key in distinct])
        rarity = 1 - np.log(uses) / math.log(max(size, len(keys) - size) + 1)
        self.rarity = np.maximum(rarity, _LEAST_RARITY)[self.places] * (self.places > 0)

        importance = _CONFIDENCE_WEIGHT if self.is_confidence else _LABEL_WEIGHT if is_label else 1
        reliability = self._reliability(sum(row < size for row in rows), min(size, len(keys) - size))
        self.weights = (self.rarity * importance * reliability).astype(np.float32)

        self.texts = list(map(_as_text, distinct))
        self._most_credit = 0.8 if is_label or column.is_nested else 0.4
        measures = [_SHARED_ITEMS] if column.is_nested else [_INDEL, _JARO_WINKLER] if is_label else [_INDEL]
        sample = list(dict.fromkeys(keys[: size : size // _SAMPLE_SIZE + 1]))
        texts = [key[:_LONGEST_TEXT] for key in sample if type(key) is str]
        self._measures = [
            (measure, _usual_score(measure, by_chance, texts)) for measure, by_chance in measures
        ]

    def likeness(self, left: Matrix, right: Matrix) -> Matrix | None:
        """Partial credit, below 1, for texts and lists that are not equal."""
        if not any(self.texts):
            return None
        (a, a_texts), (b, b_texts) = self._distinct_texts(left), self._distinct_texts(right)
        credit = np.zeros((len(a_texts), len(b_texts)), np.float32)
        for measure, usual in self._measures:
            scores = cdist(a_texts, b_texts, scorer=measure, dtype=np.float32)
            np.maximum(credit, (scores - usual) * (self._most_credit / (1 - usual)), out=credit)
        credit[[not text for text in a_texts]] = 0
        return credit[a][:, b]

    def _distinct_texts(self, side: Matrix) -> tuple[Matrix, list[Any]]:
        places, inverse = np.unique(self.places[side], return_inverse=True)
        return inverse, [self.texts[place] for place in places]

    def _reliability(self, golden_rows: int, shorter_list: int) -> float:
        """A field that the output gets wrong throughout says little against any one pair."""
        sides = self.codes[:golden_rows], self.codes[golden_rows:]
        found = np.minimum(*(np.bincount(side, minlength=self.codes.max() + 1) for side in sides)).sum()
        lost = min(map(len, sides)) - int(found)
        return max(1 - lost / (shorter_list + 4), _LEAST_RELIABILITY)


def _keys(column: Column) -> Sequence[Any]:
    """Under a `similar` rule the table's keys only say that there is text."""
    if column.field.similar is None or column.values is None:
        return column.keys
    return [
        (plain_text(value, column.field) or None) if type(value) is str else key
        for key, value in zip(column.keys, column.values, strict=True)
    ]


def _as_text(key: Any) -> Sequence[Any]:
    """To the measures, a list is a text whose letters are its items' fingerprints."""
    if type(key) is tuple:
        return sorted(key)[:_LONGEST_TEXT]
    return key[:_LONGEST_TEXT] if type(key) is str else ""


def _loosely(key: Any) -> Any:
    """A number that arrived as text still shows which item it belongs to."""
    return next(iter(numbers_in(key)), key) if type(key) is str and len(key) < 15 else key


def _usual_score(measure: Any, by_chance: float, texts: list[str]) -> float:
    """Texts built on one template are all alike, so only likeness beyond the usual counts."""
    scores = sorted(measure(a, b) for a, b in pairwise(texts))
    return min(max(by_chance, scores[len(scores) // 2] if scores else 0), 0.99)
