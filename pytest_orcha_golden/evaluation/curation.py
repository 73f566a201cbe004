"""Picking the earlier bookings that bear on an invoice, and merging them into patterns."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from pytest_orcha_golden.evaluation.chart import Chart
from pytest_orcha_golden.evaluation.inputs import Booking
from pytest_orcha_golden.evaluation.keys import number_key, same_invoice, supplier_key, text_key
from pytest_orcha_golden.evaluation.protocol import Field, Invoice, Pattern, Resemblance
from pytest_orcha_golden.evaluation.similarity import Scores, Similarity

_ROUNDING = 1e-5
_DIGITS = re.compile(r"\d+")


class Curator:
    def __init__(
        self, bookings: Sequence[Booking], similarity: Similarity, k: int, threshold: float | None = None
    ) -> None:
        self.k = k
        self.threshold = similarity.threshold if threshold is None else threshold
        self.similarity = similarity
        self.bookings = bookings

    def patterns(self, invoice: Invoice, charts: Mapping[Field, Chart]) -> tuple[Pattern, ...]:
        """The most similar first."""
        # The supplier has no say: an own booking under another spelling of it would leak the answer.
        is_own = same_invoice(invoice.number)
        nearest = [self._nearest(scores, is_own) for scores in self.similarity.scores(invoice)]
        return merge(invoice, nearest, self.bookings, charts)

    def _nearest(self, scores: Scores, is_own: Callable[[str], bool]) -> dict[int, float]:
        """The k best bookings of other invoices. Of equal ones the later wins, being the more recent."""
        rows = np.flatnonzero(scores >= max(self.threshold - _ROUNDING, _ROUNDING))
        found: dict[int, float] = {}
        # Sorting only the best few is quicker. More are sorted if the invoice's own took their places.
        while len(rows) and len(found) < self.k:
            values, wanted = scores[rows], min(4 * self.k, len(rows))
            best = values >= np.partition(values, -wanted)[-wanted]
            for row in rows[best][np.argsort(values[best], kind="stable")][::-1]:
                if not is_own(self.bookings[row].invoice_number):
                    found[int(row)] = float(scores[row])
                    if len(found) == self.k:
                        return found
            rows = rows[~best]
        return found


def merge(
    invoice: Invoice,
    nearest: Sequence[Mapping[int, float]],
    bookings: Sequence[Booking],
    charts: Mapping[Field, Chart],
) -> tuple[Pattern, ...]:
    """`nearest` has, for each line, the similarity of its bookings by their position."""
    hits = [
        (-score, -row, line.index)
        for line, found in zip(invoice.lines, nearest, strict=True)
        for row, score in found.items()
    ]
    clusters: dict[tuple[str, ...], tuple[Booking, set[int], defaultdict[int, list[float]]]] = {}
    for negative_score, negative_row, index in sorted(hits):
        raw = bookings[-negative_row]
        account, cost_center = (
            charts[Field.ACCOUNT].read(raw.account),
            charts[Field.COST_CENTER].read(raw.cost_center),
        )
        booking = Booking(raw.invoice_number, raw.supplier, raw.description, account, cost_center)
        wording = _DIGITS.sub("0", text_key(raw.description))
        key = (supplier_key(raw.supplier), wording, number_key(account), number_key(cost_center))
        _, rows, scores = clusters.setdefault(key, (booking, set(), defaultdict(list)))
        rows.add(-negative_row)
        scores[index].append(-negative_score)
    return tuple(
        Pattern(
            supplier=booking.supplier,
            description=booking.description,
            account=booking.account,
            cost_center=booking.cost_center,
            cluster_count=len(rows),
            resembles=tuple(
                Resemblance(index, round(max(found), 3), len(found))
                for index, found in sorted(scores.items())
            ),
        )
        for booking, rows, scores in clusters.values()
    )
