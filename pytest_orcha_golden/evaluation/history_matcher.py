"""The baseline: a weighted vote of the curated patterns."""

from collections import defaultdict

from pytest_orcha_golden.evaluation.keys import number_key
from pytest_orcha_golden.evaluation.protocol import Assignment, Pattern, Question, Resemblance
from pytest_orcha_golden.markup.terminal import plural

# Steep enough that one booking of the same thing outvotes nine that share only the supplier.
SHARPNESS = 8

Ballot = list[tuple[Pattern, Resemblance]]


def vote(question: Question) -> list[Assignment]:
    ballots: defaultdict[int, defaultdict[str, Ballot]] = defaultdict(lambda: defaultdict(list))
    for pattern in question.patterns:
        number = pattern.number(question.field)
        if number and question.choices.allows(number):
            for resemblance in pattern.resembles:
                ballots[resemblance.line][number_key(number)].append((pattern, resemblance))
    return [
        _count(question, line.index, list(ballots[line.index].values())) for line in question.invoice.lines
    ]


def _count(question: Question, line: int, ballots: list[Ballot]) -> Assignment:
    if not ballots:
        return Assignment(line, None, reasoning=f"No similar booking has a usable {question.field.label}.")
    winner = max(ballots, key=_weight)
    pattern, closest = max(winner, key=lambda entry: entry[1].similarity)
    share = _weight(winner) / (sum(map(_weight, ballots)) or 1)
    bookings = plural(sum(resemblance.count for _, resemblance in winner), "similar booking")
    return Assignment(
        line,
        pattern.number(question.field),
        round(share * closest.similarity, 2),
        f"{share:.0%} of the weighted vote, from {bookings}. The closest ({closest.similarity:.2f}) is "
        f"“{pattern.description}”{pattern.supplier and f' from {pattern.supplier}'}.",
    )


def _weight(ballot: Ballot) -> float:
    return sum(resemblance.count * resemblance.similarity**SHARPNESS for _, resemblance in ballot)
