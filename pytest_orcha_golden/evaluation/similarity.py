"""How similar each line of an invoice is to every booking, from 0 to 1."""

import math
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from pytest_orcha_golden.evaluation.inputs import Booking
from pytest_orcha_golden.evaluation.keys import supplier_key, text_key
from pytest_orcha_golden.evaluation.protocol import Invoice
from pytest_orcha_golden.llm import Model

Scores = NDArray[np.floating]

SUPPLIER_SHARE = 0.4
# Digits are mostly dates and serial numbers. They should break ties ("Hall 2"), not decide.
_DIGIT_WEIGHT = 0.3


class Similarity(Protocol):
    name: str
    threshold: float

    def scores(self, invoice: Invoice) -> Iterator[Scores]:
        """For each line, a new array with a score for each booking."""


class LexicalSimilarity:
    """Letter trigrams, which see through German compounds and abbreviations, of supplier and description."""

    name = "lexical"
    threshold = 0.3

    def __init__(self, bookings: Sequence[Booking]) -> None:
        # A DATEV booking has no supplier of its own, and often names it in its text.
        self.suppliers = TrigramIndex(supplier_key(each.supplier or each.description) for each in bookings)
        self.descriptions = TrigramIndex(text_key(each.description) for each in bookings)

    def scores(self, invoice: Invoice) -> Iterator[Scores]:
        by_supplier = self.suppliers.cosines(supplier_key(invoice.supplier), SUPPLIER_SHARE)
        for line in invoice.lines:
            scores = self.descriptions.cosines(text_key(line.description), 1 - SUPPLIER_SHARE)
            scores += by_supplier
            yield scores


class EmbeddingSimilarity:
    threshold = 0.6

    def __init__(self, bookings: Sequence[Booking], invoices: Sequence[Invoice], model: Model) -> None:
        self.name = f"embeddings ({model.embedding_name})"
        texts, self._text_of_booking = _distinct(
            _joined(each.supplier, each.description) for each in bookings
        )
        self._bookings = model.embed(texts)
        lines = [
            _joined(invoice.supplier, line.description) for invoice in invoices for line in invoice.lines
        ]
        self._lines = dict(zip(lines, model.embed(lines), strict=True))

    def scores(self, invoice: Invoice) -> Iterator[Scores]:
        for line in invoice.lines:
            vector = self._lines[_joined(invoice.supplier, line.description)]
            yield (self._bookings @ vector)[self._text_of_booking]


class TrigramIndex:
    """TF-IDF cosines through an inverted index, so that a query touches only texts that share a trigram."""

    def __init__(self, texts: Iterable[str]) -> None:
        distinct, self._distinct_of_text = _distinct(texts)
        self._count = len(distinct)
        holders: defaultdict[str, array[int]] = defaultdict(lambda: array("i"))
        for position, text in enumerate(distinct):
            for trigram in trigrams(text):
                holders[trigram].append(position)
        self._holders = {trigram: np.array(found, dtype=np.intp) for trigram, found in holders.items()}
        lengths = np.sqrt(self._products(self._holders))
        self._inverse_lengths = 1 / np.where(lengths > 0, lengths, 1)

    def weight(self, trigram: str) -> float:
        rarity = 1 + math.log((1 + self._count) / (1 + len(self._holders.get(trigram, ()))))
        return rarity * _DIGIT_WEIGHT if any(map(str.isdigit, trigram)) else rarity

    def cosines(self, text: str, scale: float) -> Scores:
        # Sorted, so that the sums, and with them the ties and the prompts, are the same in every run.
        query = sorted(trigrams(text))
        scores = self._products(query)
        scores *= self._inverse_lengths
        scores *= scale / (math.hypot(*map(self.weight, query)) or 1)
        return scores[self._distinct_of_text]

    def _products(self, query: Iterable[str]) -> Scores:
        products = np.zeros(self._count, dtype=np.float32)
        for trigram in sorted(query):
            if trigram in self._holders:
                np.add.at(products, self._holders[trigram], np.float32(self.weight(trigram) ** 2))
        return products


def trigrams(text: str) -> set[str]:
    return set(chain.from_iterable(map(_word_trigrams, text.split())))


@lru_cache(maxsize=1 << 15)
def _word_trigrams(word: str) -> tuple[str, ...]:
    padded = f" {word} "
    return tuple(padded[start : start + 3] for start in range(len(word)))


def _joined(supplier: str, description: str) -> str:
    # Embedding models refuse long input.
    return f"{supplier} | {description}"[:1000]


def _distinct(texts: Iterable[str]) -> tuple[list[str], NDArray[np.intp]]:
    """Each text once, and where in that list each of the given ones stands."""
    positions: dict[str, int] = {}
    found = np.fromiter((positions.setdefault(text, len(positions)) for text in texts), dtype=np.intp)
    return list(positions), found
