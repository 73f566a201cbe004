"""An evaluation in words: for the terminal, and the sentences that the page shares."""

import math
from collections.abc import Iterator, Sequence

from pytest_orcha_golden.evaluation.protocol import Field
from pytest_orcha_golden.evaluation.results import (
    Accuracy,
    Comparison,
    Evaluation,
    FieldScores,
    Source,
    Usage,
)
from pytest_orcha_golden.figures import SIGNIFICANCE, percent
from pytest_orcha_golden.markup.terminal import plural, shorten, table

CONFUSIONS = 5
_ERRORS = 20


def summary_lines(evaluation: Evaluation) -> Iterator[str]:
    yield describe_setup(evaluation)
    for field, scores in evaluation.scores.items():
        yield from _field_lines(field, scores, evaluation.sources())
    if errors := evaluation.errors:
        yield from ("", f"NOT SCORED ({len(errors)})")
        yield from _indented([], [(each.number, each.supplier, each.error) for each in errors[:_ERRORS]])
        if len(errors) > _ERRORS:
            yield f"  … and {len(errors) - _ERRORS} more, which --html and --json list"
    yield ""
    if failure := first_failure(evaluation):
        yield f"{plural(evaluation.usage.failed_calls, 'call')} failed, counted as wrong. First: {failure}"
    yield from evaluation.notes
    yield describe_usage(evaluation.usage)


def describe_setup(evaluation: Evaluation) -> str:
    setup, lines = evaluation.setup, sum(len(invoice.lines) for invoice in evaluation.invoices)
    return (
        f"{setup.matcher}{f' ({setup.model})' if setup.model else ''} on "
        f"{plural(len(evaluation.invoices), 'invoice')} with {plural(lines, 'line')} from {setup.pipeline}; "
        f"{plural(setup.bookings, 'booking')}, similarity {setup.similarity}, k {setup.k}, "
        f"threshold {setup.threshold:g}"
    )


def describe_usage(usage: Usage) -> str:
    if not usage.calls:
        return f"Took {usage.seconds:.1f} s."
    saved = f", saving {usage.cached_tokens:,} tokens" if usage.cached_tokens else ""
    return (
        f"{plural(usage.calls, 'call')} ({usage.cached_calls:,} from the cache{saved}): "
        f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out, "
        f"{usage.model_seconds:.1f} s of model time. Took {usage.seconds:.1f} s."
    )


def describe_comparison(other: str, comparison: Comparison) -> str:
    if not comparison.better + comparison.worse:
        return f"Against {other}: level on every invoice."
    verdict = "more than chance" if comparison.p_value < SIGNIFICANCE else "could be chance"
    chance = "p<0.001" if comparison.p_value < 0.001 else f"p={comparison.p_value:.2g}"
    return (
        f"Against {other}: better on {plural(comparison.better, 'invoice')}, worse on {comparison.worse:,} "
        f"({verdict}, {chance})."
    )


def interval(accuracy: Accuracy) -> str:
    """Rounded outwards, so that it always holds the accuracy beside it."""
    low, high = (round(100 * (end or 0), 4) for end in (accuracy.low, accuracy.high))
    return f"{math.floor(low)}-{math.ceil(high)}%"


def first_failure(evaluation: Evaluation) -> str | None:
    exchanges = (exchange for invoice in evaluation.invoices for exchange in invoice.exchanges.values())
    return next((exchange.failure for exchange in exchanges if exchange.failure), None)


def _field_lines(field: Field, scores: FieldScores, sources: dict[Source, str]) -> Iterator[str]:
    yield from ("", f"{field.label.upper()}S")
    overall = [(label, scores.overall[source]) for source, label in sources.items()]
    yield from _indented(
        ["", "lines", "", "95% interval", "invoices", "", "95% interval"],
        [(label, *_cells(score.lines), *_cells(score.invoices)) for label, score in overall],
    )
    for source, label in sources.items():
        if source in scores.matcher_against:
            yield f"  {describe_comparison(label, scores.matcher_against[source])}"
    if scores.flags:
        flags = ", ".join(f"{flag} ({plural(count, 'line')})" for flag, count in scores.flags.items())
        yield f"  Flagged, and counted as wrong: {flags}."
    yield ""
    yield from _indented(
        ["issue type", "lines", *sources.values()],
        [
            (
                name,
                found[Source.MATCHER].lines.total,
                *(percent(found[each].lines.accuracy) for each in sources),
            )
            for name, found in scores.by_issue_type.items()
        ],
    )
    yield ""
    yield from _indented(
        ["confidence", "lines", "right"],
        [(band.band, band.lines.total, percent(band.lines.accuracy)) for band in scores.by_confidence],
    )
    if scores.confusions:
        rows = [
            (
                shorten(f"{each.truth} {each.truth_name}", 40),
                shorten(f"{each.predicted} {each.predicted_name}", 40),
                each.count,
            )
            for each in scores.confusions[:CONFUSIONS]
        ]
        yield from ("", *_indented(["booked", "predicted", "lines"], rows, texts=2))


def _cells(accuracy: Accuracy) -> tuple[str, str, str]:
    return percent(accuracy.accuracy), f"{accuracy.correct}/{accuracy.total}", interval(accuracy)


def _indented(header: Sequence[str], rows: Sequence[Sequence[object]], texts: int = 1) -> list[str]:
    """The columns after the first `texts` hold figures."""
    return [f"  {line}" for line in table(header, rows, right=range(texts, len(header)))]
