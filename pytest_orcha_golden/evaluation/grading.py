"""Holding an answer against the chart and the truth. Nothing is dropped, or moved to another line."""

from collections.abc import Sequence

from pytest_orcha_golden.evaluation.chart import Chart
from pytest_orcha_golden.evaluation.keys import number_key
from pytest_orcha_golden.evaluation.protocol import Assignment, Question, Reply
from pytest_orcha_golden.evaluation.results import Flag, Guess
from pytest_orcha_golden.markup.terminal import plural, shorten


def grade(question: Question, reply: Reply, booked: Sequence[str | None] | None = None) -> list[Guess]:
    """One guess for each line of the invoice, whatever the reply holds."""
    count = len(question.invoice.lines)
    truths = booked or [None] * count
    assignments = sorted(reply.assignments, key=lambda assignment: assignment.line)
    answered = [assignment.line for assignment in assignments]
    if reply.failure:
        flag, why = Flag.FAILED, reply.failure
    elif reply.malformed:
        flag, why = Flag.MALFORMED, reply.malformed
    elif answered != list(range(1, count + 1)):
        listed = shorten(", ".join(map(str, answered)), 60) or "none"
        flag, why = (
            Flag.WRONG_LINES,
            f"The invoice has {plural(count, 'line')}, and the answer these: {listed}.",
        )
    else:
        return [_guess(*pair, question.choices) for pair in zip(assignments, truths, strict=True)]
    return [Guess(correct=None if truth is None else False, flag=flag, reasoning=why) for truth in truths]


def _guess(assignment: Assignment, truth: str | None, chart: Chart) -> Guess:
    number = chart.spelling("" if assignment.number is None else str(assignment.number))
    flag = Flag.NO_ANSWER if not number else None if chart.allows(number) else Flag.NOT_IN_CHART
    confidence = assignment.confidence
    return Guess(
        number=number or None,
        name=chart.name(number),
        correct=None if truth is None else flag is None and number_key(number) == number_key(truth),
        flag=flag,
        confidence=confidence if confidence is not None and 0 <= confidence <= 1 else None,
        reasoning=assignment.reasoning or "",
    )
