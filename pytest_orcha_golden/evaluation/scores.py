"""Accuracy with its uncertainty, and where the misses lie."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import NormalDist, fmean

from pytest_orcha_golden.evaluation.protocol import Field
from pytest_orcha_golden.evaluation.results import (
    Accuracy,
    Comparison,
    ConfidenceBand,
    Confusion,
    Evaluation,
    FieldScores,
    InvoiceResult,
    Score,
    Source,
)
from pytest_orcha_golden.figures import percent, sign_test

NO_ISSUE_TYPE = "(none)"
_Z = NormalDist().inv_cdf(0.975)
_CONFUSIONS = 10
_BANDS = {"0.9 to 1": 0.9, "0.7 to 0.9": 0.7, "0.5 to 0.7": 0.5, "under 0.5": 0.0}
_NOT_STATED = "not stated"


def score_fields(invoices: Sequence[InvoiceResult]) -> dict[Field, FieldScores]:
    """Only the fields that the truth file speaks of."""
    scored = {field: [invoice for invoice in invoices if invoice.outcomes(field)] for field in Field}
    return {field: _score_field(found, field) for field, found in scored.items() if found}


def accuracy(tallies: Sequence[tuple[int, int]]) -> Accuracy:
    """The share right, from each invoice's (right, scored), with a Wilson interval.

    An invoice's lines tend to be right or wrong together, so they count for the number of independent
    lines that would vary as much (Kish's effective sample size).
    """
    correct, total = sum(right for right, _ in tallies), sum(count for _, count in tallies)
    if not total:
        return Accuracy(0, 0)
    share = correct / total
    # Lines that always agree within an invoice: the least that the sample can be worth.
    least = total**2 / sum(count**2 for _, count in tallies)
    # By the jackknife, which unlike the usual estimate holds where a few invoices have most of the lines.
    variance = sum(
        ((correct - right) / (total - count) - share) ** 2 for right, count in tallies if count < total
    )
    # From few invoices the variance is itself uncertain: Student's t, to the first order, widens for that.
    variance *= (1 + (_Z**2 + 1) / (4 * max(least - 1, 1))) ** 2
    size = min(max(share * (1 - share) / variance, least), total) if variance else least
    centre, scale = share + _Z**2 / (2 * size), 1 + _Z**2 / size
    spread = _Z * math.sqrt(share * (1 - share) / size + _Z**2 / (4 * size**2))
    low, high = round((centre - spread) / scale, 6), round((centre + spread) / scale, 6)
    return Accuracy(correct, total, share, abs(low), high)


def shortfalls(evaluation: Evaluation, minimum: float) -> list[str]:
    """Why the matcher misses this accuracy per line. An invoice that could not be scored does not help it."""
    found = []
    for field in Field:
        scores = evaluation.scores.get(field)
        lines = scores.overall[Source.MATCHER].lines if scores else Accuracy(0, 0)
        unscored = sum(error.truth_rows[field] for error in evaluation.errors)
        if (total := lines.total + unscored) and lines.correct / total < minimum:
            counted = f", counting {unscored} that could not be scored" if unscored else ""
            found.append(
                f"The {field.label} accuracy is {percent(lines.correct / total)} ({lines.correct} of {total} "
                f"lines{counted}), under the minimum of {percent(minimum)}."
            )
    return found


def _score_field(invoices: Sequence[InvoiceResult], field: Field) -> FieldScores:
    by_issue_type = defaultdict(list)
    for invoice in invoices:
        for issue_type in invoice.issue_types or [NO_ISSUE_TYPE]:
            by_issue_type[issue_type].append(invoice)
    guesses = [
        (each, each.guesses[Source.MATCHER]) for invoice in invoices for each in invoice.outcomes(field)
    ]
    confusions = Counter(
        (outcome.truth or "", outcome.truth_name, guess.number, guess.name)
        for outcome, guess in guesses
        if guess.number and not guess.correct
    )
    return FieldScores(
        overall=_scores(invoices, field),
        matcher_against={
            other: _compare(invoices, field, other) for other in (Source.BASELINE, Source.CURRENT)
        },
        by_issue_type={name: _scores(found, field) for name, found in sorted(by_issue_type.items())},
        confusions=[Confusion(*pair, count) for pair, count in confusions.most_common(_CONFUSIONS)],
        by_confidence=_by_confidence(invoices, field),
        flags=dict(Counter(guess.flag for _, guess in guesses if guess.flag).most_common()),
    )


def _scores(invoices: Sequence[InvoiceResult], field: Field) -> dict[Source, Score]:
    tallies = {source: [invoice.tally(field, source) for invoice in invoices] for source in Source}
    return {
        source: Score(accuracy(found), accuracy([(right == count, 1) for right, count in found]))
        for source, found in tallies.items()
    }


def _compare(invoices: Sequence[InvoiceResult], field: Field, other: Source) -> Comparison:
    leads = [invoice.tally(field)[0] - invoice.tally(field, other)[0] for invoice in invoices]
    better, worse = sum(lead > 0 for lead in leads), sum(lead < 0 for lead in leads)
    return Comparison(better, worse, sign_test(better, worse))


def _by_confidence(invoices: Sequence[InvoiceResult], field: Field) -> list[ConfidenceBand]:
    hits: defaultdict[str, defaultdict[int, list[bool]]] = defaultdict(lambda: defaultdict(list))
    stated = defaultdict(list)
    for position, invoice in enumerate(invoices):
        for outcome in invoice.outcomes(field):
            guess, band = outcome.guesses[Source.MATCHER], _NOT_STATED
            if guess.confidence is not None:
                band = next(name for name, lowest in _BANDS.items() if guess.confidence >= lowest)
                stated[band].append(guess.confidence)
            hits[band][position].append(bool(guess.correct))
    return [
        ConfidenceBand(
            band,
            fmean(stated[band]) if band in stated else None,
            accuracy([(sum(found), len(found)) for found in hits[band].values()]),
        )
        for band in (*_BANDS, _NOT_STATED)
        if band in hits
    ]
